//! How much a bot buys ahead of another's buy. Nothing here changes any state.

use prelaunch_chain::Chain;
use prelaunch_core::{Side, Time, TokenId, Tokens, Wei};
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
    let most = last_where(budget, 1, |spend| spend == 0 || proceeds(pool, prey, spend).is_some());
    // With ranges the gain can have several peaks, so the search starts around the best of some even steps.
    let steps = if pool.is_full_range() { 1 } else { 32 };
    let step = most / steps;
    let around = (0..steps).map(|at| at * step).max_by_key(|&spend| gain(spend))?;
    let near = peak(around.saturating_sub(step), if steps == 1 { most } else { around + step }, gain);
    Plan::best([near, most], gas, gain)
}

impl Plan {
    /// Beside a user's hook a plan rests on estimates. This is the best of it and some smaller buys, by dry runs.
    pub fn rehearsed(
        self,
        chain: &mut Chain,
        now: Time,
        token: TokenId,
        prey: Prey,
        gas: Wei,
    ) -> Option<Self> {
        let mut gain = |spend: u128| {
            let mut run = chain.dry_run(Time::NEVER, now);
            let own = run.swap(token, Side::Buy, spend).ok()?.fill;
            run.swap(token, Side::Buy, prey.eth.0)
                .ok()
                .filter(|theirs| theirs.fill.tokens.0 >= prey.least_out)?;
            Some(
                run.swap(token, Side::Sell, own.tokens.0).ok()?.fill.eth.0.cast_signed()
                    - spend.cast_signed(),
            )
        };
        let most = match gain(self.spend.0) {
            Some(_) => self.spend.0,
            None => last_where(self.spend.0, self.spend.0 / 256 + 1, |spend| gain(spend).is_some()),
        };
        Self::best([most / 8, most / 2, most], gas, gain)
    }

    fn best<const N: usize>(
        spends: [u128; N],
        gas: Wei,
        mut gain: impl FnMut(u128) -> Option<i128>,
    ) -> Option<Self> {
        let (best, gain) =
            spends.into_iter().map(|spend| (spend, gain(spend))).max_by_key(|&(_, gain)| gain)?;
        let profit = u128::try_from(gain?).ok()?.checked_sub(2 * gas.0).filter(|&profit| profit > 0)?;
        Some(Self { spend: Wei(best), profit: Wei(profit) })
    }
}

/// Whether the buy raises the price by more than a round trip's fees, from here or from an edge of a range that it
/// could be pushed to. Most do not, and need no search.
pub(super) fn is_worth_a_look(pool: &Pool, prey: Prey) -> bool {
    let kept: f64 = Side::ALL.iter().map(|&side| pool.fees(side).total().rest().to_f64()).product();
    let edges = (!pool.is_full_range()).then(|| pool.edges_ahead(Side::Buy)).into_iter().flatten();
    let buys = [pool.price()]
        .into_iter()
        .chain(edges)
        .map_while(|from| Some((from, pool.at(from).quote(Side::Buy, prey.eth.0)?)));
    let mut survivable = buys.scan(true, |last_survived, (from, fill)| {
        std::mem::replace(last_survived, fill.tokens.0 >= prey.least_out).then_some((from, fill))
    });
    survivable.any(|(from, fill)| fill.price_after.eth_per_token() * kept > from.eth_per_token())
}

/// Of buying for `spend`, and selling it all after the prey. `None` if either buy would fail.
fn proceeds(pool: &Pool, prey: Prey, spend: u128) -> Option<Wei> {
    let own = pool.quote(Side::Buy, spend)?;
    let theirs = pool.at(own.price_after).quote(Side::Buy, prey.eth.0)?;
    let raised = pool.at(theirs.price_after);
    let earlier = raised.quote(Side::Sell, prey.sold_first.0);
    let left = pool.at(earlier.map_or(raised.price(), |sale| sale.price_after));
    (theirs.tokens.0 >= prey.least_out).then(|| left.sale_value(own.tokens))
}

/// The largest number up to `most` of which something holds, if it holds of 0 and all between. It is off by less than `within`.
fn last_where(most: u128, within: u128, mut holds: impl FnMut(u128) -> bool) -> u128 {
    let (mut low, mut high) = (0, most);
    while high - low >= within {
        let middle = high - (high - low) / 2;
        (low, high) = if holds(middle) { (middle, high) } else { (low, middle - 1) };
    }
    low
}

/// Where a value that rises and then falls is highest, to about a billionth.
fn peak(mut low: u128, mut high: u128, value: impl Fn(u128) -> Option<i128>) -> u128 {
    while high - low > 2 + low / 1_000_000_000 {
        let third = (high - low) / 3;
        (low, high) =
            if value(low + third) < value(high - third) { (low + third, high) } else { (low, high - third) };
    }
    low
}
