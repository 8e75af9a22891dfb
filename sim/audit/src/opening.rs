//! A pool's first price and its positions, from the scenario.

use std::iter::successors;
use std::sync::LazyLock;

use alloy_primitives::{U256, U512};
use prelaunch_scenario::{Market, Token};

use crate::pool::{BILLION, part};

const MAX_TICK: i32 = 887_272;

/// Prices are square roots of tokens per ETH, times 2^96.
pub struct Opening {
    pub root: U512,
    pub spacing: i32,
    /// Each with its lower tick, its upper tick and its liquidity.
    pub positions: Vec<(i32, i32, U512)>,
}

/// The root of 1.0001 to this power, rounded as Uniswap does: it multiplies factors of 128 bits, one for each bit of the tick.
pub fn root_at(tick: i32) -> U512 {
    static FACTORS: LazyLock<Vec<U512>> = LazyLock::new(|| {
        let first = U512::root((U512::from(10_000) << 480) / U512::from(10_001), 2);
        let squares = successors(Some(first), |&factor| Some((factor * factor).wrapping_shr(240)));
        squares.take(20).map(|factor| (factor + U512::ONE.wrapping_shl(111)).wrapping_shr(112)).collect()
    });
    let factors = FACTORS.iter().enumerate().filter(|(bit, _)| tick.abs() >> bit & 1 == 1);
    let down = factors
        .fold(U512::ONE.wrapping_shl(128), |product, (_, &factor)| (product * factor).wrapping_shr(128));
    let root = if tick > 0 { U512::from(U256::MAX) / down } else { down };
    root.div_ceil(U512::ONE.wrapping_shl(32))
}

pub fn opening(token: &Token, market: &Market) -> Opening {
    let own_spacing = if token.ranges.is_empty() { 32_767 } else { 60 };
    let spacing = market.hook.as_ref().map_or(own_spacing, |hook| hook.tick_spacing);
    let exact = U512::root((U512::from(token.pool_tokens.0) << 192) / U512::from(token.pool_eth.0), 2);
    let near = (2.0 * libm::log(f64::from(exact) / (1u128 << 96) as f64) / libm::log(1.0001)) as i32;
    let below =
        (near - 2..=near + 2).rfind(|&tick| root_at(tick) <= exact).expect("it is off by less than two");
    let tick = (f64::from(below) / f64::from(spacing) + 0.5).floor() as i32 * spacing;
    let on_tick = !token.ranges.is_empty() || market.hook.as_ref().is_some_and(|hook| hook.opens_at_a_tick());
    let (root, last) = (if on_tick { root_at(tick) } else { exact }, MAX_TICK - MAX_TICK % spacing);

    let mut wanted = Vec::from_iter(token.ranges.iter().map(|range| {
        let [mut from, mut to] = [range.from, range.to].map(|times| {
            (libm::log(times) / libm::log(1.0001) / f64::from(spacing)).round() as i32 * spacing
        });
        if from == to {
            if range.to > 1.0 { to += spacing } else { from -= spacing }
        }
        ((tick - to).max(-last), (tick - from).min(last), u128::from(range.share.0))
    }));
    wanted.extend(wanted.is_empty().then_some((-last, last, BILLION)));
    let is_mirrored =
        token.sorts_first && market.hook.as_ref().is_some_and(|hook| hook.pair.name() == "weth");
    let position = |(lower, upper, share)| {
        let [eth, tokens] =
            [token.pool_eth.0, token.pool_tokens.0].map(|all| U512::from(part(all, share, BILLION)));
        let (bottom, top) = (root_at(lower), root_at(upper));
        let here = root.clamp(bottom, top);
        let by_eth = (eth * here * top).checked_div((top - here) << 96).unwrap_or(U512::MAX);
        let liquidity = by_eth.min(U512::checked_div(tokens << 96, here - bottom).unwrap_or(U512::MAX));
        (lower, upper, if is_mirrored { liquidity - liquidity / U512::from(BILLION) } else { liquidity })
    };
    Opening { root, spacing, positions: wanted.into_iter().map(position).collect() }
}
