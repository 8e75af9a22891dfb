//! Quotes from a user's hook, by dry runs on the audit's own chain.

use std::cell::RefCell;
use std::rc::Rc;

use prelaunch_chain::{Chain, Op};
use prelaunch_core::{Side, Span, Time, TokenId};
use prelaunch_scenario::Scenario;

use crate::disagreement::{Check, Disagreement};
use crate::pool::{Pool, part};

pub struct Hook {
    chain: Rc<RefCell<Chain>>,
    /// With every token launched, and no trade.
    untouched: RefCell<Chain>,
    block: Span,
    end: Time,
}

impl Hook {
    /// `chain` has had no transaction yet.
    pub fn new(scenario: &Scenario, chain: Rc<RefCell<Chain>>) -> Check<Self> {
        let (mut untouched, end) = (chain.borrow().clone(), scenario.end());
        let launch =
            |token| (scenario.market.token(token).launch_at.map_or(Time::START, |at| at.min(end)), token);
        for (time, token) in std::collections::BTreeSet::from_iter(scenario.market.ids().map(launch)) {
            untouched.advance(time);
            untouched
                .execute(&Op::Launch { token })
                .map_err(|error| Disagreement::new("the hook", "working", error))?;
        }
        Ok(Self { chain, untouched: untouched.into(), block: scenario.timing.block, end })
    }

    /// `pool` is as it was at the poll, and charges nothing.
    pub fn quote_at_poll(&self, poll: Time, token: TokenId, pool: &Pool, side: Side, amount: u128) -> u128 {
        match self.chain.borrow_mut().dry_run(poll, self.block_after(poll)).swap(token, side, amount) {
            Ok(traded) => traded.fill.amount_out(side),
            Err(Some(_)) => pool.fetches(side, amount),
            Err(None) => 0,
        }
    }

    /// No time asks the pool as it opened, at the end of the run.
    pub fn sale_value(&self, time: Option<Time>, token: TokenId, pool: &Pool, tokens: u128) -> u128 {
        let mut chain = if time.is_some() { self.chain.borrow_mut() } else { self.untouched.borrow_mut() };
        let at = self.block_after(time.unwrap_or(self.end).max(chain.last_change()));
        let mut sell =
            |tokens| Some(chain.dry_run(Time::NEVER, at).swap(token, Side::Sell, tokens).ok()?.fill.eth.0);
        if let Some(eth) = sell(tokens) {
            return eth;
        }
        let mut piece = tokens.min(pool.capacity(Side::Sell));
        for _ in 0..20 {
            piece /= 2;
            let without_fees = pool.sale_value(piece);
            if let Some(eth) = sell(piece).filter(|_| without_fees > 0) {
                return part(pool.sale_value(tokens), eth, without_fees);
            }
        }
        0
    }

    fn block_after(&self, time: Time) -> Time {
        Time((time.0.div_ceil(self.block.0) + 1) * self.block.0)
    }
}
