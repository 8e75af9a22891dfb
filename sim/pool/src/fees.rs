//! How one total fee is shared between the pool and the hook, and how a launch fee falls.

use prelaunch_core::{Share, Side, Span, Time, Wei};
use serde::{Deserialize, Serialize};

/// Uniswap counts fees in millionths, which it calls pips.
const ALL_PIPS: u128 = 1_000_000;
const BILLIONTHS_PER_PIP: u32 = 1_000;
const MAX_POOL_PIPS: u32 = 3_000;

/// The pool takes its fee from a swap's input. The hook takes its own from the ETH leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fees {
    total: Share,
    pool_pips: u32,
    hook: Share,
}

/// A total fee that starts high, and falls in a straight line to the usual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchFee {
    pub start: Share,
    pub decays_over: Span,
}

/// What our own hook charges for one token.
#[derive(Clone, Copy, Debug)]
pub struct FeeSchedule {
    pub usual: Fees,
    pub launch: Option<(Time, LaunchFee)>,
    pub block: Span,
}

impl FeeSchedule {
    /// In the block that holds what happens at `time`. Before the launch it is the usual fee.
    pub fn at(&self, time: Time) -> Fees {
        let Some((from, launch)) = self.launch.filter(|&(from, _)| from <= time) else { return self.usual };
        let left = (from + launch.decays_over).0.saturating_sub(time.in_block(self.block).0);
        if left == 0 {
            return self.usual;
        }
        let Fees { pool_pips, hook, .. } = self.usual;
        let extra = u64::from(Fees::beside(pool_pips, launch.start).hook.0 - hook.0);
        let hook = Share(hook.0 + (extra * u64::from(left) / u64::from(launch.decays_over.0)) as u32);
        Fees { total: Share(self.usual.less_pool_fee(hook.rest().0.into()) as u32).rest(), pool_pips, hook }
    }

    /// The next second after `time` in which [`Self::at`] may differ.
    pub fn changes_after(&self, time: Time) -> Time {
        match self.launch {
            Some((from, launch)) if time < from + launch.decays_over => from.max(time + Span(1)),
            _ => Time::NEVER,
        }
    }
}

impl Fees {
    pub const NONE: Self = Self { total: Share::ZERO, pool_pips: 0, hook: Share::ZERO };
    pub const MAX_AT_LAUNCH: Share = Share::percent(99);
    pub const MAX_TOTAL: Share = Share::percent(50);

    /// Gives the pool up to 0.3%, and the hook the rate that compounds with it to `total`.
    ///
    /// # Panics
    /// If `total` is above [`Self::MAX_TOTAL`].
    pub fn split(total: Share) -> Self {
        assert!(total <= Self::MAX_TOTAL, "a fee of {total} is above {}", Self::MAX_TOTAL);
        Self::beside((total.0 / BILLIONTHS_PER_PIP).min(MAX_POOL_PIPS), total)
    }

    /// With the hook's rate that compounds with the pool's to `total`. Each leaves at least a pip.
    pub fn beside(pool_pips: u32, total: Share) -> Self {
        let pool_pips = pool_pips.min(ALL_PIPS as u32 - 1);
        let pool = Share(pool_pips * BILLIONTHS_PER_PIP);
        let total = total.clamp(pool, Share(BILLIONTHS_PER_PIP).rest());
        let (missing, left) = (u64::from(total.0 - pool.0), u64::from(pool.rest().0));
        let hook = (missing * u64::from(Share::ALL.0) + left / 2) / left;
        Self { total, pool_pips, hook: Share(hook as u32) }
    }

    pub fn total(self) -> Share {
        self.total
    }

    pub fn pool_pips(self) -> u32 {
        self.pool_pips
    }

    pub fn hook(self) -> Share {
        self.hook
    }

    /// From the ETH that the pool itself took or gave. It never reports its own fee, so that follows from its rate.
    pub fn pool_fee(self, side: Side, eth: u128) -> Wei {
        Wei(if side == Side::Buy { eth - self.less_pool_fee(eth) } else { self.pool_fee_down(eth) })
    }

    /// The part of the pool's input that moves the price.
    #[inline]
    pub(crate) fn less_pool_fee(self, input: u128) -> u128 {
        Share(self.pool_pips * BILLIONTHS_PER_PIP).rest().of(input)
    }

    /// The fee that the pool charges on top of `net`.
    pub(crate) fn pool_fee_up(self, net: u128) -> u128 {
        let (pips, kept) = self.pool_odds();
        (net / kept).saturating_mul(pips).saturating_add((net % kept * pips).div_ceil(kept))
    }

    fn pool_fee_down(self, net: u128) -> u128 {
        let (pips, kept) = self.pool_odds();
        net / kept * pips + net % kept * pips / kept
    }

    fn pool_odds(self) -> (u128, u128) {
        (self.pool_pips.into(), ALL_PIPS - u128::from(self.pool_pips))
    }

    /// The largest input of which at most `net` is left after fees. `None` if that is beyond `u128`.
    pub(crate) fn largest_gross(self, side: Side, net: u128) -> Option<u128> {
        let first_too_large = net.checked_add(1)?;
        self.largest_before_hook(side, net.checked_add(self.pool_fee_up(first_too_large))?)
    }

    /// The largest input of which at most `pool_input` reaches the pool.
    pub(crate) fn largest_before_hook(self, side: Side, pool_input: u128) -> Option<u128> {
        if side == Side::Sell {
            return Some(pool_input);
        }
        // The hook's fee rounds down, so what it leaves rounds up.
        let (all, kept) = (u128::from(Share::ALL.0), u128::from(self.hook.rest().0));
        (pool_input / kept).checked_mul(all)?.checked_add(pool_input % kept * all / kept)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_hook_takes_what_the_pool_does_not() {
        let split = |billionths| {
            let fees = Fees::split(Share(billionths));
            (fees.pool_pips, fees.hook.0)
        };
        assert_eq!(split(23_000_000), (3_000, 20_060_181));
        assert_eq!(split(3_000_000), (3_000, 0));
        assert_eq!(split(1_000_500), (1_000, 501));
        assert_eq!(split(0), (0, 0));
    }

    #[test]
    fn a_launch_fee_falls_in_a_straight_line_block_by_block() {
        let launch = Some((Time(100), LaunchFee { start: Share::percent(80), decays_over: Span(600) }));
        let schedule = FeeSchedule { usual: Fees::split(Share::percent(2)), launch, block: Span(2) };
        for (time, percent) in [(99, 2.0), (100, 80.0), (399, 41.0), (400, 41.0), (698, 2.26), (699, 2.0)] {
            assert!((schedule.at(Time(time)).total.to_f64() - percent / 100.0).abs() < 3e-9, "at {time}");
        }
    }

    proptest! {
        #[test]
        fn the_two_rates_compound_to_the_total(total in 0..=Fees::MAX_TOTAL.0) {
            let fees = Fees::split(Share(total));
            let kept = (1.0 - f64::from(fees.pool_pips) / 1e6) * fees.hook.rest().to_f64();
            prop_assert!((kept - Share(total).rest().to_f64()).abs() < 0.6e-9);
        }

        #[test]
        fn one_more_than_the_largest_gross_is_too_much(
            total in 0..=Fees::MAX_TOTAL.0,
            net in (any::<u128>(), 2..128u32).prop_map(|(bits, shift)| bits >> shift),
            side in prop::sample::select(Side::ALL),
        ) {
            let fees = Fees::split(Share(total));
            let left = |gross: u128| match side {
                Side::Buy => fees.less_pool_fee(gross - fees.hook.of(gross)),
                Side::Sell => fees.less_pool_fee(gross),
            };
            let gross = fees.largest_gross(side, net).unwrap();
            prop_assert!(left(gross) <= net && left(gross + 1) > net);
        }
    }
}
