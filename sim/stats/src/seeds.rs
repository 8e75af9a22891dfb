//! Estimates from one number for each seed. Given differences within pairs, this is the paired t test.
//!
//! That test reads the error from the spread, so it claims too much when most of the numbers are equal, as those of a
//! rare count are. Each function therefore takes a `step`, which is what one more event would add to a value.

use crate::estimate::unseen_share;
use crate::{ErrorParts, IntervalEstimate, Resampled, mean, standard_deviation, unseen_rate};

/// Values this close, as a share of their size, differ only by rounding.
const ROUNDING: f64 = 1e-9;
/// Values this close, as a share both of their size and of a step, come from the same events at slightly other prices.
const JITTER: f64 = 0.01;

/// What differs from one seed to the next, which decides how fast the interval narrows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// Independent seeds: the standard deviation is divided by the root of their number.
    OverSeeds,
    /// Independent seeds on one fit, whose own error is added.
    WithFit(Resampled),
    /// Each seed has a refit of its own, as in sweeps of the first release. Their spread is the error of the estimate.
    OverRefits,
}

/// The mean of differences within pairs. `None` with fewer than two.
pub fn estimate_difference(differences: &[f64], spread: Spread, step: f64) -> Option<IntervalEstimate> {
    let (value, count) = (mean_of_several(differences)?, differences.len());
    Some(match standard_error(differences, spread, step) {
        Some((error, units)) => {
            IntervalEstimate::new(value, error, units).widened_to(tied_half_width(differences, step))
        }
        None => IntervalEstimate::unanimous(value, count).widened_to(step * unseen_rate(count)),
    })
}

/// The interval of the mean of one variant's own values, which can only lie within `ends`. `None` with fewer than two.
pub fn estimate_level(values: &[f64], spread: Spread, step: f64, ends: [f64; 2]) -> Option<[f64; 2]> {
    let (value, count) = (mean_of_several(values)?, values.len());
    Some(match standard_error(values, spread, step) {
        Some((error, units)) => {
            IntervalEstimate::new(value, error, units).widened_to(tied_half_width(values, step)).interval
        }
        // Even if every seed that could have been missed lay at an end, the mean would move only so far.
        None => [(-1.0, ends[0]), (1.0, ends[1])].map(|(side, end)| {
            value + side * (step * unseen_rate(count)).min(unseen_share(count) * (end - value).abs())
        }),
    })
}

/// The second of each pair less the first. `None` if any value is missing: leaving out those pairs would compare two
/// variants only where both were active.
pub fn paired_differences(pairs: &[[Option<f64>; 2]]) -> Option<Vec<f64>> {
    let difference = |baseline, variant| if are_equal(baseline, variant) { 0.0 } else { variant - baseline };
    pairs.iter().map(|&[baseline, variant]| Some(difference(baseline?, variant?))).collect()
}

pub fn has_spread(values: &[f64], step: f64) -> bool {
    let is_tied = |value: f64| (value - values[0]).abs() <= JITTER * step.min(value.abs());
    values.iter().any(|&value| !are_equal(value, values[0]) && !is_tied(value))
}

fn mean_of_several(values: &[f64]) -> Option<f64> {
    mean(values.iter().copied()).filter(|_| values.len() > 1)
}

/// For two values or more.
pub fn error_parts(values: &[f64], resampled: Resampled, step: f64) -> ErrorParts {
    ErrorParts::new(
        deviation(values, step).map_or(0.0, |deviation| deviation * deviation),
        values.len(),
        resampled,
    )
}

/// With the number of units behind it. `None` if nothing has any spread.
fn standard_error(values: &[f64], spread: Spread, step: f64) -> Option<(f64, usize)> {
    match spread {
        Spread::WithFit(resampled) if resampled.variance > 0.0 => {
            let parts = error_parts(values, resampled, step);
            (parts.standard_error() > 0.0).then(|| (parts.standard_error(), parts.units()))
        }
        Spread::OverRefits => Some((deviation(values, step)?, values.len())),
        _ => Some((deviation(values, step)? / (values.len() as f64).sqrt(), values.len())),
    }
}

/// The least that an interval reaches where the seeds all agree, whatever the fit adds.
fn tied_half_width(values: &[f64], step: f64) -> f64 {
    if has_spread(values, step) { 0.0 } else { step * unseen_rate(values.len()) }
}

/// `None` if the values have no spread.
fn deviation(values: &[f64], step: f64) -> Option<f64> {
    let (deviation, count) =
        (standard_deviation(values).filter(|_| has_spread(values, step))?, values.len() as f64);
    // As if one more seed had strayed from the tie in each direction. For a rare count, this brings the interval close
    // to the exact Poisson one.
    let unseen = nearest_to_tie(values).map_or(0.0, |gap| 2.0 * gap.max(step).powi(2) / (count - 1.0));
    Some(if unseen > 0.0 { (deviation * deviation + unseen).sqrt() } else { deviation })
}

/// If at least half of the values are equal, how far from them the nearest other lies.
fn nearest_to_tie(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut ties = sorted.chunk_by(|&a, &b| are_equal(a, b));
    let usual = ties.find(|tie| tie.len() > 1 && 2 * tie.len() >= values.len())?[0];
    let others = sorted.iter().filter(|&&value| !are_equal(value, usual));
    others.map(|value| (value - usual).abs()).min_by(f64::total_cmp)
}

fn are_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().max(b.abs())
}
