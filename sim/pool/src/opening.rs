//! From the amounts and ranges that a scenario gives to a pool's first price and its positions.

use std::ops::RangeInclusive;

use alloy_primitives::{U256, U512};
use prelaunch_core::{Share, Tokens, Wei};
use uniswap_v3_math::tick_math::{MAX_TICK, get_tick_at_sqrt_ratio};

use crate::curve::{Curve, WIDEST_SPACING, last_tick};
use crate::{Fees, Pool, Position, price_at_tick};

/// Of the price, from one tick to the next.
const TICK: f64 = 1.0001;

/// Liquidity between two multiples of the opening price. It takes as much of its share of the pool's ETH and tokens as it can use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub from: f64,
    pub to: f64,
    pub share: Share,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    /// None stands for the full range.
    pub ranges: &'a [Range],
    pub spacing: i32,
    /// The opening price is rounded to a usable tick.
    pub on_tick: bool,
    /// On the chain the token is the first currency, so it rounds there in ways that we do not follow.
    pub mirrored: bool,
}

impl Layout<'_> {
    pub const FULL: Self = Self { ranges: &[], spacing: WIDEST_SPACING, on_tick: false, mirrored: false };

    /// The factor between neighbouring usable prices.
    pub fn step(spacing: i32) -> f64 {
        libm::pow(TICK, spacing.into())
    }
}

impl Pool {
    /// From a millionth of an ETH to a billion.
    pub const OPENING_ETH: RangeInclusive<Wei> = Wei(1_000_000_000_000)..=Wei::whole(1_000_000_000);
    pub const OPENING_TOKENS: RangeInclusive<Tokens> =
        Tokens::whole(1)..=Tokens::whole(1_000_000_000_000_000);

    /// Over the full range.
    ///
    /// # Panics
    /// If an amount is outside [`Self::OPENING_ETH`] or [`Self::OPENING_TOKENS`].
    pub fn open(eth: Wei, tokens: Tokens, fees: Fees) -> Self {
        Self::lay_out(eth, tokens, fees, Layout::FULL).unwrap_or_else(|fault| panic!("a pool {fault}"))
    }

    /// Opens at the ratio of the two amounts. The error finishes a sentence about the token.
    pub fn lay_out(eth: Wei, tokens: Tokens, fees: Fees, layout: Layout) -> Result<Self, String> {
        let (least, most) = Self::OPENING_ETH.into_inner();
        if !(least..=most).contains(&eth) {
            return Err(format!("needs from {least} to {most} ETH in its pool"));
        }
        let (least, most) = Self::OPENING_TOKENS.into_inner();
        if !(least..=most).contains(&tokens) {
            return Err(format!("needs from {least} to {most} tokens in its pool"));
        }
        let Layout { ranges, spacing, on_tick, mirrored } = layout;
        let exact: U256 = U512::root((U512::from(tokens.0) << 192) / U512::from(eth.0), 2).to();
        let tick = || (tick_of(exact) + spacing / 2).div_euclid(spacing) * spacing;
        let price = if on_tick { price_at_tick(tick()) } else { exact };
        let last = last_tick(spacing);
        let position = |[lower, upper]: [i32; 2], share: Share| {
            let [lower, upper] = [lower, upper].map(|tick| tick.clamp(-last, last));
            let whole =
                most_liquidity([lower, upper].map(price_at_tick), price, share.of(eth.0), share.of(tokens.0));
            Position { lower, upper, liquidity: if mirrored { whole - whole / 1_000_000_000 } else { whole } }
        };
        let positions = match ranges {
            [] => vec![position([-last, last], Share::ALL)],
            _ => ranges.iter().map(|range| position(range.ticks(tick(), spacing), range.share)).collect(),
        };
        let total = positions.iter().fold(0u128, |total, it| total.saturating_add(it.liquidity));
        if positions.iter().any(|it| it.liquidity == 0) {
            Err("has a range that would hold nothing".into())
        } else if total > u128::MAX / (2 * (MAX_TICK / spacing) as u128 + 2) {
            Err("has more liquidity in its ranges than Uniswap allows: widen them".into())
        } else {
            Ok(Self::new(price, Curve::new(spacing, positions), fees))
        }
    }

    /// The tick in which its price lies.
    pub fn tick(&self) -> i32 {
        tick_of(self.price().0)
    }
}

impl Range {
    /// It is at least one spacing wide, and never comes to need a currency that it did not before rounding.
    fn ticks(&self, opening: i32, spacing: i32) -> [i32; 2] {
        let steps = |multiple| (libm::log(multiple) / libm::log(TICK) / f64::from(spacing)).round() as i32;
        let (from, to) = match (steps(self.from), steps(self.to)) {
            (from, to) if from < to => (from, to),
            (both, _) if self.to > 1.0 => (both, both + 1),
            (both, _) => (both - 1, both),
        };
        [opening - to * spacing, opening - from * spacing]
    }
}

fn tick_of(price: U256) -> i32 {
    get_tick_at_sqrt_ratio(price).expect("a pool's price is within Uniswap's limits")
}

fn most_liquidity([lowest, highest]: [U256; 2], price: U256, eth: u128, tokens: u128) -> u128 {
    let [lowest, highest, price] = [lowest, highest, price.clamp(lowest, highest)].map(U512::from);
    let by_eth = (U512::from(eth) * price * highest).checked_div(highest - price).map(|wide| wide >> 96);
    let by_tokens = U512::from(tokens).wrapping_shl(96).checked_div(price - lowest);
    by_eth.into_iter().chain(by_tokens).min().map_or(0, |liquidity: U512| liquidity.saturating_to())
}
