//! A market on a user's hook: the chain that follows its events, and the dry runs that give its quotes.

mod trial;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;

use prelaunch_chain::{Chain, DryRun, Op, Traded};
use prelaunch_core::{Event, Share, Side, Span, Time, TokenId, Tokens, Wei};
use prelaunch_pool::{Fees, Pool};
use prelaunch_scenario::Scenario;

pub use self::trial::{Cost, HookTrial, TokenTrial, try_hook};

const CHECKED: &str = "a hook is tried before any run";
/// Fees are measured with a trade of this part of `pool_eth`.
const PROBE: u128 = 1000;
/// Of a sale that the hook refuses.
const HALVINGS: u32 = 20;
const LONGEST_UNMEASURED: Span = Span::minutes(5);

#[derive(Clone, Debug)]
pub(crate) struct Hooked {
    chain: RefCell<Chain>,
    /// On it every token is launched and none has traded. It is asked at the run's end, when launch fees are over.
    opening: RefCell<Chain>,
    /// By token and amount: what has been worked out at this time since the last transaction.
    sales: RefCell<(Time, Sales)>,
    opening_sales: RefCell<Sales>,
    block: Span,
    end: Time,
    probes: Vec<Wei>,
}

type Sales = BTreeMap<(TokenId, Tokens), Wei>;

impl Hooked {
    pub fn new(scenario: &Scenario) -> Self {
        let chain = Chain::with_past(&scenario.genesis(), scenario.timing.longest_flight()).expect(CHECKED);
        let mut opening = chain.clone();
        for (time, token) in launches(scenario) {
            opening.advance(time);
            opening.execute(&Op::Launch { token }).expect(CHECKED);
        }
        Self {
            chain: chain.into(),
            opening: opening.into(),
            sales: (Time::START, Sales::new()).into(),
            opening_sales: RefCell::default(),
            block: scenario.timing.block,
            end: scenario.end(),
            probes: scenario.market.ids().map(|token| probe(scenario, token)).collect(),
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

    pub fn sale_value(&self, token: TokenId, pool: &Pool, tokens: Tokens, time: Time) -> Wei {
        let (valid_at, sales) = &mut *self.sales.borrow_mut();
        if std::mem::replace(valid_at, time) != time {
            sales.clear();
        }
        // Orders in flight settle after the run's end, at which it is valued.
        let time = time.max(self.chain().last_change());
        let sell = || sell(&mut self.chain(), self.next_block(time), token, pool, tokens);
        *sales.entry((token, tokens)).or_insert_with(sell)
    }

    pub fn opening_value(&self, token: TokenId, pool: &Pool, tokens: Tokens) -> Wei {
        let sell = || sell(&mut self.opening.borrow_mut(), self.next_block(self.end), token, pool, tokens);
        *self.opening_sales.borrow_mut().entry((token, tokens)).or_insert_with(sell)
    }

    /// By side: what a small buy pays at this time, and the sale of what it bought. No time asks the opening pool.
    pub fn fees(&self, token: TokenId, pool: &Pool, time: Option<Time>) -> [Fees; 2] {
        let mut chain = if time.is_some() { &self.chain } else { &self.opening }.borrow_mut();
        let time = time.unwrap_or(self.end).max(chain.last_change());
        let mut run = chain.dry_run(Time::NEVER, self.next_block(time));
        let (eth, free) = (self.probes[token.index()].0, pool.without_fees());
        let buy = run.swap(token, Side::Buy, eth.min(free.capacity(Side::Buy))).ok();
        let as_much = || ((eth as f64 / pool.price().eth_per_token()) as u128).min(free.capacity(Side::Sell));
        let tokens = buy.map_or_else(as_much, |buy| buy.fill.tokens.0);
        run.wait(self.block);
        let sale = run.swap(token, Side::Sell, tokens).ok();
        // A side that the hook refuses has no fee to show, so it is given the other's.
        let (buy, sale) = (buy.map(|it| rates(Side::Buy, &it)), sale.map(|it| rates(Side::Sell, &it)));
        [buy.or(sale), sale.or(buy)].map(|fees| fees.unwrap_or(Fees::NONE))
    }

    /// When fees are measured after this time. It is often in a token's first minutes, when they change fastest.
    pub fn next_measurement(&self, launch: Time, last: Time) -> Time {
        last + Span((last - launch).0 / 10).min(LONGEST_UNMEASURED).max(self.block)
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

/// To the nearest millionth.
fn rates(side: Side, traded: &Traded) -> Fees {
    let Traded { fill, pool_pips, .. } = *traded;
    let gross = if side == Side::Buy { fill.eth } else { fill.eth + fill.fees() };
    let pips = (fill.fees().to_f64() / gross.to_f64()).min(1.0) * 1e6;
    Fees::beside(pool_pips, Share(pips.round() as u32 * 1000))
}

/// Holders could get round a limit on size by selling in parts. So if the whole sale is refused, it is halved until
/// it is not, and all of it is taken to lose the same share to fees as that part.
fn sell(chain: &mut Chain, at: Time, token: TokenId, pool: &Pool, tokens: Tokens) -> Wei {
    let (free, mut run) = (pool.without_fees(), chain.dry_run(Time::NEVER, at));
    let fetch =
        |run: &mut DryRun, part: u128| run.swap(token, Side::Sell, part).ok().map(|sale| sale.fill.eth);
    if let Some(eth) = fetch(&mut run, tokens.0) {
        return eth;
    }
    let parts = (1..=HALVINGS).map(|halvings| tokens.0.min(free.capacity(Side::Sell)) >> halvings);
    let mut parts =
        parts.map(|part| (part, free.sale_value(Tokens(part)))).take_while(|(_, worth)| !worth.is_zero());
    let scaled = |(part, worth): (u128, Wei)| {
        Some(free.sale_value(tokens).mul_div_down(fetch(&mut run, part)?.0, worth.0))
    };
    parts.find_map(scaled).unwrap_or(Wei::ZERO)
}
