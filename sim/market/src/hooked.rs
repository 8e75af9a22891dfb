//! A market on a user's hook: the chain that follows its events, and the dry runs that give its quotes.

mod probes;
mod trial;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;

use prelaunch_chain::{Chain, Op};
use prelaunch_core::{Event, Span, Time, TokenId, Tokens, Wei};
use prelaunch_pool::{Fees, Pool};
use prelaunch_scenario::Scenario;

pub(crate) use self::probes::fee_share;
use self::probes::{RoundTrip, WAITS, sell};
pub use self::trial::{Cost, HookTrial, TokenTrial, try_hook};

const CHECKED: &str = "a hook is tried before any run";
/// Fees are measured with a trade of this part of `pool_eth`.
const PROBE: u128 = 1000;
/// Between two measurements: of fees that change, and of those that do not.
const LONGEST_GAPS: [Span; 2] = [Span::minutes(5), Span::minutes(30)];

#[derive(Clone, Debug)]
pub(crate) struct Hooked {
    chain: RefCell<Chain>,
    /// On it every token is launched and none has traded. It is asked at the run's end, when launch fees are over.
    opening: RefCell<Chain>,
    /// By token, amount and sellers: what has been worked out at this time since the last transaction.
    sales: RefCell<(Time, Sales)>,
    opening_sales: RefCell<Sales>,
    block: Span,
    end: Time,
    /// By token.
    gauges: Vec<Gauge>,
}

/// How one token's fees are measured.
#[derive(Clone, Copy, Debug)]
struct Gauge {
    probe: Wei,
    launch: Time,
    last: Time,
}

type Sales = BTreeMap<(TokenId, Tokens, u32), Wei>;

impl Hooked {
    pub fn new(scenario: &Scenario) -> Self {
        let chain = Chain::with_past(&scenario.genesis(), scenario.timing.longest_flight()).expect(CHECKED);
        let mut opening = chain.clone();
        for (time, token) in launches(scenario) {
            opening.advance(time);
            opening.execute(&Op::Launch { token }).expect(CHECKED);
        }
        let gauge = |token| {
            let launch = scenario.market.token(token).launch_at.unwrap_or(Time::START);
            Gauge { probe: probe(scenario, token), launch, last: launch }
        };
        Self {
            chain: chain.into(),
            opening: opening.into(),
            sales: (Time::START, Sales::new()).into(),
            opening_sales: RefCell::default(),
            block: scenario.timing.block,
            end: scenario.end(),
            gauges: scenario.market.ids().map(gauge).collect(),
        }
    }

    pub fn chain(&self) -> RefMut<'_, Chain> {
        self.chain.borrow_mut()
    }

    pub fn follow(&mut self, event: &Event) {
        let Some(op) = Op::of(event) else { return };
        let chain = self.chain.get_mut();
        chain.advance(event.time);
        chain.execute(&op).unwrap_or_else(|error| panic!("the chain cannot follow the events: {error}"));
        if matches!(op, Op::Swap { .. } | Op::Buyback { .. } | Op::Launch { .. } | Op::Harvest { .. }) {
            self.sales.get_mut().1.clear();
        }
    }

    /// A quote is for the top of the next block, where an order that is sent now would be.
    pub fn next_block(&self, time: Time) -> Time {
        time.in_block(self.block) + self.block
    }

    pub fn sale_value(&self, token: TokenId, pool: &Pool, tokens: Tokens, sellers: u32, time: Time) -> Wei {
        let (valid_at, sales) = &mut *self.sales.borrow_mut();
        if std::mem::replace(valid_at, time) != time {
            sales.clear();
        }
        // Orders in flight settle after the run's end, at which it is valued.
        let time = time.max(self.chain().last_change());
        let sell = || sell(&mut self.chain(), self.next_block(time), token, pool, tokens, sellers);
        *sales.entry((token, tokens, sellers)).or_insert_with(sell)
    }

    pub fn opening_value(&self, token: TokenId, pool: &Pool, tokens: Tokens, sellers: u32) -> Wei {
        let sell =
            || sell(&mut self.opening.borrow_mut(), self.next_block(self.end), token, pool, tokens, sellers);
        *self.opening_sales.borrow_mut().entry((token, tokens, sellers)).or_insert_with(sell)
    }

    /// By side: what a small buy pays at this time, and the sale of what it bought. No time asks the opening pool.
    pub fn fees(&self, token: TokenId, pool: &Pool, time: Option<Time>) -> [Fees; 2] {
        let mut chain = if time.is_some() { &self.chain } else { &self.opening }.borrow_mut();
        let time = time.unwrap_or(self.end).max(chain.last_change());
        let mut run = chain.dry_run(Time::NEVER, self.next_block(time));
        RoundTrip::of(&mut run, token, pool, self.gauges[token.index()].probe, self.block, &WAITS).fees()
    }

    /// Gives the time of the next measurement. While fees stay the same, each gap is half as long again as the last.
    pub fn measured(&mut self, token: TokenId, time: Time, have_changed: bool) -> Time {
        let gap = time - std::mem::replace(&mut self.gauges[token.index()].last, time);
        let soonest = self.soonest_measurement(token, time);
        if have_changed { soonest } else { soonest.max(time + Span(gap.0 + gap.0 / 2).min(LONGEST_GAPS[1])) }
    }

    /// After `now`. Gaps are short in a token's first minutes, when fees change fastest.
    pub fn soonest_measurement(&self, token: TokenId, now: Time) -> Time {
        let Gauge { launch, last, .. } = self.gauges[token.index()];
        (last + Span((last - launch).0 / 10).min(LONGEST_GAPS[0])).max(now + self.block)
    }
}

/// In order. One that the run never reaches counts as at its end.
fn launches(scenario: &Scenario) -> Vec<(Time, TokenId)> {
    let time = |token| scenario.market.token(token).launch_at.unwrap_or(Time::START).min(scenario.end());
    let mut launches = Vec::from_iter(scenario.market.ids().map(|token| (time(token), token)));
    launches.sort();
    launches
}

fn probe(scenario: &Scenario, token: TokenId) -> Wei {
    Wei(scenario.market.token(token).pool_eth.0 / PROBE)
}
