//! One side of a pool in floating point, for what needs no exact wei.

use prelaunch_core::{Side, SqrtPrice};

use crate::{Pool, price_at_tick};

const WHOLE: f64 = 1e18;
/// Of a reserve. Rounding leaves less than this at the end of a range, which must not count as the first price on offer.
const SLIVER: f64 = 1e-12;

/// Amounts are in whole ETH and tokens.
#[derive(Clone, Debug)]
pub struct Depth {
    /// In the order in which a swap meets them.
    bands: Vec<Band>,
    /// What fees leave of the input, and of the output.
    kept: [f64; 2],
}

/// A stretch of prices with even liquidity, which acts like a constant product of these reserves until it is full.
#[derive(Clone, Copy, Debug)]
struct Band {
    reserve_in: f64,
    reserve_out: f64,
    room: f64,
}

impl Pool {
    pub fn depth(&self, side: Side) -> Depth {
        // The root of the output's price in the input, which every swap raises.
        let root = |price: SqrtPrice| match side {
            Side::Buy => price.eth_per_token().sqrt(),
            Side::Sell => price.eth_per_token().sqrt().recip(),
        };
        let (mut from, mut bands) = (root(self.price()), Vec::new());
        for tick in self.ticks_ahead(side) {
            let to = root(SqrtPrice(price_at_tick(tick)));
            let liquidity = self.curve.liquidity_towards(side, tick) as f64 / WHOLE;
            let (reserve_in, reserve_out, room) =
                (liquidity * from, liquidity / from, liquidity * (to - from));
            bands.extend((room > SLIVER * reserve_in).then_some(Band { reserve_in, reserve_out, room }));
            from = to;
        }
        let fees = self.fees(side);
        let (by_pool, by_hook) = (1.0 - f64::from(fees.pool_pips()) / 1e6, fees.hook().rest().to_f64());
        Depth { bands, kept: if side == Side::Buy { [by_hook * by_pool, 1.0] } else { [by_pool, by_hook] } }
    }
}

impl Depth {
    /// After fees. What the pool cannot take fetches nothing.
    #[inline]
    pub fn fetches(&self, amount: f64) -> f64 {
        let (mut left, mut out) = (amount * self.kept[0], 0.0);
        for band in &self.bands {
            let spent = left.min(band.room);
            (left, out) = (left - spent, out + band.fetches(spent));
        }
        out * self.kept[1]
    }

    /// The largest input after fees that fetches all but `impact` of what it would at the first price on offer. It is
    /// in the smallest unit, and `None` if the liquidity ends first.
    pub(crate) fn largest_net(&self, impact: f64) -> Option<u128> {
        let first = self.bands.first()?;
        let least_rate = (1.0 - impact) * first.reserve_out / first.reserve_in;
        let (mut spent, mut spare) = (0.0, 0.0);
        for band in &self.bands {
            let spare_at_end = spare + band.fetches(band.room) - least_rate * band.room;
            if spare_at_end < 0.0 {
                // The root of `spare + fetches(x) = least_rate * x`, in whichever form does not cancel.
                let half = (band.reserve_in - (spare + band.reserve_out) / least_rate) / 2.0;
                let product = spare * band.reserve_in / least_rate;
                let root = (half * half + product).sqrt();
                let more = if half > 0.0 { product / (root + half) } else { root - half };
                return Some(((spent + more) * WHOLE) as u128);
            }
            (spent, spare) = (spent + band.room, spare_at_end);
        }
        None
    }
}

impl Band {
    #[inline]
    fn fetches(&self, net: f64) -> f64 {
        self.reserve_out * net / (self.reserve_in + net)
    }
}
