//! A pool's positions, and the prices at which a swap through them pauses or ends.
//!
//! Prices are square roots of tokens per ETH, times 2^96. So a buy lowers the price.

use std::sync::OnceLock;

use alloy_primitives::{U256, uint};
use prelaunch_core::{Side, SqrtPrice};
use serde::{Deserialize, Serialize};
use uniswap_v3_math::tick_math::{MAX_TICK, get_sqrt_ratio_at_tick};

/// The most that Uniswap allows. The full range then lies in two words of the tick bitmap, which keeps swaps cheap.
pub(crate) const WIDEST_SPACING: i32 = 32_767;
/// The price limits of our contracts' swaps: just inside the last ticks of that spacing.
const LOWEST: U256 = uint!(4882342485_U256);
const HIGHEST: U256 = uint!(1285674193525225960931428818329612294805955579965_U256);
const TICKS_IN_A_WORD: i32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub lower: i32,
    pub upper: i32,
    #[serde(with = "crate::decimal")]
    pub liquidity: u128,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub spacing: i32,
    pub positions: Vec<Position>,
    #[serde(skip)]
    ends: OnceLock<Vec<[U256; 2]>>,
    /// By side, from the lowest price.
    #[serde(skip)]
    stops: OnceLock<[Vec<Stop>; 2]>,
}

/// Where a step of a swap ends at the latest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub price: U256,
    pub tick: i32,
    /// On the way there.
    pub liquidity: u128,
}

pub fn price_at_tick(tick: i32) -> U256 {
    get_sqrt_ratio_at_tick(tick).expect("ticks are kept within Uniswap's limits")
}

pub(crate) fn last_tick(spacing: i32) -> i32 {
    MAX_TICK / spacing * spacing
}

impl Position {
    /// Its lowest and its highest price in ETH for a token, and the root of the product of its virtual reserves.
    pub fn in_whole_units(&self) -> ([f64; 2], f64) {
        let prices = [self.upper, self.lower].map(|tick| SqrtPrice(price_at_tick(tick)).eth_per_token());
        (prices, self.liquidity as f64 / 1e18)
    }

    /// Whether it is in play for a swap on its way to `tick`.
    pub(crate) fn serves(&self, side: Side, tick: i32) -> bool {
        match side {
            Side::Buy => self.lower <= tick && tick < self.upper,
            Side::Sell => self.lower < tick && tick <= self.upper,
        }
    }
}

impl Curve {
    pub fn new(spacing: i32, positions: Vec<Position>) -> Self {
        Self { spacing, positions, ends: OnceLock::new(), stops: OnceLock::new() }
    }

    #[inline]
    pub fn is_full_range(&self) -> bool {
        matches!(self.positions[..], [only] if only.upper + self.spacing > MAX_TICK && only.lower == -only.upper)
    }

    /// By position: its lower price and its upper.
    #[inline]
    pub fn ends(&self) -> &[[U256; 2]] {
        self.ends
            .get_or_init(|| self.positions.iter().map(|it| [it.lower, it.upper].map(price_at_tick)).collect())
    }

    /// `None` where no liquidity lies ahead.
    #[inline]
    pub fn next_stop(&self, side: Side, price: U256) -> Option<&Stop> {
        let stops =
            &self.stops.get_or_init(|| [Side::Buy, Side::Sell].map(|side| self.stops(side)))[side as usize];
        match side {
            Side::Buy => stops[..stops.partition_point(|stop| stop.price < price)].last(),
            Side::Sell => stops.get(stops.partition_point(|stop| stop.price <= price)),
        }
    }

    /// The ends of the positions, in rising order.
    pub fn edges(&self) -> Vec<i32> {
        let mut ticks = Vec::from_iter(self.positions.iter().flat_map(|it| [it.lower, it.upper]));
        ticks.sort_unstable();
        ticks.dedup();
        ticks
    }

    pub fn liquidity_towards(&self, side: Side, tick: i32) -> u128 {
        self.positions.iter().filter(|it| it.serves(side, tick)).map(|it| it.liquidity).sum()
    }

    /// A swap also rounds afresh at the last tick of each word of the bitmap, in its own direction.
    fn stops(&self, side: Side) -> Vec<Stop> {
        let (mut ticks, word) = (self.edges(), TICKS_IN_A_WORD * self.spacing);
        let (first, last) = (ticks[0], ticks[ticks.len() - 1]);
        let back = if side == Side::Buy { 0 } else { self.spacing };
        let word_ends = (first.div_euclid(word)..=last.div_euclid(word) + 1).map(|at| at * word - back);
        ticks.extend(word_ends.filter(|tick| (first..last).contains(tick)));
        ticks.sort_unstable();
        let stop = |tick| Stop {
            price: price_at_tick(tick).clamp(LOWEST, HIGHEST),
            tick,
            liquidity: self.liquidity_towards(side, tick),
        };
        ticks.into_iter().map(stop).collect()
    }
}

impl PartialEq for Curve {
    fn eq(&self, other: &Self) -> bool {
        self.spacing == other.spacing && self.positions == other.positions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_just_inside_the_last_ticks() {
        let last = last_tick(WIDEST_SPACING);
        assert_eq!([-last, last].map(price_at_tick), [LOWEST - U256::ONE, HIGHEST + U256::ONE]);
    }
}
