//! One pool: opening it, quoting swaps, and pulling its liquidity.

use std::ops::{AddAssign, RangeInclusive};

use alloy_primitives::aliases::{U320, U384};
use alloy_primitives::{U256, U512};
use prelaunch_core::{Fill, Share, Side, SqrtPrice, Tokens, Wei};
use uniswap_v3_math::sqrt_price_math::get_next_sqrt_price_from_input;

use crate::Fees;
use crate::range::{HIGHEST, LOWEST, next_stop};

/// The PoolManager keeps amounts as signed 128-bit numbers.
const MAX_AMOUNT: u128 = i128::MAX as u128;
const IN_RANGE: &str = "prices within the range cannot overflow";

/// A pool with one position over the full range. ETH is its first currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    price: U256,
    liquidity: u128,
    fees: Fees,
}

/// Pool fees earned per unit of liquidity, times 2^128. They lie beside the position and never deepen it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FeeGrowth {
    eth: U256,
    tokens: U256,
}

impl Pool {
    /// From a millionth of an ETH to a billion.
    pub const OPENING_ETH: RangeInclusive<Wei> = Wei(1_000_000_000_000)..=Wei::whole(1_000_000_000);
    pub const OPENING_TOKENS: RangeInclusive<Tokens> =
        Tokens::whole(1)..=Tokens::whole(1_000_000_000_000_000);

    /// Opens at the ratio of the two amounts, with the most liquidity that they can pay for.
    ///
    /// # Panics
    /// If an amount is outside [`Self::OPENING_ETH`] or [`Self::OPENING_TOKENS`].
    pub fn open(eth: Wei, tokens: Tokens, fees: Fees) -> Self {
        assert!(
            Self::OPENING_ETH.contains(&eth) && Self::OPENING_TOKENS.contains(&tokens),
            "no pool can open with {eth} ETH and {tokens} tokens"
        );
        let (eth, tokens) = (U512::from(eth.0), U512::from(tokens.0));
        let (lowest, highest) = (U512::from(LOWEST), U512::from(HIGHEST));
        let price = U512::root((tokens << 192) / eth, 2);
        let by_eth: U512 = (eth * price * highest / (highest - price)) >> 96;
        let by_tokens = (tokens << 96) / (price - lowest);
        Self { price: price.to(), liquidity: by_eth.min(by_tokens).to(), fees }
    }

    #[inline]
    pub fn price(&self) -> SqrtPrice {
        SqrtPrice(self.price)
    }

    pub fn liquidity(&self) -> u128 {
        self.liquidity
    }

    /// Follows a swap, given its [`Fill::price_after`].
    #[inline]
    pub fn move_to(&mut self, price: SqrtPrice) {
        self.price = price.0;
    }

    /// The pool as a swap that ended at this price would leave it.
    pub fn at(&self, price: SqrtPrice) -> Self {
        Self { price: price.0, ..*self }
    }

    /// Spending exactly `amount_in`. `None` if that would fetch nothing, or run off the end of the range.
    pub fn quote(&self, side: Side, amount_in: u128) -> Option<Fill> {
        self.quote_with_growth(side, amount_in).map(|(fill, _)| fill)
    }

    /// A [`Self::quote`], and what the swap would add to the position's fees.
    pub fn quote_with_growth(&self, side: Side, amount_in: u128) -> Option<(Fill, FeeGrowth)> {
        if amount_in > MAX_AMOUNT {
            return None;
        }
        let (fill, growth) = match side {
            Side::Buy => {
                let hook_fee = self.fees.hook().of(amount_in);
                let (out, price, eth) = self.walk(side, amount_in - hook_fee)?;
                let fill = self.fees.fill(side, Wei(amount_in), Tokens(out), Wei(hook_fee), price);
                (fill, FeeGrowth { eth, tokens: U256::ZERO })
            }
            Side::Sell => {
                let (out, price, tokens) = self.walk(side, amount_in)?;
                let hook_fee = self.fees.hook().of(out);
                let fill = self.fees.fill(side, Wei(out - hook_fee), Tokens(amount_in), Wei(hook_fee), price);
                (fill, FeeGrowth { eth: U256::ZERO, tokens })
            }
        };
        (fill.amount_out(side) > 0).then_some((fill, growth))
    }

    /// The ETH that selling `tokens` would fetch after fees, exactly as [`Self::quote`] has it, but faster.
    pub fn sale_value(&self, tokens: Tokens) -> Wei {
        let liquidity = U256::from(self.liquidity);
        let rise = (U256::from(self.fees.less_pool_fee(tokens.0)) << 96) / liquidity;
        let after: U256 = self.price + rise;
        if after >= next_stop(Side::Sell, self.price) || tokens.0 > MAX_AMOUNT {
            return self.quote(Side::Sell, tokens.0).map_or(Wei::ZERO, |fill| fill.eth);
        }
        // Uniswap divides by each price in turn. Rounding down twice is the same as once, by their product.
        let out: U320 = (U320::from(rise * liquidity) << 96) / (U320::from(after) * U320::from(self.price));
        let out: u128 = out.to();
        Wei(out - self.fees.hook().of(out))
    }

    /// The ETH that `tokens` would take out of the pool if there were no fees.
    pub fn value_before_fees(&self, tokens: Tokens) -> Wei {
        Self { fees: Fees::split(Share::ZERO), ..*self }.sale_value(tokens)
    }

    /// The largest input whose price impact, `x / (reserve + x)` for the input `x` net of fees, is within `impact`.
    pub fn largest_input(&self, side: Side, impact: Share) -> u128 {
        if impact >= Share::ALL {
            return u128::MAX;
        }
        let reserve = self.input_between(side, self.price, far_end(side), false);
        let net = reserve * U256::from(impact.0) / U256::from(impact.rest().0);
        self.fees.largest_gross(side, net.saturating_to()).unwrap_or(u128::MAX)
    }

    /// What the position holds at this price, without the fees that it has earned.
    pub fn reserves(&self) -> (Wei, Tokens) {
        self.position(false)
    }

    /// What adding the position at this price costs.
    pub fn cost(&self) -> (Wei, Tokens) {
        self.position(true)
    }

    /// What pulling the position fetches, given all the growth since it opened.
    pub fn proceeds(&self, growth: FeeGrowth) -> (Wei, Tokens) {
        let earned = |growth: U256| (U512::from(growth) * U512::from(self.liquidity)).wrapping_shr(128).to();
        let (eth, tokens) = self.reserves();
        (eth + Wei(earned(growth.eth)), tokens + Tokens(earned(growth.tokens)))
    }

    fn position(&self, round_up: bool) -> (Wei, Tokens) {
        let held = |side| self.input_between(side, self.price, far_end(side), round_up).to();
        (Wei(held(Side::Buy)), Tokens(held(Side::Sell)))
    }

    /// Spends `input` in the pool alone. Gives the output, the last price and the input currency's fee growth.
    fn walk(&self, side: Side, mut input: u128) -> Option<(u128, SqrtPrice, U256)> {
        let (mut out, mut price, mut growth) = (U256::ZERO, self.price, U256::ZERO);
        while input > 0 {
            let stop = next_stop(side, price);
            if stop == price {
                return None;
            }
            let (after, spent, fee) = self.step(side, price, stop, input);
            out += self.input_between(opposite(side), price, after, false);
            growth += (U256::from(fee) << 128) / U256::from(self.liquidity);
            input -= spent + fee;
            price = after;
        }
        Some((out.to(), SqrtPrice(price), growth))
    }

    /// The next price, the input spent on reaching it, and the fee.
    ///
    /// This is not the library's V3 step, which counts as fee any input too small to move the price.
    fn step(&self, side: Side, price: U256, stop: U256, input: u128) -> (U256, u128, u128) {
        let net = self.fees.less_pool_fee(input);
        let to_stop = self.input_between(side, price, stop, true);
        if U256::from(net) >= to_stop {
            return (stop, to_stop.to(), self.fees.pool_fee_up(to_stop.to()));
        }
        let after = get_next_sqrt_price_from_input(price, self.liquidity, U256::from(net), side == Side::Buy);
        (after.expect(IN_RANGE), net, input - net)
    }

    /// How much of the currency that `side` pays in lies between two prices.
    ///
    /// One wide division gives what the library's two narrow ones do, several times faster.
    fn input_between(&self, side: Side, a: U256, b: U256, round_up: bool) -> U256 {
        let spread = U384::from(self.liquidity) * U384::from(a.abs_diff(b));
        let (amount, has_rest) = match side {
            Side::Buy => {
                let (amount, rest) = spread.wrapping_shl(96).div_rem(U384::from(a) * U384::from(b));
                (amount, !rest.is_zero())
            }
            Side::Sell => (spread.wrapping_shr(96), spread.trailing_zeros() < 96),
        };
        amount.to::<U256>() + U256::from(round_up && has_rest)
    }
}

impl AddAssign for FeeGrowth {
    fn add_assign(&mut self, other: Self) {
        self.eth += other.eth;
        self.tokens += other.tokens;
    }
}

/// The price at which the position would hold none of the currency that `side` pays in.
fn far_end(side: Side) -> U256 {
    match side {
        Side::Buy => HIGHEST,
        Side::Sell => LOWEST,
    }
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

    use super::*;

    /// Of every magnitude, and often with low bits of zero, which leave nothing to round.
    fn price() -> impl Strategy<Value = U256> {
        (any::<u64>(), 0..100usize)
            .prop_map(|(bits, shift)| (U256::from(bits) << shift).clamp(LOWEST, HIGHEST))
    }

    proptest! {
        #[test]
        fn amounts_between_prices_are_the_librarys(a in price(), b in price(), bits: u64, shift in 0..=64, up: bool) {
            let liquidity = u128::from(bits) << shift;
            let pool = Pool { price: a, liquidity, fees: Fees::split(Share::ZERO) };
            let ours = [Side::Buy, Side::Sell].map(|side| pool.input_between(side, a, b, up));
            let theirs = [_get_amount_0_delta, _get_amount_1_delta].map(|delta| delta(a, b, liquidity, up).unwrap());
            prop_assert_eq!(ours, theirs);
        }
    }
}
