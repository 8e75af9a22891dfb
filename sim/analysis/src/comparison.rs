//! The paired comparison of variants that ran on the same seeds. The unit is one run, never one vault.

mod advice;
mod arm;
mod column;
mod effect;
mod refits;
mod strategies;

use std::collections::BTreeSet;

use prelaunch_core::Metric;
use prelaunch_scenario::Experiment;
use prelaunch_stats::{ErrorParts, Evidence, Verdict, judge_family};

pub use self::arm::{Arm, FitBasis, Run, too_many_invalid};
pub use self::column::{Column, Support};
pub use self::effect::{Effect, Family, PairEffect, WHOLE_MARKET};
pub use self::refits::Refits;
pub use self::strategies::{StrategyChange, StrategyResult, by_strategy};

/// Most metrics have no value in one cohort during one window, so in a larger comparison such rows would be the bulk.
const MOST_ROWS_WITH_EMPTY_ONES: usize = 20_000;

/// Judges each later arm against the first, on every metric.
///
/// The experiment's own scope comes first, then the other cohorts, then the windows. Within a scope, each
/// variant has its primary metric, then the headline ones, then the rest.
pub fn compare(arms: &[Arm], experiment: &Experiment) -> Vec<Effect> {
    let custom = arms.iter().flat_map(Arm::measures).take(1).flat_map(|run| run.metrics.custom());
    let all = Metric::ALL.iter().copied().chain(custom).chain([experiment.primary]);
    compare_on(arms, experiment, Vec::from_iter(BTreeSet::from_iter(all)))
}

/// The same, on these metrics alone.
pub fn compare_on(arms: &[Arm], experiment: &Experiment, mut metrics: Vec<Metric>) -> Vec<Effect> {
    let Some((baseline, variants)) = arms.split_first() else { return Vec::new() };
    let seeds = arms.iter().map(|arm| arm.runs.len()).max().unwrap_or(0);
    let fault = |arm: &Arm| arm.fault(seeds, experiment.max_invalid_rate);
    metrics.sort_by_key(|&metric| Family::of(metric, experiment.primary));
    let (scopes, mut rows) = (Scope::all(arms, experiment), Vec::new());
    let is_small = scopes.len() * variants.len() * metrics.len() <= MOST_ROWS_WITH_EMPTY_ONES;
    for scope in scopes {
        for variant in variants.iter().filter(|arm| scope.is_own || scope.is_in(baseline) && scope.is_in(arm))
        {
            let fault = fault(baseline).or_else(|| fault(variant));
            let row = |&metric| Row::new([baseline, variant], metric, scope, fault.clone(), experiment);
            let is_kept = |row: &Row| {
                is_small || scope.is_own || row.effect.pairs.iter().flatten().any(Option::is_some)
            };
            rows.extend(metrics.iter().map(row).filter(is_kept));
        }
    }
    Family::ALL.iter().for_each(|&family| judge(&mut rows, family));
    let mut effects: Vec<Effect> = rows.into_iter().map(|row| row.effect).collect();
    // They are collected in place, and would keep the room of the larger rows.
    effects.shrink_to_fit();
    effects
}

/// Judges each arm but the first against each earlier one but the first, in the experiment's own scope.
pub fn between_variants(arms: &[Arm], experiment: &Experiment, metrics: &[Metric]) -> Vec<PairEffect> {
    let seeds = arms.iter().map(|arm| arm.runs.len()).max().unwrap_or(0);
    let fault = |arm: &Arm| arm.fault(seeds, experiment.max_invalid_rate);
    let scope = Scope { cohort: experiment.cohort.as_deref(), window: None, is_own: true };
    let (mut rows, mut names) = (Vec::new(), Vec::new());
    for (at, earlier) in arms.iter().enumerate().skip(1) {
        for later in &arms[at + 1..] {
            let fault = fault(earlier).or_else(|| fault(later));
            let row = |&metric| Row::new([earlier, later], metric, scope, fault.clone(), experiment);
            rows.extend(metrics.iter().map(row));
            names.resize(rows.len(), earlier.name);
        }
    }
    Family::ALL.iter().for_each(|&family| judge(&mut rows, family));
    rows.into_iter()
        .zip(names)
        .map(|(row, name)| PairEffect { baseline: name.to_owned(), effect: row.effect })
        .collect()
}

/// No cohort means the whole market, and no window the whole run.
#[derive(Clone, Copy)]
struct Scope<'a> {
    cohort: Option<&'a str>,
    window: Option<&'a str>,
    /// It is the one that the experiment measures.
    is_own: bool,
}

impl<'a> Scope<'a> {
    fn all(arms: &'a [Arm], experiment: &'a Experiment) -> Vec<Self> {
        let runs = || arms.iter().flat_map(Arm::measures);
        let names: BTreeSet<&str> = runs().flat_map(|run| run.cohorts.keys()).map(String::as_str).collect();
        let windows: BTreeSet<&str> = runs().flat_map(|run| run.windows.keys()).map(String::as_str).collect();
        let own = experiment.cohort.as_deref();
        let mut cohorts = vec![own];
        if names.len() > 1 {
            cohorts.extend([None].into_iter().chain(names.into_iter().map(Some)).filter(|&name| name != own));
        }
        let mut scopes = Vec::new();
        for window in [None].into_iter().chain(windows.into_iter().map(Some)) {
            let scope = |&cohort| Self { cohort, window, is_own: cohort == own && window.is_none() };
            scopes.extend(cohorts.iter().map(scope));
        }
        scopes
    }

    /// A variant may add or drop a cohort or a window, which then has nothing to be compared with.
    fn is_in(self, arm: &Arm) -> bool {
        arm.measures().all(|run| run.scope(self.cohort, self.window).is_some())
    }

    /// What its rows say in their `cohort` field.
    fn cohort_label(self, experiment: &Experiment) -> Option<&'a str> {
        let market = experiment.cohort.as_ref().map(|_| WHOLE_MARKET);
        self.cohort.or(market).filter(|_| !self.is_own)
    }
}

/// An effect whose verdict still waits for the rest of its family.
struct Row<'a> {
    effect: Effect,
    evidence: Evidence,
    support: Support<'a>,
    parts: Option<ErrorParts>,
    is_unanimous: bool,
}

impl<'a> Row<'a> {
    fn new(
        arms: [&'a Arm; 2],
        metric: Metric,
        scope: Scope,
        fault: Option<String>,
        experiment: &Experiment,
    ) -> Self {
        let [baseline, variant] = arms.map(|arm| arm.column(metric, scope.cohort, scope.window));
        let evidence = Evidence {
            invalid: fault.is_some(),
            margin: experiment.margins.get(&metric).copied(),
            ..variant.evidence_against(&baseline)
        };
        let parts = variant.error_parts(Some(&baseline));
        let [fit_error, market_error] = [0, 1].map(|at| parts.map(|parts| parts.errors()[at]));
        let effect = Effect {
            variant: arms[1].name.to_owned(),
            metric,
            cohort: scope.cohort_label(experiment).map(str::to_owned),
            window: scope.window.map(str::to_owned),
            family: if scope.is_own { Family::of(metric, experiment.primary) } else { Family::Exploratory },
            pairs: variant.pairs(&baseline),
            baseline_mean: baseline.mean(),
            variant_mean: variant.mean(),
            difference: variant.mean_against(&baseline),
            interval: evidence.estimate.map(|estimate| estimate.interval),
            fit_error,
            market_error,
            p: evidence.estimate.map(|estimate| estimate.p),
            p_adjusted: None,
            verdict: Verdict::Inconclusive,
            advice: fault,
        };
        let (support, is_unanimous) =
            (Support::of(&[&baseline, &variant]), variant.is_unanimous(Some(&baseline)));
        Self { effect, evidence, support, parts, is_unanimous }
    }
}

fn judge(rows: &mut [Row], family: Family) {
    let members: Vec<&mut Row> = rows.iter_mut().filter(|row| row.effect.family == family).collect();
    let evidence: Vec<Evidence> = members.iter().map(|row| row.evidence).collect();
    let tests = evidence.iter().filter(|member| member.estimate.is_some()).count();
    for (row, judged) in members.into_iter().zip(judge_family(&evidence)) {
        (row.effect.p_adjusted, row.effect.verdict) = (judged.p_adjusted, judged.verdict);
        if judged.verdict == Verdict::Inconclusive {
            row.effect.advice = Some(advice::to_settle(row, tests));
        }
    }
}
