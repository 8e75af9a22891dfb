//! Launches, harvests and openings, against what the scenario asks for.

use std::collections::{BTreeMap, VecDeque};

use alloy_primitives::U512;
use prelaunch_core::{Event, EventKind, Fill, Limits, OwnerAct, Side, Time, TokenId, Tokens, VaultId, Wei};
use prelaunch_scenario::{Deposit, Scenario};

use crate::bots;
use crate::disagreement::{Check, Disagreement, close, require, same};
use crate::ledger::{Harvest, Ledger};
use crate::pool::part;

pub struct Schedule {
    /// Those still to come, in order.
    launches: VecDeque<(Time, TokenId)>,
    harvests: VecDeque<Time>,
    /// Tokens handed out before the start, by cohort and token.
    given: BTreeMap<(usize, TokenId), u128>,
    slices_left: u32,
}

impl Schedule {
    pub fn new(scenario: &Scenario) -> Self {
        let launch = |token| (scenario.market.token(token).launch_at.unwrap_or(Time::START), token);
        let mut launches: Vec<_> = scenario.market.ids().map(launch).collect();
        launches.retain(|(time, _)| *time < scenario.end());
        // Those that trade from the start come before any that are launched in the first second.
        launches.sort_by_key(|&(_, token)| scenario.market.token(token).launch_at);
        let harvests = scenario.harvest.at.iter().copied().filter(|time| *time < scenario.end()).collect();
        Self { launches: launches.into(), harvests, given: BTreeMap::new(), slices_left: 0 }
    }

    /// `ledger` is as it was before the event.
    pub fn check(&mut self, event: &Event, ledger: &Ledger) -> Check {
        let time = event.time;
        match event.kind {
            EventKind::Launch { token } => {
                let name = |(time, token)| format!("{} at {time}", ledger.symbol(token));
                same("the launch", name((time, token)), self.launches.pop_front().map_or("none".into(), name))
            }
            EventKind::Harvest { source, target, .. } => {
                self.check_harvest(time, Some((source, target)), ledger)
            }
            EventKind::HarvestSkipped => self.check_harvest(time, None, ledger),
            EventKind::Buyback { target, fill } => {
                let most = ledger.pool_now(target, time).capacity(Side::Buy);
                self.check_slice(time, fill, paying(target, ledger)?, most)
            }
            EventKind::Payout { vault, target, tokens } => {
                let harvest = paying(target, ledger)?;
                let claim = ledger.account(vault).now().balance(harvest.source);
                same("the payout", tokens, Tokens(part(harvest.bought, claim, harvest.held.max(1))))
            }
            EventKind::OutsidePayout { target, tokens } => {
                let harvest = paying(target, ledger)?;
                if !self.is_hurried(time) {
                    same("the slices that were never bought", self.slices_left, 0)?;
                }
                same("the outside holders' payout", tokens, Tokens(harvest.bought - harvest.paid))
            }
            EventKind::Owner { vault, act: OwnerAct::Open { deposit, limits, .. } } => {
                check_opening(vault, deposit, limits, ledger)
            }
            EventKind::Owner { vault, act: OwnerAct::Presale { token, tokens } } => {
                let given = self.given.entry((ledger.vaults[vault.index()].cohort, token)).or_default();
                *given = given.saturating_add(tokens.0);
                same("the time of the presale", time, Time::START)
            }
            EventKind::Bot { bot, act } => bots::check(time, bot, act, ledger),
            EventKind::End => {
                same("the launches that never happened", self.launches.len(), 0)?;
                same("the harvests that never happened", self.harvests.len(), 0)?;
                self.check_presales(ledger)
            }
            _ => Ok(()),
        }
    }

    fn check_harvest(&mut self, time: Time, pair: Option<(TokenId, TokenId)>, ledger: &Ledger) -> Check {
        let due = self.harvests.pop_front().map_or("never".to_owned(), |due| due.to_string());
        same("the time of the harvest", time.to_string(), due)?;
        let market = &ledger.scenario.market;
        let mut ranked: Vec<TokenId> = market.ids().filter(|&id| ledger.coin(id).trades_at(time)).collect();
        let Some((source, target)) = pair.filter(|_| ranked.len() >= 2) else {
            let verdict = |held| if held { "held" } else { "skipped" };
            return same("the harvest", verdict(pair.is_some()), verdict(ranked.len() >= 2));
        };
        self.slices_left = ledger.scenario.harvest.slices;

        // Cross-multiplied, so that ties are exact. The sort is stable, which leaves the first listed highest.
        let (supply, pool) = (|id| market.token(id).supply.0, |id| ledger.coin(id).pool.now());
        let weight = |of, against| U512::from(supply(of)) * pool(against).cheapness();
        ranked.sort_by(|&a, &b| weight(b, a).cmp(&weight(a, b)));
        let cap = |id| supply(id) as f64 / 1e18 * pool(id).price();
        let name = |id| format!("{}, at {} ETH", ledger.symbol(id), cap(id));
        for (rank, stored, ranked) in
            [("lowest", source, ranked[ranked.len() - 1]), ("highest", target, ranked[0])]
        {
            // Caps a few wei apart are the same float, and a run may take them for a tie.
            let blurred = weight(stored, ranked) != weight(ranked, stored) && close(cap(stored), cap(ranked));
            let what = format!("the token with the {rank} market cap");
            require(stored == ranked || blurred, what, name(stored), name(ranked))?;
        }
        Ok(())
    }

    /// `most` is what the target's pool can take.
    fn check_slice(&mut self, time: Time, fill: Option<Fill>, harvest: &Harvest, most: u128) -> Check {
        let left = harvest.eth - harvest.spent;
        if self.is_hurried(time) && fill.is_none_or(|fill| fill.eth.0 == left.min(most)) {
            return Ok(());
        }
        require(self.slices_left > 0, "the buyback", "one more slice", "none left")?;
        let slice = Wei(most.min(left / u128::from(self.slices_left)));
        self.slices_left -= 1;
        fill.map_or(Ok(()), |fill| same("the buyback's slice", fill.eth, slice))
    }

    /// When the next harvest falls due, all that is left of the open one is spent at once.
    fn is_hurried(&self, time: Time) -> bool {
        self.harvests.front() == Some(&time)
    }

    fn check_presales(&self, ledger: &Ledger) -> Check {
        for (at, cohort) in ledger.scenario.cohorts.iter().enumerate() {
            for token in ledger.scenario.market.ids() {
                let each =
                    cohort.holdings.iter().find(|(held, _)| *held == token).map_or(0, |(_, each)| each.0);
                let given = self.given.get(&(at, token)).copied().unwrap_or(0);
                let (fixed, drawn) =
                    (each * u128::from(cohort.vaults), cohort.presale.map_or(0, |it| it.total.0));
                // A presale may find no holder, and its parts are rounded.
                let fits = given == fixed || drawn > 0 && close(given as f64, (fixed + drawn) as f64);
                let what = format!("the {} that `{}` starts with", ledger.symbol(token), cohort.name);
                require(fits, what, Tokens(given), Tokens(fixed + drawn))?;
            }
        }
        Ok(())
    }
}

/// The open harvest, which must be the one that buys and pays in `target`.
pub fn paying<'a>(target: TokenId, ledger: &'a Ledger) -> Check<&'a Harvest> {
    let harvest = ledger.open_harvest().ok_or_else(|| Disagreement::new("the harvest", "open", "none is"))?;
    same("the harvest's target", ledger.symbol(target), ledger.symbol(harvest.target))?;
    Ok(harvest)
}

fn check_opening(vault: VaultId, deposit: Wei, limits: Limits, ledger: &Ledger) -> Check {
    let cohort = ledger.cohort(vault);
    same("the vault's `max_trade`", limits.max_trade, cohort.limits.max_trade)?;
    same("the vault's `slippage`", limits.slippage, cohort.limits.slippage)?;
    match cohort.deposit {
        Deposit::Fixed(eth) => same("the first deposit", deposit, eth),
        Deposit::LogNormal { max, .. } => {
            require(deposit <= max, "the first deposit", deposit, format_args!("at most {max}"))
        }
    }
}
