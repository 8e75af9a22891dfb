//! Which tokens the proposed buys name.

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::{Decision, Metric, Span, Time, TokenId};
use prelaunch_market::Account;
use prelaunch_scenario::Scenario;

use super::mean::ratio;
use super::ranks::Leaders;

/// The metrics that each ask whether a buy names one token, in the order of [`Buy::targets`].
const TARGETED: [Metric; 3] = [Metric::TopGainerShare, Metric::TopInflowShare, Metric::FirstRowShare];

/// A proposed buy, whatever became of it.
#[derive(Clone, Copy, Debug)]
pub struct Buy {
    polled_at: Time,
    /// Absent if the market lists no such token.
    token: Option<TokenId>,
    /// The top gainer, the top inflow and the first row at the poll, where there was one.
    targets: [Option<TokenId>; 3],
}

#[derive(Clone, Debug)]
pub struct Choices {
    buys: u64,
    /// By target: the buys that had one, and those that named it.
    offered: [u64; 3],
    named: [u64; 3],
    /// Each token's buys, by the end of their poll's hour. Buys end out of order, so several hours can be open.
    open_hours: BTreeMap<Time, Vec<u64>>,
    /// The buys of each closed hour's most-bought token.
    closed_tops: u64,
    longest_flight: Span,
    tokens: usize,
}

impl Buy {
    pub fn new(decision: &Decision, token: Option<TokenId>, seen: Leaders, account: &Account) -> Self {
        let first_row = account.first_row(seen.tradable, seen.largest, decision.number);
        Self { polled_at: decision.polled_at, token, targets: [seen.gainer, seen.inflow, first_row] }
    }
}

impl Choices {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            buys: 0,
            offered: [0; 3],
            named: [0; 3],
            open_hours: BTreeMap::new(),
            closed_tops: 0,
            longest_flight: scenario.timing.longest_flight(),
            tokens: scenario.market.tokens.len(),
        }
    }

    pub fn buy(&mut self, buy: &Buy) {
        self.buys += 1;
        for (at, target) in buy.targets.into_iter().enumerate().filter(|(_, target)| target.is_some()) {
            self.offered[at] += 1;
            self.named[at] += u64::from(target == buy.token);
        }
        let earliest_in_flight = buy.polled_at.back(self.longest_flight);
        while let Some(hour) = self.open_hours.first_entry().filter(|hour| *hour.key() <= earliest_in_flight)
        {
            self.closed_tops += top(&hour.remove());
        }
        if let Some(token) = buy.token {
            let end = buy.polled_at.next_multiple(Span::HOUR);
            self.open_hours.entry(end).or_insert_with(|| vec![0; self.tokens])[token.index()] += 1;
        }
    }

    pub fn metrics(&self) -> impl Iterator<Item = (Metric, Option<f64>)> + use<> {
        let tops = self.closed_tops + self.open_hours.values().map(|buys| top(buys)).sum::<u64>();
        let shares = zip(self.named, self.offered).map(|(named, offered)| ratio(named, offered));
        zip(TARGETED, shares).chain([(Metric::TopTokenShare, ratio(tops, self.buys))])
    }

    pub fn denominators(&self) -> impl Iterator<Item = (Metric, u64)> + use<> {
        zip(TARGETED, self.offered).chain([(Metric::TopTokenShare, self.buys)])
    }
}

fn top(buys: &[u64]) -> u64 {
    buys.iter().copied().max().unwrap_or(0)
}
