//! One token's last hour of prices, in candles of five minutes on the clock.

use std::collections::VecDeque;

use prelaunch_core::{Span, Time};
use serde::{Deserialize, Serialize};

const LENGTH: Span = Span::minutes(5);
const KEPT: u32 = 12;

/// Prices are the pool's, in ETH. A candle opens at the price at which the one before it closed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candle {
    pub start: Time,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume_eth: f64,
}

/// The latest periods that had a swap, or the launch. It is never empty.
#[derive(Clone, Debug)]
pub(crate) struct Candles(VecDeque<Candle>);

impl Candle {
    fn flat(within: Time, price: f64) -> Self {
        let start = Time(within.0 - within.0 % LENGTH.0);
        Self { start, open: price, high: price, low: price, close: price, volume_eth: 0.0 }
    }
}

impl Candles {
    pub fn new(launch: Time, price: f64) -> Self {
        Self([Candle::flat(launch, price)].into())
    }

    #[inline]
    pub fn swap(&mut self, time: Time, price: f64, eth: f64) {
        let last = self.0[self.0.len() - 1];
        if time >= last.start + LENGTH {
            if self.0.len() > KEPT as usize {
                self.0.pop_front();
            }
            self.0.push_back(Candle::flat(time, last.close));
        }
        let open = self.0.back_mut().expect("it is never empty");
        (open.high, open.low, open.close) = (open.high.max(price), open.low.min(price), price);
        open.volume_eth += eth;
    }

    /// Oldest first, and none from before the launch. The last holds `now`, and is still open.
    pub fn until(&self, now: Time) -> Vec<Candle> {
        let last = now.0 / LENGTH.0;
        let candle = |period: u32| {
            let start = Time(period * LENGTH.0);
            let latest = self.0.iter().rev().find(|candle| candle.start <= start)?;
            Some(if latest.start == start { *latest } else { Candle::flat(start, latest.close) })
        };
        (last.saturating_sub(KEPT - 1)..=last).filter_map(candle).collect()
    }
}
