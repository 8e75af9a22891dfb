//! A Uniswap pool and its fees, in integers so wide that nothing can overflow.
//!
//! Every settled swap holds this against the PoolManager, so it can be trusted with what no transaction shows:
//! quotes, and the values of positions.

use std::rc::Rc;

use alloy_primitives::{U512, uint};
use prelaunch_core::{Fill, Side, SqrtPrice, Tokens, Wei};

use crate::fees::Fees;
use crate::opening::{Opening, root_at};

pub const BILLION: u128 = 1_000_000_000;

// Square roots of tokens per ETH, times 2^96: the limits that our contracts give each swap.
const BOTTOM: U512 = uint!(4882342485_U512);
const TOP: U512 = uint!(1285674193525225960931428818329612294805955579965_U512);

#[derive(Clone)]
pub struct Pool {
    root: U512,
    fees: Fees,
    /// Each with its lowest root, its highest and its liquidity.
    positions: Rc<[(U512, U512, U512)]>,
    /// By side, in the order in which a swap meets them: where the PoolManager rounds afresh.
    pauses: Rc<[Vec<U512>; 2]>,
}

/// `amount * numerator / denominator`, rounded down.
pub fn part(amount: u128, numerator: u128, denominator: u128) -> u128 {
    match amount.checked_mul(numerator) {
        Some(product) => product / denominator,
        None => (wide(amount) * wide(numerator) / wide(denominator)).saturating_to(),
    }
}

fn wide(number: u128) -> U512 {
    U512::from(number)
}

impl Pool {
    /// Without fees.
    pub fn open(Opening { root, spacing, positions }: Opening) -> Self {
        let ends = Vec::from_iter(positions.iter().flat_map(|&(lower, upper, _)| [lower, upper]));
        let (first, last) =
            (ends.iter().min().map_or(0, |it| it / spacing), ends.iter().max().map_or(0, |it| it / spacing));
        // Those are the ends of positions, and the last bit of each word of its tick bitmap.
        let pauses = |last_bit| {
            let word_ends =
                (first..last).filter(move |slot| slot.rem_euclid(256) == last_bit).map(|slot| slot * spacing);
            let mut roots =
                Vec::from_iter(word_ends.chain(ends.clone()).map(|tick| root_at(tick).clamp(BOTTOM, TOP)));
            roots.sort();
            roots.dedup();
            roots
        };
        let pauses = Rc::new([pauses(0).into_iter().rev().collect(), pauses(255)]);
        let positions =
            positions.iter().map(|&(lower, upper, liquidity)| (root_at(lower), root_at(upper), liquidity));
        Self { root, fees: Fees::default(), positions: positions.collect(), pauses }
    }

    pub fn charging(&self, fees: Fees) -> Self {
        Self { fees, ..self.clone() }
    }

    pub fn move_to(&mut self, price: SqrtPrice) {
        self.root = U512::from(price.0);
    }

    /// ETH for one token.
    pub fn price(&self) -> f64 {
        let ratio = (1u128 << 96) as f64 / f64::from(self.root);
        ratio * ratio
    }

    /// Exactly in proportion to tokens for one ETH.
    pub fn cheapness(&self) -> U512 {
        self.root * self.root
    }

    /// What the pool holds of the currency that this side pays in.
    pub fn reserve(&self, side: Side) -> u128 {
        let held = |&(low, high, liquidity): &(U512, U512, U512)| match side {
            Side::Buy => between(side, liquidity, self.root.clamp(low, high), high, false),
            Side::Sell => between(side, liquidity, low, self.root.clamp(low, high), false),
        };
        self.positions.iter().map(held).sum::<U512>().saturating_to()
    }

    /// The largest input that its positions can take.
    pub fn capacity(&self, side: Side) -> u128 {
        let needs = self
            .stretches(side)
            .map(|(from, to, liquidity)| self.with_pool_fee(between(side, liquidity, from, to, true)));
        let pool_input = needs.sum::<U512>().saturating_to();
        if side == Side::Buy { part(pool_input, BILLION, BILLION - self.fees.hook) } else { pool_input }
    }

    /// The largest input that fetches all but `impact` of what it would at the first price on offer, fees aside.
    pub fn largest_within(&self, side: Side, impact: u128, is_full_range: bool) -> u128 {
        let net = if is_full_range {
            part(self.reserve(side), impact, BILLION - impact)
        } else {
            self.search(side, impact)
        };
        let pool_input = part(net, BILLION, BILLION - self.fees.pool);
        // The hook charges a sale only once it has left the pool.
        if side == Side::Buy { part(pool_input, BILLION, BILLION - self.fees.hook) } else { pool_input }
    }

    fn search(&self, side: Side, impact: u128) -> u128 {
        let scale = |root: U512| {
            (f64::from(root) / (1u128 << 96) as f64).powi(if side == Side::Buy { -1 } else { 1 })
        };
        let stretches =
            self.stretches(side).map(|(from, to, liquidity)| (scale(from), scale(to), f64::from(liquidity)));
        // What rounding leaves at the end of a range is no offer.
        let stretches = Vec::from_iter(
            stretches.filter(|&(from, to, liquidity)| liquidity > 0.0 && to - from > 1e-12 * from),
        );
        let Some(&(first, ..)) = stretches.first() else { return u128::MAX };
        let is_within = |input: f64| {
            let (mut left, mut out) = (input, 0.0);
            for &(from, to, liquidity) in &stretches {
                let spent = left.min(liquidity * (to - from));
                (left, out) = (left - spent, out + spent / from / (from + spent / liquidity));
            }
            out * first * first >= input * (1.0 - impact as f64 / 1e9)
        };
        let (mut low, mut high) =
            (0.0, stretches.iter().map(|(from, to, liquidity)| liquidity * (to - from)).sum());
        if is_within(high) {
            return u128::MAX;
        }
        for _ in 0..200 {
            let middle = f64::midpoint(low, high);
            (low, high) = if is_within(middle) { (middle, high) } else { (low, middle) };
        }
        low as u128
    }

    /// What a sale would fetch, of which the pool takes what it can.
    pub fn sale_value(&self, tokens: u128) -> u128 {
        match self.fetches(Side::Sell, tokens) {
            0 => self.fetches(Side::Sell, tokens.min(self.capacity(Side::Sell))),
            eth => eth,
        }
    }

    /// Zero where the swap is impossible.
    pub fn fetches(&self, side: Side, amount: u128) -> u128 {
        self.swap(side, amount).map_or(0, |fill| if side == Side::Buy { fill.tokens.0 } else { fill.eth.0 })
    }

    /// `None` if it would run off the end of the positions.
    pub fn swap(&self, side: Side, amount: u128) -> Option<Fill> {
        let (eth, tokens, hook_fee, pool_fee, root);
        if side == Side::Buy {
            (eth, hook_fee) = (amount, part(amount, self.fees.hook, BILLION));
            (tokens, root) = self.exchange(side, eth - hook_fee)?;
            pool_fee = eth - hook_fee - part(eth - hook_fee, BILLION - self.fees.pool, BILLION);
        } else {
            let gross;
            (gross, root) = self.exchange(side, amount)?;
            hook_fee = part(gross, self.fees.hook, BILLION);
            (eth, tokens) = (gross - hook_fee, amount);
            pool_fee = part(gross, self.fees.pool, BILLION - self.fees.pool);
        }
        Some(Fill {
            eth: Wei(eth),
            tokens: Tokens(tokens),
            hook_fee: Wei(hook_fee),
            pool_fee: Wei(pool_fee),
            price_after: SqrtPrice(root.to()),
        })
    }

    /// The pool's own part of a swap: what comes out, and where the price ends.
    fn exchange(&self, side: Side, amount: u128) -> Option<(u128, U512)> {
        let (mut left, mut out) = (amount, U512::ZERO);
        for (root, stop, liquidity) in self.stretches(side) {
            let (net, needed) = (
                wide(part(left, BILLION - self.fees.pool, BILLION)),
                between(side, liquidity, root, stop, true),
            );
            let scaled = liquidity << 96;
            let (next, spent) = match side {
                _ if net >= needed => (stop, self.with_pool_fee(needed).to()),
                Side::Buy => (U512::div_ceil(scaled * root, scaled + net * root), left),
                Side::Sell => (root + (net << 96) / liquidity, left),
            };
            out +=
                between(if side == Side::Buy { Side::Sell } else { Side::Buy }, liquidity, root, next, false);
            left -= spent;
            if left == 0 {
                return Some((out.saturating_to(), next));
            }
        }
        None
    }

    /// From the price on, between each pause and the next, with the liquidity there.
    fn stretches(&self, side: Side) -> impl Iterator<Item = (U512, U512, U512)> {
        let is_ahead =
            move |stop: &&U512| if side == Side::Buy { **stop < self.root } else { **stop > self.root };
        self.pauses[side as usize].iter().filter(is_ahead).scan(self.root, |root, &stop| {
            let from = std::mem::replace(root, stop);
            let covering = self
                .positions
                .iter()
                .filter(|&&(low, high, _)| low <= from.min(stop) && from.max(stop) <= high);
            Some((from, stop, covering.map(|(.., liquidity)| liquidity).sum()))
        })
    }

    fn with_pool_fee(&self, net: U512) -> U512 {
        (net * wide(BILLION)).div_ceil(wide(BILLION - self.fees.pool))
    }
}

/// How much of what `side` pays in lies between two prices.
fn between(side: Side, liquidity: U512, one: U512, other: U512, round_up: bool) -> U512 {
    let spread = liquidity * one.abs_diff(other);
    let (dividend, divisor) =
        if side == Side::Buy { (spread << 96, one * other) } else { (spread, U512::ONE << 96) };
    if round_up { U512::div_ceil(dividend, divisor) } else { dividend / divisor }
}
