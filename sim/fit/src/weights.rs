//! Which weights differ between two fits.

use prelaunch_agents::Profile;
use prelaunch_analysis::{ALPHA, Spread, holm, paired_t};
use serde::{Deserialize, Serialize};

use crate::clustered::{Estimate, estimate};
use crate::fit::standard_errors;
use crate::{Example, Targets, fit, resample};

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
        .map(|seed| resample(vaults, seed))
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
        let estimate = estimate(
            variant - baseline,
            bootstrap_variance + missed_variance(0) + missed_variance(1),
            BOOTSTRAP_RESAMPLES as usize,
        );
        if let Some(Estimate { interval, p, .. }) = estimate.filter(|_| baseline != 0.0 || variant != 0.0) {
            tested.push((
                WeightChange { weight, baseline, variant, interval, p_adjusted: 1.0, differs: false },
                p,
            ));
        }
    }
    tested.sort_by(|a, b| a.1.total_cmp(&b.1));
    let adjusted = holm(&tested.iter().map(|(_, p)| *p).collect::<Vec<_>>());
    let judged = tested.into_iter().zip(adjusted);
    judged
        .map(|((change, _), p_adjusted)| WeightChange { p_adjusted, differs: p_adjusted < ALPHA, ..change })
        .collect()
}

/// The same list for any fit. `impossible` is left out, since not every fit has it.
fn weights(profile: Profile) -> Vec<(String, f64)> {
    let entries = Profile { impossible: None, sampled: None, ..profile }.entries().into_iter();
    entries.map(|(table, key, value)| (format!("{table}.{key}"), value)).collect()
}

fn variance(values: impl Iterator<Item = f64>) -> f64 {
    paired_t(&values.collect::<Vec<_>>(), Spread::OverRefits).map_or(0.0, |test| test.sd * test.sd)
}
