//! Estimates from one number for each seed. Given differences within pairs, this is the paired t test.

use crate::{IntervalEstimate, mean, standard_deviation};

/// What differs from one seed to the next, which decides how fast the interval narrows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Independent seeds: the standard deviation is divided by the root of their number.
    OverSeeds,
    /// Refits on resamples of the same replies. Their spread is already the error of the estimate.
    OverRefits,
}

/// `None` with fewer than two values.
pub fn estimate_mean(values: &[f64], spread: Spread) -> Option<IntervalEstimate> {
    let deviation = standard_deviation(values)?;
    let standard_error = match spread {
        Spread::OverSeeds => deviation / (values.len() as f64).sqrt(),
        Spread::OverRefits => deviation,
    };
    Some(IntervalEstimate::new(mean(values.iter().copied())?, standard_error, values.len()))
}

/// The second of each pair less the first. `None` if any value is missing: leaving out those pairs would compare two
/// variants only where both were active.
pub fn paired_differences(pairs: &[[Option<f64>; 2]]) -> Option<Vec<f64>> {
    pairs.iter().map(|&[baseline, variant]| Some(variant? - baseline?)).collect()
}
