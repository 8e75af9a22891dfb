//! A variant's metrics under fits to resamples of its replies.

use std::collections::BTreeMap;

use prelaunch_core::Metric;
use prelaunch_stats::{Resampled, mean, standard_deviation};
use serde::{Deserialize, Serialize};

use crate::Measures;

/// Every variant of an experiment has the same resamples, on the same seeds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Refits {
    runs_each: usize,
    scopes: Vec<Scope>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Scope {
    cohort: Option<String>,
    window: Option<String>,
    /// For each resample, the mean of its runs. A metric that no run has is left out.
    means: BTreeMap<Metric, Vec<Option<f64>>>,
}

/// One metric in one scope.
#[derive(Clone, Copy, Debug)]
pub(super) struct RefitValues<'a> {
    means: &'a [Option<f64>],
    runs_each: usize,
}

impl Refits {
    /// From each resample's runs.
    pub fn of(resamples: &[Vec<Measures>]) -> Self {
        let first = &resamples[0][0];
        let names = |names: Vec<&String>| {
            Vec::from_iter([None].into_iter().chain(names.into_iter().cloned().map(Some)))
        };
        let (cohorts, windows) =
            (names(first.cohorts.keys().collect()), names(first.windows.keys().collect()));
        let scope = |cohort: &Option<String>, window: &Option<String>| {
            let of_metric = |(metric, _): (Metric, _)| {
                let value = |run: &Measures| run.get(metric, cohort.as_deref(), window.as_deref());
                let means = Vec::from_iter(resamples.iter().map(|runs| mean(runs.iter().filter_map(value))));
                means.iter().any(Option::is_some).then_some((metric, means))
            };
            Scope {
                cohort: cohort.clone(),
                window: window.clone(),
                means: first.metrics.iter().filter_map(of_metric).collect(),
            }
        };
        let scopes =
            cohorts.iter().flat_map(|cohort| windows.iter().map(move |window| scope(cohort, window)));
        Self { runs_each: resamples[0].len(), scopes: scopes.collect() }
    }

    /// With this cohort's whole run as its only scope, and in the whole market's place, as a sweep's rows have it.
    #[must_use]
    pub fn only(mut self, cohort: Option<&str>) -> Self {
        self.scopes.retain(|scope| scope.cohort.as_deref() == cohort && scope.window.is_none());
        self.scopes.iter_mut().for_each(|scope| scope.cohort = None);
        self
    }

    pub(super) fn values(
        &self,
        metric: Metric,
        cohort: Option<&str>,
        window: Option<&str>,
    ) -> RefitValues<'_> {
        let scope = self
            .scopes
            .iter()
            .find(|scope| (scope.cohort.as_deref(), scope.window.as_deref()) == (cohort, window));
        let means = scope.and_then(|scope| scope.means.get(&metric));
        RefitValues { means: means.map_or(&[], Vec::as_slice), runs_each: self.runs_each }
    }
}

impl RefitValues<'_> {
    /// Of the difference between two variants, or of one variant's own value. `None` if too few resamples have a value.
    ///
    /// A metric that none of them has is one that only a live model gives, such as a label's rate.
    pub fn spread(own: Self, baseline: Option<Self>, is_one_sided: bool) -> Option<Resampled> {
        if own.means.is_empty() && baseline.is_none_or(|baseline| baseline.means.is_empty()) {
            return Some(Resampled { variance: 0.0, resamples: 2, runs_each: 1 });
        }
        let less_baseline = |(at, value): (usize, &Option<f64>)| match baseline {
            Some(baseline) => Some((*value)? - (*baseline.means.get(at)?)?),
            None => *value,
        };
        let values = Vec::from_iter(own.means.iter().enumerate().filter_map(less_baseline));
        let variance = standard_deviation(&values).filter(|_| 2 * values.len() >= own.means.len())?.powi(2);
        // The other side's noise is not in these, so none can be taken out.
        let runs_each = if is_one_sided { usize::MAX } else { own.runs_each };
        Some(Resampled { variance, resamples: values.len(), runs_each })
    }
}
