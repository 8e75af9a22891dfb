//! Quotes from a user's hook, by dry runs on the audit's own chain.

use std::cell::RefCell;
use std::rc::Rc;

use prelaunch_chain::{Chain, HookError, Op};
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

    /// For this many sellers together. No time asks the pool as it opened, at the end of the run.
    pub fn sale_value(
        &self,
        time: Option<Time>,
        token: TokenId,
        pool: &Pool,
        tokens: u128,
        sellers: usize,
    ) -> u128 {
        let mut chain = if time.is_some() { self.chain.borrow_mut() } else { self.untouched.borrow_mut() };
        let (at, most) =
            (self.block_after(time.unwrap_or(self.end).max(chain.last_change())), pool.capacity(Side::Sell));
        let mut judged_by = |first: u128| {
            let mut refusal = None;
            for minutes in [0, 1, 10, 60, 24 * 60, 30 * 24 * 60] {
                for piece in
                    (0..=20).map(|halvings| if halvings == 0 { first } else { first.min(most) >> halvings })
                {
                    let without_fees = pool.sale_value(piece);
                    if piece != tokens && without_fees == 0 {
                        continue;
                    }
                    match chain.dry_run(Time::NEVER, at + Span::minutes(minutes)).swap(
                        token,
                        Side::Sell,
                        piece,
                    ) {
                        Ok(sale) if piece == tokens => return sale.fill.eth.0,
                        Ok(sale) => return part(pool.sale_value(tokens), sale.fill.eth.0, without_fees),
                        Err(error) => refusal = refusal.or(error),
                    }
                }
                if refusal.as_ref().is_none_or(|error| error.name == HookError::OUT_OF_GAS) {
                    break;
                }
            }
            0
        };
        let whole = judged_by(tokens);
        let in_turn = if sellers > 1 { judged_by(tokens.min(most) / sellers as u128) } else { 0 };
        if in_turn > whole + whole / 1000 { in_turn } else { whole }
    }

    fn block_after(&self, time: Time) -> Time {
        Time((time.0.div_ceil(self.block.0) + 1) * self.block.0)
    }
}
