//! One pool: quoting swaps, and pulling its liquidity.

use std::iter::zip;
use std::sync::Arc;

use alloy_primitives::aliases::{U320, U384};
use alloy_primitives::{U256, U512};
use prelaunch_core::{Fill, Share, Side, SqrtPrice, Tokens, Wei};
use serde::{Deserialize, Serialize};
use uniswap_v3_math::sqrt_price_math::get_next_sqrt_price_from_input;

use crate::curve::{Curve, Stop};
use crate::{Fees, Position, price_at_tick};

/// The PoolManager keeps amounts as signed 128-bit numbers.
const MAX_AMOUNT: u128 = i128::MAX as u128;
const IN_RANGE: &str = "prices within a range cannot overflow";

/// A pool whose positions never change. ETH is its first currency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    #[serde(with = "crate::decimal")]
    price: U256,
    /// By side.
    fees: [Fees; 2],
    pub(crate) curve: Arc<Curve>,
}

/// By position and then by side: the pool fees earned per unit of liquidity, times 2^128. They never deepen the pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FeeGrowth(Vec<[U256; 2]>);

impl FeeGrowth {
    pub fn none(pool: &Pool) -> Self {
        Self(vec![[U256::ZERO; 2]; pool.positions().len()])
    }
}

impl Pool {
    pub(crate) fn new(price: U256, curve: Curve, fees: Fees) -> Self {
        Self { price, fees: [fees; 2], curve: Arc::new(curve) }
    }

    #[inline]
    pub fn price(&self) -> SqrtPrice {
        SqrtPrice(self.price)
    }

    #[inline]
    pub fn fees(&self, side: Side) -> Fees {
        self.fees[side as usize]
    }

    pub fn positions(&self) -> &[Position] {
        &self.curve.positions
    }

    pub fn tick_spacing(&self) -> i32 {
        self.curve.spacing
    }

    #[inline]
    pub fn is_full_range(&self) -> bool {
        self.curve.is_full_range()
    }

    /// Follows a swap, given its [`Fill::price_after`].
    #[inline]
    pub fn move_to(&mut self, price: SqrtPrice) {
        self.price = price.0;
    }

    /// The pool as a swap that ended at this price would leave it.
    pub fn at(&self, price: SqrtPrice) -> Self {
        Self { price: price.0, ..self.clone() }
    }

    /// With these fees on buys and on sales.
    pub fn charging(&self, fees: [Fees; 2]) -> Self {
        Self { fees, ..self.clone() }
    }

    pub fn without_fees(&self) -> Self {
        self.charging([Fees::NONE; 2])
    }

    /// Spending exactly `amount_in`. `None` if that would fetch nothing, or is more than the pool can take.
    pub fn quote(&self, side: Side, amount_in: u128) -> Option<Fill> {
        self.swap(side, amount_in, |_, _| {})
    }

    /// A [`Self::quote`], and what the positions would then have earned.
    pub fn quote_with_growth(
        &self,
        side: Side,
        amount_in: u128,
        so_far: &FeeGrowth,
    ) -> Option<(Fill, FeeGrowth)> {
        let mut growth = so_far.clone();
        let fill = self.swap(side, amount_in, |stop, fee| {
            for (_, earned) in
                zip(self.positions(), &mut growth.0).filter(|(it, _)| it.serves(side, stop.tick))
            {
                earned[side as usize] += (U256::from(fee) << 128) / U256::from(stop.liquidity);
            }
        })?;
        Some((fill, growth))
    }

    /// The ETH that selling `tokens` would fetch after fees. Those that the pool cannot take fetch nothing.
    pub fn sale_value(&self, tokens: Tokens) -> Wei {
        self.sale_in_one_step(tokens).unwrap_or_else(|| {
            let sale = self.quote(Side::Sell, tokens.0.min(self.capacity(Side::Sell)));
            sale.map_or(Wei::ZERO, |fill| fill.eth)
        })
    }

    /// The largest input that the pool can take before its liquidity ends.
    pub fn capacity(&self, side: Side) -> u128 {
        if self.is_full_range() {
            return u128::MAX;
        }
        let (fees, mut price, mut input) = (self.fees(side), self.price, 0u128);
        while let Some(stop) = self.curve.next_stop(side, price) {
            let net = input_between(side, stop.liquidity, price, stop.price, true).saturating_to();
            input = input.saturating_add(net).saturating_add(fees.pool_fee_up(net));
            price = stop.price;
        }
        fees.largest_before_hook(side, input).unwrap_or(u128::MAX)
    }

    /// The largest input whose price impact is within `impact`. Over the full range that is `x / (reserve + x)`, for
    /// the input `x` net of fees.
    pub fn largest_input(&self, side: Side, impact: Share) -> u128 {
        if impact >= Share::ALL {
            return u128::MAX;
        }
        let net = if self.is_full_range() {
            let reserve = U256::from(self.held(side, false));
            Some((reserve * U256::from(impact.0) / U256::from(impact.rest().0)).saturating_to())
        } else {
            self.depth(side).largest_net(impact.to_f64())
        };
        net.and_then(|net| self.fees(side).largest_gross(side, net)).unwrap_or(u128::MAX)
    }

    /// The prices at which liquidity changes, in the order in which a swap would meet them.
    pub fn edges_ahead(&self, side: Side) -> impl Iterator<Item = SqrtPrice> {
        self.ticks_ahead(side).map(price_at_tick).map(SqrtPrice)
    }

    /// What the positions hold at this price, without the fees that they have earned.
    pub fn reserves(&self) -> (Wei, Tokens) {
        (Wei(self.held(Side::Buy, false)), Tokens(self.held(Side::Sell, false)))
    }

    /// What adding the positions at this price costs.
    pub fn cost(&self) -> (Wei, Tokens) {
        (Wei(self.held(Side::Buy, true)), Tokens(self.held(Side::Sell, true)))
    }

    /// What pulling the positions fetches, given all the growth since they opened.
    pub fn proceeds(&self, growth: &FeeGrowth) -> (Wei, Tokens) {
        let earned = |side: Side| {
            let of_one = |(position, growth): (&Position, &[U256; 2])| {
                (U512::from(growth[side as usize]) * U512::from(position.liquidity))
                    .wrapping_shr(128)
                    .to::<u128>()
            };
            zip(self.positions(), &growth.0).map(of_one).sum()
        };
        let (eth, tokens) = self.reserves();
        (eth + Wei(earned(Side::Buy)), tokens + Tokens(earned(Side::Sell)))
    }

    pub(crate) fn ticks_ahead(&self, side: Side) -> impl Iterator<Item = i32> {
        let mut ticks = self.curve.edges();
        let towards = if side == Side::Buy { std::cmp::Ordering::Less } else { std::cmp::Ordering::Greater };
        if side == Side::Buy {
            ticks.reverse();
        }
        ticks.into_iter().skip_while(move |&tick| price_at_tick(tick).cmp(&self.price) != towards)
    }

    /// Of the currency that `side` pays in.
    fn held(&self, side: Side, round_up: bool) -> u128 {
        let of_one = |(position, &[lowest, highest]): (&Position, &[U256; 2])| {
            let far_end = if side == Side::Buy { highest } else { lowest };
            input_between(side, position.liquidity, self.price.clamp(lowest, highest), far_end, round_up)
                .to::<u128>()
        };
        zip(self.positions(), self.curve.ends()).map(of_one).sum()
    }

    /// Exactly as [`Self::quote`] has it, but faster.
    #[inline]
    fn sale_in_one_step(&self, tokens: Tokens) -> Option<Wei> {
        let (stop, fees) = (self.curve.next_stop(Side::Sell, self.price)?, self.fees(Side::Sell));
        let liquidity = U256::from(stop.liquidity);
        let rise = U256::from(fees.less_pool_fee(tokens.0)).wrapping_shl(96).checked_div(liquidity)?;
        let after: U256 = self.price + rise;
        if after >= stop.price || tokens.0 > MAX_AMOUNT {
            return None;
        }
        // Uniswap divides by each price in turn. Rounding down twice is the same as once, by their product.
        let out: U320 = (U320::from(rise * liquidity) << 96) / (U320::from(after) * U320::from(self.price));
        let out: u128 = out.to();
        Some(Wei(out - fees.hook().of(out)))
    }

    /// `earn` is told of the pool's fee in each step.
    fn swap(&self, side: Side, amount_in: u128, earn: impl FnMut(&Stop, u128)) -> Option<Fill> {
        if amount_in > MAX_AMOUNT {
            return None;
        }
        let fees = self.fees(side);
        let fill = match side {
            Side::Buy => {
                let hook_fee = fees.hook().of(amount_in);
                let (out, price) = self.walk(side, amount_in - hook_fee, earn)?;
                let pool_fee = fees.pool_fee(side, amount_in - hook_fee);
                Fill {
                    eth: Wei(amount_in),
                    tokens: Tokens(out),
                    hook_fee: Wei(hook_fee),
                    pool_fee,
                    price_after: price,
                }
            }
            Side::Sell => {
                let (out, price) = self.walk(side, amount_in, earn)?;
                let (hook_fee, pool_fee) = (Wei(fees.hook().of(out)), fees.pool_fee(side, out));
                Fill {
                    eth: Wei(out) - hook_fee,
                    tokens: Tokens(amount_in),
                    hook_fee,
                    pool_fee,
                    price_after: price,
                }
            }
        };
        (fill.amount_out(side) > 0).then_some(fill)
    }

    /// Spends `input` in the pool alone. Gives the output and the last price.
    fn walk(
        &self,
        side: Side,
        mut input: u128,
        mut earn: impl FnMut(&Stop, u128),
    ) -> Option<(u128, SqrtPrice)> {
        let (mut out, mut price) = (U256::ZERO, self.price);
        while input > 0 {
            let stop = self.curve.next_stop(side, price)?;
            let (after, spent, fee) = self.step(side, price, stop, input);
            out += input_between(opposite(side), stop.liquidity, price, after, false);
            earn(stop, fee);
            input -= spent + fee;
            price = after;
        }
        Some((out.to(), SqrtPrice(price)))
    }

    /// The next price, the input spent on reaching it, and the fee.
    ///
    /// This is not the library's V3 step, which counts as fee any input too small to move the price.
    fn step(&self, side: Side, price: U256, stop: &Stop, input: u128) -> (U256, u128, u128) {
        let net = self.fees(side).less_pool_fee(input);
        let to_stop = input_between(side, stop.liquidity, price, stop.price, true);
        if U256::from(net) >= to_stop {
            return (stop.price, to_stop.to(), self.fees(side).pool_fee_up(to_stop.to()));
        }
        let after = get_next_sqrt_price_from_input(price, stop.liquidity, U256::from(net), side == Side::Buy);
        (after.expect(IN_RANGE), net, input - net)
    }
}

/// How much of the currency that `side` pays in lies between two prices.
///
/// One wide division gives what the library's two narrow ones do, several times faster.
fn input_between(side: Side, liquidity: u128, a: U256, b: U256, round_up: bool) -> U256 {
    let spread = U384::from(liquidity) * U384::from(a.abs_diff(b));
    let (amount, has_rest) = match side {
        Side::Buy => {
            let (amount, rest) = spread.wrapping_shl(96).div_rem(U384::from(a) * U384::from(b));
            (amount, !rest.is_zero())
        }
        Side::Sell => (spread.wrapping_shr(96), spread.trailing_zeros() < 96),
    };
    amount.to::<U256>() + U256::from(round_up && has_rest)
}

fn opposite(side: Side) -> Side {
    match side {
        Side::Buy => Side::Sell,
        Side::Sell => Side::Buy,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use uniswap_v3_math::sqrt_price_math::{_get_amount_0_delta, _get_amount_1_delta};
    use uniswap_v3_math::tick_math::{MAX_SQRT_RATIO, MIN_SQRT_RATIO};

    use super::*;

    /// Of every magnitude, and often with low bits of zero, which leave nothing to round.
    fn price() -> impl Strategy<Value = U256> {
        (any::<u64>(), 0..100usize)
            .prop_map(|(bits, shift)| (U256::from(bits) << shift).clamp(MIN_SQRT_RATIO, MAX_SQRT_RATIO))
    }

    proptest! {
        #[test]
        fn amounts_between_prices_are_the_librarys(a in price(), b in price(), bits: u64, shift in 0..=64, up: bool) {
            let liquidity = u128::from(bits) << shift;
            let ours = [Side::Buy, Side::Sell].map(|side| input_between(side, liquidity, a, b, up));
            let theirs = [_get_amount_0_delta, _get_amount_1_delta].map(|delta| delta(a, b, liquidity, up).unwrap());
            prop_assert_eq!(ours, theirs);
        }
    }
}
