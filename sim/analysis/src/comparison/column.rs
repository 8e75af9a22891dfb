//! One metric's values over the seeds. Every effect, gate and ranking gets its interval here.

use prelaunch_core::Metric;
use prelaunch_stats::{
    ErrorParts, Evidence, IntervalEstimate, Spread, error_parts, estimate_difference, estimate_level,
    has_spread, mean, paired_differences, unseen_rate,
};

use super::FitBasis;
use super::refits::RefitValues;
use crate::{Denominators, Metrics, Range};

/// One metric, in one scope of each run of one variant.
#[derive(Clone, Debug)]
pub struct Column<'a> {
    metric: Metric,
    /// For each seed, the run's digest and its value.
    cells: Vec<Option<(&'a str, f64)>>,
    /// The most that one more event would add to the value of any run.
    step: f64,
    pub range: Range,
    fit: Option<&'a FitBasis>,
    refits: Option<RefitValues<'a>>,
}

/// What an interval rests on, and so what would narrow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support<'a> {
    Seeds,
    /// With the fewest replies behind any prompt.
    Fit {
        replies: usize,
    },
    /// There is no interval, for this reason.
    WeakFit(&'a str),
}

impl<'a> Column<'a> {
    /// Each run is its digest, and what was measured in the scope. `None` is a run, or a scope, that is missing.
    pub fn new(
        metric: Metric,
        runs: impl Iterator<Item = Option<(&'a str, &'a Metrics, &'a Denominators)>>,
        fit: Option<&'a FitBasis>,
    ) -> Self {
        let (mut step, mut range) = (0.0f64, Denominators::default().range(metric));
        let cells = runs.map(|run| {
            let (digest, metrics, out_of) = run?;
            step = step.max(out_of.step(metric));
            let value = metrics.get(metric)?;
            range = out_of.range(metric);
            Some((digest, value))
        });
        Self { metric, cells: cells.collect(), step, range, fit, refits: None }.in_scope(None, None)
    }

    /// Says which scope its runs were measured in, so that the refits are too.
    #[must_use]
    pub fn in_scope(self, cohort: Option<&str>, window: Option<&str>) -> Self {
        let refits = self.fit.and_then(|fit| fit.refits.as_ref());
        Self { refits: refits.map(|refits| refits.values(self.metric, cohort, window)), ..self }
    }

    /// `None` if any is missing: leaving out those runs would measure a variant only where it was active.
    pub fn values(&self) -> Option<Vec<f64>> {
        self.cells.iter().map(|cell| Some(cell.as_ref()?.1)).collect()
    }

    pub fn mean(&self) -> Option<f64> {
        mean(self.values()?.into_iter())
    }

    /// Of the mean.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let (support, ends) = (Support::of(&[self]), self.range.ends());
        let [low, high] = estimate_level(&self.values()?, self.spread(None)?, self.step, ends)?;
        let (mean, least) = (self.mean()?, self.least_half_width(support));
        Some([low.min((mean - least).max(ends[0])), high.max((mean + least).min(ends[1]))])
    }

    /// The baseline's value and this one's, for each seed.
    pub fn pairs(&self, baseline: &Self) -> Vec<[Option<f64>; 2]> {
        let pair = |seed| [baseline, self].map(|column| Some(column.cell(seed)?.1));
        (0..self.cells.len().max(baseline.cells.len())).map(pair).collect()
    }

    fn differences(&self, baseline: &Self) -> Option<Vec<f64>> {
        paired_differences(&self.pairs(baseline))
    }

    pub fn mean_against(&self, baseline: &Self) -> Option<f64> {
        // Differences that cancel leave a speck of rounding, which the two means do not.
        let is_even = paired_differences(&[[baseline.mean(), self.mean()]])? == [0.0];
        mean(self.differences(baseline)?.into_iter()).map(|mean| if is_even { 0.0 } else { mean })
    }

    /// About the mean difference from the baseline. It is not yet marked invalid, and has no margin.
    pub fn evidence_against(&self, baseline: &Self) -> Evidence {
        let support = Support::of(&[baseline, self]);
        let (Some(differences), Some(spread)) = (self.differences(baseline), self.spread(Some(baseline)))
        else {
            return Evidence::default();
        };
        // Fits to two prompts can agree, to the last event, only because their replies were too few to differ.
        let [own_prompts, its_prompts] = [self, baseline].map(|column| column.fit.map(|fit| &fit.prompts));
        let identical = !differences.is_empty() && self.cells == baseline.cells && own_prompts == its_prompts;
        let estimate = estimate_difference(&differences, spread, self.step.max(baseline.step));
        let estimate = estimate.map(|estimate| {
            // What no reply shows is missing from both sides alike, if they have the same fit.
            let least = if own_prompts == its_prompts { 0.0 } else { self.least_half_width(support) };
            let mut estimate = estimate.widened_to(least);
            if self.is_unanimous(Some(baseline)) {
                let [lowest, highest] = self.range.ends();
                estimate.interval =
                    estimate.interval.map(|end| end.clamp(lowest - highest, highest - lowest));
            }
            if identical { IntervalEstimate::ZERO } else { estimate }
        });
        Evidence { identical, ..Evidence::of(estimate) }
    }

    /// Of the mean difference from the baseline or, without one, of the mean. `None` without fitted agents.
    pub fn error_parts(&self, baseline: Option<&Self>) -> Option<ErrorParts> {
        let Some(Spread::WithFit(resampled)) = self.spread(baseline) else { return None };
        let (values, step) = self.against(baseline);
        Some(error_parts(&values.filter(|values| values.len() > 1)?, resampled, step))
    }

    /// `None` where there can be no interval.
    fn spread(&self, baseline: Option<&Self>) -> Option<Spread> {
        let columns = Vec::from_iter([self].into_iter().chain(baseline));
        let refits = Vec::from_iter(columns.iter().filter_map(|column| column.refits));
        match (Support::of(&columns), &refits[..]) {
            (Support::Seeds, _) => Some(Spread::OverSeeds),
            (Support::WeakFit(_), _) => None,
            (Support::Fit { .. }, []) => Some(Spread::OverRefits),
            (Support::Fit { .. }, &[own, ref its @ ..]) => {
                RefitValues::spread(own, its.first().copied(), refits.len() < columns.len())
                    .map(Spread::WithFit)
            }
        }
    }

    /// The differences from the baseline or, without one, the values. With the most that one more event adds to them.
    fn against(&self, baseline: Option<&Self>) -> (Option<Vec<f64>>, f64) {
        match baseline {
            Some(baseline) => (self.differences(baseline), self.step.max(baseline.step)),
            None => (self.values(), self.step),
        }
    }

    /// Whether every seed gave the same difference from the baseline or, without one, the same value.
    pub fn is_unanimous(&self, baseline: Option<&Self>) -> bool {
        let (values, step) = self.against(baseline);
        values.is_some_and(|values| !has_spread(&values, step))
    }

    /// As if its runs came round again and again, up to so many seeds.
    #[must_use]
    pub fn repeated_to(&self, seeds: usize) -> Self {
        Self { cells: self.cells.iter().copied().cycle().take(seeds).collect(), ..*self }
    }

    pub fn seeds(&self) -> usize {
        self.cells.len()
    }

    fn cell(&self, seed: usize) -> Option<(&'a str, f64)> {
        self.cells.get(seed).copied().flatten()
    }

    /// No refit shows what the model does too seldom to be among the replies.
    fn least_half_width(&self, support: Support) -> f64 {
        match support {
            Support::Fit { replies } if self.range == Range::Share => unseen_rate(replies),
            _ => 0.0,
        }
    }
}

impl<'a> Support<'a> {
    /// Of an estimate that uses all these columns.
    pub fn of(columns: &[&Column<'a>]) -> Self {
        let fits = || columns.iter().filter_map(|column| column.fit);
        match fits().find_map(|fit| fit.too_weak.as_deref()) {
            Some(why) => Self::WeakFit(why),
            None => fits().map(|fit| fit.replies).min().map_or(Self::Seeds, |replies| Self::Fit { replies }),
        }
    }
}
