//! An interval and a p-value: by Student's t distribution, or by an exact bound where the values have no spread.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The chance of a false finding that a family of tests is allowed. Intervals cover the rest.
pub const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntervalEstimate {
    pub value: f64,
    /// For an exact bound, the error that would give a t interval as wide.
    pub standard_error: f64,
    pub interval: [f64; 2],
    /// Two-sided, against a true value of zero.
    pub p: f64,
    /// The number of independent seeds, refits or vaults behind it, which is at least 2.
    pub(crate) units: usize,
}

impl IntervalEstimate {
    /// The difference between runs that are the very same.
    pub const ZERO: Self = Self { value: 0.0, standard_error: 0.0, interval: [0.0; 2], p: 1.0, units: 2 };

    /// The error is above zero.
    pub(crate) fn new(value: f64, standard_error: f64, units: usize) -> Self {
        let freedom = units as f64 - 1.0;
        // The far tail underflows, and no evidence makes chance impossible.
        let p = (2.0 * student(freedom).sf(value.abs() / standard_error)).clamp(f64::MIN_POSITIVE, 1.0);
        let half_width = critical_t(freedom, ALPHA) * standard_error;
        Self { value, standard_error, interval: [value - half_width, value + half_width], p, units }
    }

    /// Every unit showed this same difference.
    ///
    /// The p-value is the sign test's. The interval allows for the share of units that could show the opposite
    /// difference and yet have been missed, so it excludes zero just when that test is significant.
    pub(crate) fn unanimous(value: f64, units: usize) -> Self {
        let p = if value == 0.0 { 1.0 } else { libm::exp2(1.0 - units as f64).max(f64::MIN_POSITIVE) };
        Self { p, ..Self::within(value, 2.0 * unseen_share(units) * value.abs(), units) }
    }

    /// With an interval that reaches at least this far on each side, and a p-value to match.
    #[must_use]
    pub fn widened_to(self, half_width: f64) -> Self {
        if half_width <= self.interval[1] - self.value {
            return self;
        }
        let wider = Self::within(self.value, half_width, self.units);
        Self { p: wider.p.max(self.p), ..wider }
    }

    /// The interval that misses the true value with this chance, in place of [`ALPHA`].
    pub fn interval_at(&self, alpha: f64) -> [f64; 2] {
        let half_width = critical_t(self.units as f64 - 1.0, alpha) * self.standard_error;
        [self.value - half_width, self.value + half_width]
    }

    fn within(value: f64, half_width: f64, units: usize) -> Self {
        if half_width == 0.0 {
            return Self { value, interval: [value; 2], units, ..Self::ZERO };
        }
        Self::new(value, half_width / critical_t(units as f64 - 1.0, ALPHA), units)
    }
}

/// How many standard errors a normal estimate strays beyond, to either side, with this chance.
pub fn critical_z(alpha: f64) -> f64 {
    -Normal::standard().inverse_cdf(alpha / 2.0)
}

/// The most events that one could expect from each of so many trials, when none happened in any. It is the upper end
/// of the exact Poisson interval: about 3.69 divided by the trials.
pub fn unseen_rate(trials: usize) -> f64 {
    -libm::log(ALPHA / 2.0) / trials as f64
}

/// The largest share of units that could differ, when none of so many did. It is Clopper and Pearson's exact bound.
pub(crate) fn unseen_share(units: usize) -> f64 {
    1.0 - libm::pow(ALPHA / 2.0, 1.0 / units as f64)
}

/// The size that a t statistic passes by chance with probability `alpha`.
pub(crate) fn critical_t(freedom: f64, alpha: f64) -> f64 {
    -student(freedom).inverse_cdf(alpha / 2.0)
}

fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom).expect("two units give a degree of freedom")
}
