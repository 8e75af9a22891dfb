//! A full-range Uniswap pool and its fees, in integers so wide that nothing can overflow.
//!
//! Every settled swap holds this against the PoolManager, so it can be trusted with what no transaction shows:
//! quotes, and the values of positions.

use alloy_primitives::{U512, uint};
use prelaunch_core::{Fill, Share, Side, SqrtPrice, Tokens, Wei};
use prelaunch_scenario::Token;

pub const BILLION: u128 = 1_000_000_000;
/// Of a swap's input, in billionths. Uniswap can only count it in millionths.
const MOST_POOL_FEE: u128 = 3_000_000;

// Square roots of tokens per ETH, times 2^96: the ends of the position.
const BOTTOM: U512 = uint!(4882342484_U512);
const TOP: U512 = uint!(1285674193525225960931428818329612294805955579966_U512);
// Where the PoolManager moves on to the next word of its tick bitmap, and rounds afresh.
const PAUSE_GOING_DOWN: U512 = uint!(79228162514264337593543950336_U512);
const PAUSE_GOING_UP: U512 = uint!(15395322583717487898428864012_U512);

#[derive(Clone, Copy)]
pub struct Pool {
    root: U512,
    liquidity: U512,
    /// Both in billionths.
    pool_fee: u128,
    hook_fee: u128,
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
    pub fn open(token: &Token, fee: Share) -> Self {
        let (eth, tokens, fee) = (wide(token.pool_eth.0), wide(token.pool_tokens.0), u128::from(fee.0));
        let root = U512::root((tokens << 192) / eth, 2);
        let liquidity = U512::min(eth * root * TOP / ((TOP - root) << 96), (tokens << 96) / (root - BOTTOM));
        let pool_fee = (fee - fee % 1000).min(MOST_POOL_FEE);
        let hook_fee = part(fee - pool_fee, 2 * BILLION, BILLION - pool_fee).div_ceil(2);
        Self { root, liquidity, pool_fee, hook_fee }
    }

    pub fn without_fees(self) -> Self {
        Self { pool_fee: 0, hook_fee: 0, ..self }
    }

    pub fn move_to(&mut self, price: SqrtPrice) {
        self.root = U512::from(price.0);
    }

    /// In billionths.
    pub fn pool_fee(&self) -> u128 {
        self.pool_fee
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
        match side {
            Side::Buy => self.eth_between(self.root, TOP, false),
            Side::Sell => self.tokens_between(BOTTOM, self.root, false),
        }
        .saturating_to()
    }

    /// Zero where the swap is impossible.
    pub fn fetches(&self, side: Side, amount: u128) -> u128 {
        self.swap(side, amount).map_or(0, |fill| if side == Side::Buy { fill.tokens.0 } else { fill.eth.0 })
    }

    /// `None` if it would run off the end of the position.
    pub fn swap(&self, side: Side, amount: u128) -> Option<Fill> {
        let (eth, tokens, hook_fee, pool_fee, root);
        if side == Side::Buy {
            (eth, hook_fee) = (amount, part(amount, self.hook_fee, BILLION));
            (tokens, root) = self.exchange(side, eth - hook_fee)?;
            pool_fee = eth - hook_fee - part(eth - hook_fee, BILLION - self.pool_fee, BILLION);
        } else {
            let gross;
            (gross, root) = self.exchange(side, amount)?;
            hook_fee = part(gross, self.hook_fee, BILLION);
            (eth, tokens) = (gross - hook_fee, amount);
            pool_fee = part(gross, self.pool_fee, BILLION - self.pool_fee);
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
        let stops = match side {
            Side::Buy => [PAUSE_GOING_DOWN, BOTTOM + U512::ONE],
            Side::Sell => [PAUSE_GOING_UP, TOP - U512::ONE],
        };
        let ahead = |stop: &U512| if side == Side::Buy { *stop < self.root } else { *stop > self.root };
        let (mut left, mut out, mut root) = (amount, U512::ZERO, self.root);
        for stop in stops.into_iter().filter(ahead) {
            let net = wide(part(left, BILLION - self.pool_fee, BILLION));
            let scaled = self.liquidity << 96;
            let (needed, reached) = match side {
                Side::Buy => {
                    (self.eth_between(stop, root, true), U512::div_ceil(scaled * root, scaled + net * root))
                }
                Side::Sell => (self.tokens_between(root, stop, true), root + (net << 96) / self.liquidity),
            };
            let (next, spent) = if net < needed {
                (reached, left)
            } else {
                (stop, (needed * wide(BILLION)).div_ceil(wide(BILLION - self.pool_fee)).to())
            };
            out += match side {
                Side::Buy => self.tokens_between(next, root, false),
                Side::Sell => self.eth_between(root, next, false),
            };
            (left, root) = (left - spent, next);
            if left == 0 {
                return Some((out.saturating_to(), root));
            }
        }
        None
    }

    fn eth_between(&self, low: U512, high: U512, round_up: bool) -> U512 {
        divide((self.liquidity * (high - low)) << 96, low * high, round_up)
    }

    fn tokens_between(&self, low: U512, high: U512, round_up: bool) -> U512 {
        divide(self.liquidity * (high - low), U512::ONE << 96, round_up)
    }
}

fn divide(dividend: U512, divisor: U512, round_up: bool) -> U512 {
    if round_up { dividend.div_ceil(divisor) } else { dividend / divisor }
}
