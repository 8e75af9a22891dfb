//! From a value and its standard error to an interval and a p-value, by Student's t distribution.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance of a false finding that a family of tests is allowed. Intervals cover the rest.
pub const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntervalEstimate {
    pub value: f64,
    pub standard_error: f64,
    pub interval: [f64; 2],
    /// Two-sided, against a true value of zero. With no error it is 0, or 1 if the value is zero.
    pub p: f64,
}

impl IntervalEstimate {
    /// `units` is the number of independent seeds, refits or vaults behind the error, and is at least 2.
    pub(crate) fn new(value: f64, standard_error: f64, units: usize) -> Self {
        let freedom = units as f64 - 1.0;
        let p = match (value == 0.0, standard_error == 0.0) {
            (true, _) => 1.0,
            (false, true) => 0.0,
            (false, false) => 2.0 * student(freedom).sf(value.abs() / standard_error),
        };
        let half_width = critical_t(freedom, ALPHA) * standard_error;
        Self { value, standard_error, interval: [value - half_width, value + half_width], p }
    }
}

/// The size that a t statistic passes by chance with probability `alpha`.
pub(crate) fn critical_t(freedom: f64, alpha: f64) -> f64 {
    -student(freedom).inverse_cdf(alpha / 2.0)
}

fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom).expect("two units give a degree of freedom")
}
