//! Differences and slopes whose errors are clustered by vault.

use std::collections::BTreeMap;

use crate::{IntervalEstimate, mean};

/// The second mean less the first. Each value comes with its vault.
///
/// A vault's values on both sides go into one term, so that what pairs have in common cancels.
pub fn difference(sides: [&[(usize, f64)]; 2]) -> Option<IntervalEstimate> {
    contrast(&[(-1.0, sides[0]), (1.0, sides[1])])
}

/// The sum of the sides' means, each with its sign.
pub fn contrast(sides: &[(f64, &[(usize, f64)])]) -> Option<IntervalEstimate> {
    let (mut terms, mut value, mut fewest) = (BTreeMap::new(), 0.0, usize::MAX);
    for &(sign, side) in sides {
        let centre = mean(side.iter().map(|(_, value)| *value))?;
        value += sign * centre;
        let own =
            by_vault(side.iter().map(|&(vault, value)| (vault, sign * (value - centre) / side.len() as f64)));
        fewest = fewest.min(own.len());
        own.into_iter().for_each(|(vault, term)| *terms.entry(vault).or_insert(0.0) += term);
    }
    let variance = variance(&terms);
    estimate(value, variance + unseen_variance(sides, variance), fewest)
}

/// A rate that differs at only a few points seems surer than it is, so it gets one more such point in each direction.
fn unseen_variance(sides: &[(f64, &[(usize, f64)])], variance: f64) -> f64 {
    let is_rate = sides.iter().flat_map(|(_, side)| *side).all(|&(_, value)| value == 0.0 || value == 1.0);
    let one_point = (sides.iter().map(|(_, side)| side.len()).min().unwrap_or(1) as f64).powi(-2);
    let is_rare = variance > NO_VARIANCE && variance < FEW_POINTS * one_point;
    if is_rate && is_rare { 2.0 * one_point } else { 0.0 }
}

/// The least-squares slope of points `(vault, x, y)`.
pub fn slope(points: &[(usize, f64, f64)]) -> Option<IntervalEstimate> {
    let (mean_x, mean_y) =
        (mean(points.iter().map(|point| point.1))?, mean(points.iter().map(|point| point.2))?);
    let centred = || points.iter().map(|&(vault, x, y)| (vault, x - mean_x, y - mean_y));
    let squares = Some(centred().map(|(_, x, _)| x * x).sum::<f64>()).filter(|&squares| squares > 0.0)?;
    let value = centred().map(|(_, x, y)| x * y).sum::<f64>() / squares;
    let terms = by_vault(centred().map(|(vault, x, y)| (vault, x * (y - value * x) / squares)));
    // The clustered error is too small where the few replies at an outer level happen to agree.
    let residuals: f64 = centred().map(|(_, x, y)| (y - value * x).powi(2)).sum();
    estimate(value, variance(&terms).max(residuals / (points.len() as f64 - 1.0) / squares), terms.len())
}

fn by_vault(terms: impl Iterator<Item = (usize, f64)>) -> BTreeMap<usize, f64> {
    let mut sums = BTreeMap::new();
    terms.for_each(|(vault, term)| *sums.entry(vault).or_insert(0.0) += term);
    sums
}

/// With fewer vaults than this, their spread says too little about the error.
const FEWEST_VAULTS: usize = 5;
const FEW_POINTS: f64 = 10.0;
/// No more than this is left by rounding when every vault agrees.
const NO_VARIANCE: f64 = 1e-24;

fn variance(terms: &BTreeMap<usize, f64>) -> f64 {
    terms.values().map(|term| term * term).sum()
}

/// Replies that show no difference and no spread give no estimate: an interval of no width would claim certainty.
pub fn estimate(value: f64, variance: f64, vaults: usize) -> Option<IntervalEstimate> {
    let count = (vaults >= FEWEST_VAULTS).then_some(vaults as f64)?;
    if variance <= NO_VARIANCE {
        return (value * value > NO_VARIANCE).then(|| IntervalEstimate::unanimous(value, vaults));
    }
    Some(IntervalEstimate::new(value, (variance * count / (count - 1.0)).sqrt(), vaults))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Spread, estimate_difference};

    const BEFORE: [f64; 6] = [0.0, 1.0, 1.0, 0.0, 0.5, 0.0];
    const AFTER: [f64; 6] = [1.0, 1.0, 0.0, 1.0, 1.0, 0.25];

    fn repeated(values: [f64; 6], times: usize) -> Vec<(usize, f64)> {
        values.into_iter().enumerate().cycle().take(6 * times).collect()
    }

    #[test]
    fn one_point_a_vault_is_the_paired_t_test_and_copies_add_nothing() {
        let expected = estimate_difference(
            &std::array::from_fn::<_, 6, _>(|at| AFTER[at] - BEFORE[at]),
            Spread::OverSeeds,
            1.0,
        )
        .unwrap();
        for times in [1, 50] {
            let found = difference([&repeated(BEFORE, times), &repeated(AFTER, times)]).unwrap();
            assert!(
                (found.p - expected.p).abs() < 1e-9
                    && (found.interval[0] - expected.interval[0]).abs() < 1e-9
            );
        }
    }

    #[test]
    fn a_rate_that_never_occurs_has_no_interval() {
        assert_eq!(difference([&repeated([0.0; 6], 1), &repeated([0.0; 6], 2)]), None);
    }

    #[test]
    fn vaults_that_all_agree_get_the_sign_test() {
        let found = difference([&repeated([0.0; 6], 9), &repeated([1.0; 6], 9)]).unwrap();
        assert_eq!(found.p, 2.0 / 64.0);
        assert!(found.interval[0] > 0.0 && found.interval[0] < 0.1);
    }

    #[test]
    fn a_rate_that_differs_at_few_points_agrees_with_the_sign_test() {
        let rate = |times| Vec::from_iter((0..200).map(|vault| (vault, f64::from(vault < times))));
        for times in 1..=12 {
            let found = difference([&rate(0), &rate(times)]).unwrap();
            assert_eq!(found.p < crate::ALPHA, times >= 6, "{times}");
        }
    }

    #[test]
    fn a_slope_needs_two_levels_and_several_vaults() {
        let line = |vault: fn(usize) -> usize, x: fn(usize) -> f64| {
            Vec::from_iter((0..6).map(|at| (vault(at), x(at), 2.0 * x(at) + 1.0)))
        };
        assert_eq!(slope(&line(|at| at, |at| at as f64)).map(|estimate| estimate.value), Some(2.0));
        assert_eq!(slope(&line(|at| at, |_| 3.0)), None);
        assert_eq!(slope(&line(|_| 0, |at| at as f64)), None);
    }
}
