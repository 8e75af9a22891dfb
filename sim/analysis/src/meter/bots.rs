//! What bots made, and at whose expense.

use std::iter::zip;

use prelaunch_core::{BotAct, BotId, Side, TokenId, Wei};
use prelaunch_market::{World, signed, to_eth};
use prelaunch_scenario::Scenario;

use crate::BotMeasures;

/// By bot.
#[derive(Clone, Debug)]
pub struct Bots(Vec<Takings>);

#[derive(Clone, Debug, Default)]
struct Takings {
    trades: u64,
    fees: Wei,
    gas: Wei,
    profit: i128,
    /// By token: what the tokens that it holds cost.
    cost: Vec<Wei>,
    /// By cohort, and last from the outside holders. In ETH.
    taken: Vec<f64>,
}

impl Bots {
    pub fn new(scenario: &Scenario) -> Self {
        let (cost, taken) =
            (vec![Wei::ZERO; scenario.market.tokens.len()], vec![0.0; scenario.cohorts.len() + 1]);
        Self(vec![Takings { cost, taken, ..Takings::default() }; scenario.bots.len()])
    }

    /// Gives the profit that the act realises. Tokens that a sale leaves unsold have no cost after it.
    pub fn record(&mut self, bot: BotId, act: BotAct, world: &World) -> i128 {
        let takings = &mut self.0[bot.index()];
        let realised = match act {
            BotAct::Open(_) => 0,
            BotAct::Gas(eth) => {
                takings.gas += eth;
                -signed(eth)
            }
            BotAct::Trade { side, token, fill } => {
                takings.trades += 1;
                takings.fees += fill.fees();
                let cost = &mut takings.cost[token.index()];
                if side == Side::Sell {
                    signed(fill.eth) - signed(std::mem::take(cost))
                } else {
                    *cost += fill.eth;
                    0
                }
            }
            BotAct::Payout { target, .. } => {
                let source = world.unpaid_harvest().expect("a payout needs a harvest").source;
                let cost = std::mem::take(&mut takings.cost[source.index()]);
                takings.cost[target.index()] += cost;
                0
            }
        };
        takings.profit += realised;
        realised
    }

    /// What they could not sell by the end is worth nothing. Gives that loss, as a negative profit.
    pub fn write_off(&mut self) -> i128 {
        let lose = |takings: &mut Takings| {
            let lost = -signed(takings.cost.iter_mut().map(std::mem::take).sum());
            takings.profit += lost;
            lost
        };
        self.0.iter_mut().map(lose).sum()
    }

    /// Shares a loss among the bots that hold the token. No cohort means the outside holders.
    pub fn take(&mut self, cohort: Option<u16>, wei: i128, token: TokenId, world: &World) {
        let per_token = to_eth(wei) / world.held_by_bots(token).to_f64();
        let payer = cohort.map_or(world.scenario().cohorts.len(), usize::from);
        for (bot, takings) in zip(world.scenario().bot_ids(), &mut self.0) {
            takings.taken[payer] += per_token * world.purse(bot).balance(token).to_f64();
        }
    }

    pub fn measures(&self, scenario: &Scenario) -> Vec<BotMeasures> {
        let cohorts = || scenario.cohorts.iter().map(|cohort| cohort.name.clone());
        let measures = zip(&scenario.bots, &self.0).map(|(bot, takings)| BotMeasures {
            name: bot.name.clone(),
            kind: bot.kind.to_string(),
            trades: takings.trades,
            profit_eth: to_eth(takings.profit),
            fees_eth: takings.fees.to_f64(),
            gas_eth: takings.gas.to_f64(),
            from_cohorts_eth: zip(cohorts(), takings.taken.iter().copied()).collect(),
            from_outside_eth: takings.taken[scenario.cohorts.len()],
        });
        measures.collect()
    }
}
