//! Which weights differ between two fits.

use prelaunch_agents::Profile;
use prelaunch_stats::{Evidence, Verdict, clustered, judge_family, standard_deviation};
use serde::{Deserialize, Serialize};

use crate::fit::standard_errors;
use crate::{Example, Targets, bootstrap_counts, fit};

const BOOTSTRAP_RESAMPLES: u64 = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WeightChange {
    /// Such as `act.bias`.
    pub weight: String,
    pub baseline: f64,
    pub variant: f64,
    /// For the difference, at 95%, from refitting both on the same resamples of the vaults.
    pub interval: [f64; 2],
    /// By Holm's method, over all the weights.
    pub p_adjusted: f64,
    pub differs: bool,
}

/// Every weight that either fit uses, the clearest difference first. The baseline's examples come first.
pub fn weight_changes(fits: [(&[Example], Targets); 2], vaults: usize) -> Vec<WeightChange> {
    let both = |counts: &dyn Fn(usize) -> f64| {
        fits.map(|(examples, targets)| weights(fit(examples, counts, targets)))
    };
    let [baseline, variant] = both(&|_| 1.0);
    let refits: Vec<_> = (0..BOOTSTRAP_RESAMPLES)
        .map(|seed| bootstrap_counts(vaults, seed))
        .map(|counts| both(&|vault| counts[vault]))
        .collect();
    let errors = fits.map(|(examples, targets)| weights(standard_errors(examples, targets)));
    let mut tested = Vec::new();
    for (at, ((weight, baseline), (_, variant))) in baseline.into_iter().zip(variant).enumerate() {
        // The bootstrap cannot see how loosely a weight is held when no reply contradicts it, as when none is all in.
        let missed_variance = |side: usize| {
            (errors[side][at].1.powi(2) - variance(refits.iter().map(|pair| pair[side][at].1))).max(0.0)
        };
        let bootstrap_variance =
            variance(refits.iter().map(|[baseline, variant]| variant[at].1 - baseline[at].1));
        let estimate = clustered::estimate(
            variant - baseline,
            bootstrap_variance + missed_variance(0) + missed_variance(1),
            BOOTSTRAP_RESAMPLES as usize,
        );
        if let Some(estimate) = estimate.filter(|_| baseline != 0.0 || variant != 0.0) {
            tested.push((estimate, weight, baseline, variant));
        }
    }
    tested.sort_by(|a, b| a.0.p.total_cmp(&b.0.p));
    let judged =
        judge_family(&Vec::from_iter(tested.iter().map(|(estimate, ..)| Evidence::of(Some(*estimate)))));
    let changes =
        tested.into_iter().zip(judged).map(|((estimate, weight, baseline, variant), judged)| WeightChange {
            weight,
            baseline,
            variant,
            interval: estimate.interval,
            p_adjusted: judged.p_adjusted.expect("each has an estimate"),
            differs: judged.verdict != Verdict::Inconclusive,
        });
    changes.collect()
}

/// The same list for any fit. `impossible` is left out, since not every fit has it.
fn weights(profile: Profile) -> Vec<(String, f64)> {
    let entries = Profile { impossible: None, sampled: None, ..profile }.entries().into_iter();
    entries.map(|(table, key, value)| (format!("{table}.{key}"), value)).collect()
}

fn variance(values: impl Iterator<Item = f64>) -> f64 {
    standard_deviation(&values.collect::<Vec<_>>()).map_or(0.0, |deviation| deviation * deviation)
}
