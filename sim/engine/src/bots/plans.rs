//! How much a bot buys ahead of another's buy. Nothing here changes any state.

use prelaunch_core::{Side, Tokens, Wei};
use prelaunch_pool::Pool;

/// A buy that a bot knows is coming.
#[derive(Clone, Copy)]
pub(super) struct Prey {
    pub eth: Wei,
    /// It is reverted if it would fetch less.
    pub least_out: u128,
    /// What bots that came earlier will sell before this one can.
    pub sold_first: Tokens,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub spend: Wei,
    /// After fees and the gas of both orders.
    pub profit: Wei,
}

/// The buy that makes the most, if any makes something. Usually that is the largest which the prey still survives.
pub(super) fn front_run(pool: &Pool, prey: Prey, cash: Wei, gas: Wei) -> Option<Plan> {
    let budget = cash.0.checked_sub(2 * gas.0)?;
    let gain = |spend: u128| Some(proceeds(pool, prey, spend)?.0.cast_signed() - spend.cast_signed());
    let most = last_where(budget, |spend| spend == 0 || proceeds(pool, prey, spend).is_some());
    let best = [peak(most, gain), most].into_iter().max_by_key(|&spend| gain(spend))?;
    let profit = u128::try_from(gain(best)?).ok()?.checked_sub(2 * gas.0).filter(|&profit| profit > 0)?;
    Some(Plan { spend: Wei(best), profit: Wei(profit) })
}

/// Whether the buy raises the price by more than a round trip's fees. Most do not, and need no search.
pub(super) fn is_worth_a_look(pool: &Pool, eth: Wei, kept: f64) -> bool {
    let after = pool.quote(Side::Buy, eth.0).map(|fill| fill.price_after.eth_per_token());
    after.is_some_and(|after| after * kept * kept > pool.price().eth_per_token())
}

/// Of buying for `spend`, and selling it all after the prey. `None` if either buy would fail.
fn proceeds(pool: &Pool, prey: Prey, spend: u128) -> Option<Wei> {
    let own = pool.quote(Side::Buy, spend)?;
    let theirs = pool.at(own.price_after).quote(Side::Buy, prey.eth.0)?;
    let raised = pool.at(theirs.price_after);
    let left = raised.quote(Side::Sell, prey.sold_first.0).map_or(raised, |sale| pool.at(sale.price_after));
    (theirs.tokens.0 >= prey.least_out).then(|| left.sale_value(own.tokens))
}

/// The largest number up to `most` of which something holds, if it holds of 0 and all between.
fn last_where(most: u128, holds: impl Fn(u128) -> bool) -> u128 {
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = high - (high - low) / 2;
        (low, high) = if holds(middle) { (middle, high) } else { (low, middle - 1) };
    }
    low
}

/// Where a value that rises and then falls is highest, to about a billionth.
fn peak(most: u128, value: impl Fn(u128) -> Option<i128>) -> u128 {
    let (mut low, mut high) = (0, most);
    while high - low > 2 + low / 1_000_000_000 {
        let third = (high - low) / 3;
        (low, high) =
            if value(low + third) < value(high - third) { (low + third, high) } else { (low, high - third) };
    }
    low
}
