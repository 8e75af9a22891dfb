//! Bots: that they are the scenario's, and what each made. Whether their trades were their best is not judged.

use prelaunch_core::{BotAct, BotId, Side, Time, Tokens, Wei};

use crate::disagreement::{Check, require, same};
use crate::document::Document;
use crate::ledger::Ledger;
use crate::pool::part;
use crate::schedule::paying;

/// Amounts are in wei.
#[derive(Clone, Default)]
pub struct Bot {
    pub is_open: bool,
    pub eth: u128,
    /// By token: its balance, and what that cost.
    pub lots: Vec<(u128, u128)>,
    trades: u64,
    fees: u128,
    gas: u128,
}

impl Bot {
    pub fn new(tokens: usize) -> Self {
        Self { lots: vec![(0, 0); tokens], ..Self::default() }
    }

    /// `source` is the open harvest's.
    pub fn record(&mut self, act: BotAct, source: Option<usize>) {
        match act {
            BotAct::Open(eth) => (self.is_open, self.eth) = (true, eth.0),
            BotAct::Gas(eth) => (self.eth, self.gas) = (self.eth - eth.0, self.gas + eth.0),
            BotAct::Trade { side, token, fill } => {
                let (held, cost) = self.lots[token.index()];
                (self.eth, self.lots[token.index()]) = match side {
                    Side::Buy => (self.eth - fill.eth.0, (held + fill.tokens.0, cost + fill.eth.0)),
                    Side::Sell => (self.eth + fill.eth.0, (held - fill.tokens.0, 0)),
                };
                self.trades += 1;
                self.fees += fill.hook_fee.0 + fill.pool_fee.0;
            }
            BotAct::Payout { target, tokens } => {
                let (_, moved) = std::mem::take(&mut self.lots[source.expect("a payout needs a harvest")]);
                let (held, cost) = self.lots[target.index()];
                self.lots[target.index()] = (held + tokens.0, cost + moved);
            }
        }
    }
}

/// `ledger` is as it was before the act.
pub fn check(time: Time, bot: BotId, act: BotAct, ledger: &Ledger) -> Check {
    require(bot.index() < ledger.bots.len(), "the bot", format_args!("number {}", bot.0), "none such")?;
    let lots = &ledger.bots[bot.index()].lots;
    match act {
        BotAct::Open(eth) => {
            same("the time of the bot's start", time, Time::START)?;
            same("the bot's ETH", eth, ledger.scenario.bots[bot.index()].eth)
        }
        BotAct::Trade { side: Side::Sell, token, fill } => {
            let most = lots[token.index()].0.min(ledger.pool_now(token, time).capacity(Side::Sell));
            // A user's hook may allow only a part.
            let wanted = if ledger.hook.is_some() { most.min(fill.tokens.0) } else { most };
            same("the bot's sale", fill.tokens, Tokens(wanted))
        }
        BotAct::Payout { target, tokens } => {
            let harvest = paying(target, ledger)?;
            let claim = lots[harvest.source.index()].0;
            same("the bot's payout", tokens, Tokens(part(harvest.bought, claim, harvest.held.max(1))))
        }
        BotAct::Trade { .. } | BotAct::Gas(_) => Ok(()),
    }
}

/// The `bots` of `summary.json`. A profit is simply the ETH at the end, less the ETH at the start.
pub fn check_results(stored: &Document, ledger: &Ledger) -> Check {
    if ledger.bots.is_empty() && stored.value().is_null() {
        return Ok(());
    }
    stored.has_length(ledger.bots.len())?;
    for (at, (bot, given)) in ledger.bots.iter().zip(&ledger.scenario.bots).enumerate() {
        let (stored, eth) = (stored.item(at), |wei: u128| Some(Wei(wei).to_f64()));
        require(bot.is_open, format_args!("the bot `{}`", given.name), "absent", "there from the start")?;
        stored.get("name").is(&given.name)?;
        stored.get("kind").is(given.kind.name())?;
        stored.get("trades").is(bot.trades)?;
        stored.get("profit_eth").is_near(Some((bot.eth as i128 - given.eth.0 as i128) as f64 / 1e18))?;
        stored.get("fees_eth").is_near(eth(bot.fees))?;
        stored.get("gas_eth").is_near(eth(bot.gas))?;
    }
    Ok(())
}
