//! Which weights differ between two prompts' fits.

use prelaunch_stats::{Evidence, Verdict, clustered, judge_family, standard_deviation};
use serde::{Deserialize, Serialize};

use crate::JointFit;
use crate::choices::Kind;
use crate::fit::{FittedChoice, round};

const BOOTSTRAP_RESAMPLES: u64 = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WeightChange {
    /// The choice and the rule, such as `action: buys when its cash is over 1 ETH`.
    pub weight: String,
    pub baseline: f64,
    pub variant: f64,
    /// For the difference, at 95%, from refitting both on the same resamples of the vaults.
    pub interval: [f64; 2],
    /// By Holm's method, over all the weights.
    pub p_adjusted: f64,
    pub differs: bool,
}

impl JointFit {
    /// Every rule that is not pooled, the clearest difference first. The baseline's position comes first.
    pub fn weight_changes(&self, pair: [usize; 2]) -> Vec<WeightChange> {
        let mut tested = Vec::new();
        for fitted in &self.choices {
            let (terms, search) = (&fitted.whole.terms, self.search(fitted, &fitted.ones));
            let [baseline, variant] = pair.map(|prompt| &fitted.whole.estimates[prompt].weights);
            let refit = |seed| {
                let counts = fitted.counts(&self.bootstrap(seed));
                let refit = |prompt: usize| {
                    self.search(fitted, &counts)
                        .sample(prompt)
                        .estimate(terms, &fitted.whole.estimates[prompt].weights)
                };
                pair.map(|prompt| refit(prompt).weights)
            };
            let refits = Vec::from_iter((0..BOOTSTRAP_RESAMPLES).map(refit));
            let variances = [(pair[0], baseline), (pair[1], variant)]
                .map(|(prompt, weights)| search.sample(prompt).variances(terms, weights));
            for (at, term) in fitted.found.terms.iter().enumerate() {
                // The bootstrap cannot see how loosely a weight is held when no reply contradicts it.
                let missed = |side: usize| {
                    (variances[side][at] - variance(refits.iter().map(|pair| pair[side][at]))).max(0.0)
                };
                let resampled = variance(refits.iter().map(|[baseline, variant]| variant[at] - baseline[at]));
                let estimate = clustered::estimate(
                    variant[at] - baseline[at],
                    resampled + missed(0) + missed(1),
                    BOOTSTRAP_RESAMPLES as usize,
                );
                let name = format!("{}: {}", choice_name(fitted), self.words(fitted, term).0);
                tested.extend(
                    estimate.map(|estimate| (estimate, name, round(baseline[at]), round(variant[at]))),
                );
            }
        }
        tested.sort_by(|a, b| a.0.p.total_cmp(&b.0.p));
        let judged =
            judge_family(&Vec::from_iter(tested.iter().map(|(estimate, ..)| Evidence::of(Some(*estimate)))));
        let changes =
            tested.into_iter().zip(judged).map(|((estimate, weight, baseline, variant), judged)| {
                WeightChange {
                    weight,
                    baseline,
                    variant,
                    interval: estimate.interval,
                    p_adjusted: judged.p_adjusted.expect("each has an estimate"),
                    differs: judged.verdict != Verdict::Inconclusive,
                }
            });
        changes.collect()
    }
}

/// As a profile has it.
fn choice_name(fitted: &FittedChoice) -> String {
    match &fitted.choice.kind {
        Kind::Action => "action".to_owned(),
        Kind::Token(side) => format!("{side}.token"),
        Kind::Size(side) => format!("{side}.size"),
        Kind::Note(_) => "notes".to_owned(),
    }
}

fn variance(values: impl Iterator<Item = f64>) -> f64 {
    standard_deviation(&values.collect::<Vec<_>>()).map_or(0.0, |deviation| deviation * deviation)
}
