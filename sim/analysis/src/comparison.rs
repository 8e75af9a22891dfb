//! The paired comparison of variants that ran on the same seeds. The unit is one run, never one vault.

mod advice;
mod effect;

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_core::Metric;
use prelaunch_scenario::Experiment;
use prelaunch_stats::{Evidence, Spread, Verdict, estimate_mean, judge_family, mean, paired_differences};

pub use self::effect::{Effect, Family, WHOLE_MARKET};
use crate::Measures;

/// One variant's runs.
#[derive(Clone, Debug)]
pub struct Arm<'a> {
    pub name: &'a str,
    /// One for each seed, in the same order in every arm. `None` is a run that is missing.
    pub runs: Vec<Option<&'a Measures>>,
}

/// Judges each later arm against the first, on every metric.
///
/// The experiment's own scope comes first, then the other cohorts, then the windows. Within a scope, each
/// variant has its primary metric, then the headline ones, then the rest.
pub fn compare(arms: &[Arm], experiment: &Experiment, spread: Spread) -> Vec<Effect> {
    let Some((baseline, variants)) = arms.split_first() else { return Vec::new() };
    let seeds = arms.iter().map(|arm| arm.runs.len()).max().unwrap_or(0);
    let fault = |arm: &Arm| arm.fault(seeds, experiment.max_invalid_rate);
    let mut metrics = Metric::ALL.to_vec();
    metrics.sort_by_key(|&metric| Family::of(metric, experiment.primary));
    let mut rows = Vec::new();
    for scope in Scope::all(arms, experiment) {
        for variant in variants.iter().filter(|arm| scope.is_own || baseline.has(scope) && arm.has(scope)) {
            let fault = fault(baseline).or_else(|| fault(variant));
            for &metric in &metrics {
                let pair = |seed| {
                    [baseline, variant].map(|arm| arm.run(seed)?.get(metric, scope.cohort, scope.window))
                };
                let pairs = (0..seeds).map(pair).collect();
                rows.push(Row::new(variant.name, metric, scope, pairs, fault.clone(), experiment, spread));
            }
        }
    }
    Family::ALL.iter().for_each(|&family| judge(&mut rows, family, spread));
    rows.into_iter().map(|row| row.effect).collect()
}

impl<'a> Arm<'a> {
    fn run(&self, seed: usize) -> Option<&'a Measures> {
        self.runs.get(seed).copied().flatten()
    }

    /// A variant may add or drop a cohort or a window, which then has nothing to be compared with.
    fn has(&self, scope: Scope) -> bool {
        self.runs.iter().flatten().all(|run| run.scope(scope.cohort, scope.window).is_some())
    }

    /// Why its numbers cannot be trusted. Each cohort is judged alone, or a crowd would dilute a broken pilot.
    pub fn fault(&self, seeds: usize, max_invalid_rate: f64) -> Option<String> {
        let missing = seeds - self.runs.iter().flatten().count();
        if missing > 0 {
            return Some(advice::missing_runs(self.name, missing, seeds));
        }
        let cohorts = self.runs.iter().flatten().flat_map(|run| &run.cohorts);
        let replies = cohorts.map(|(name, cohort)| (name, [cohort.outcomes.invalid_reply, cohort.decisions]));
        too_many_invalid(self.name, replies, max_invalid_rate)
    }
}

/// Pools each cohort's invalid replies and decisions over runs, and describes the first cohort above the limit.
pub fn too_many_invalid<'a>(
    variant: &str,
    replies: impl Iterator<Item = (&'a String, [u64; 2])>,
    limit: f64,
) -> Option<String> {
    let mut pooled = BTreeMap::<&str, (u64, u64)>::new();
    for (cohort, counts) in replies {
        let (invalid, all) = pooled.entry(cohort).or_default();
        *invalid += counts[0];
        *all += counts[1];
    }
    let too_many = |(invalid, all): (u64, u64)| invalid as f64 / all.max(1) as f64 > limit;
    let (cohort, (invalid, all)) = pooled.into_iter().find(|&(_, counts)| too_many(counts))?;
    Some(advice::invalid_replies(variant, cohort, invalid, all, limit))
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
    fn all(arms: &[Arm<'a>], experiment: &'a Experiment) -> Vec<Self> {
        let runs = || arms.iter().flat_map(|arm| arm.runs.iter().flatten().copied());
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

    /// What its rows say in their `cohort` field.
    fn cohort_label(self, experiment: &Experiment) -> Option<&'a str> {
        let market = experiment.cohort.as_ref().map(|_| WHOLE_MARKET);
        self.cohort.or(market).filter(|_| !self.is_own)
    }
}

/// An effect whose verdict still waits for the rest of its family.
struct Row {
    effect: Effect,
    evidence: Evidence,
}

impl Row {
    fn new(
        variant: &str,
        metric: Metric,
        scope: Scope,
        pairs: Vec<[Option<f64>; 2]>,
        fault: Option<String>,
        experiment: &Experiment,
        spread: Spread,
    ) -> Self {
        let mean_of =
            |side: usize| mean(pairs.iter().map(|pair| pair[side]).collect::<Option<Vec<_>>>()?.into_iter());
        let differences = paired_differences(&pairs).unwrap_or_default();
        let estimate = estimate_mean(&differences, spread);
        let evidence = Evidence {
            estimate,
            invalid: fault.is_some(),
            identical: !differences.is_empty() && pairs.iter().all(|[baseline, variant]| baseline == variant),
            margin: experiment.margins.get(&metric).copied(),
        };
        let effect = Effect {
            variant: variant.to_owned(),
            metric,
            cohort: scope.cohort_label(experiment).map(str::to_owned),
            window: scope.window.map(str::to_owned),
            family: if scope.is_own { Family::of(metric, experiment.primary) } else { Family::Exploratory },
            baseline_mean: mean_of(0),
            variant_mean: mean_of(1),
            difference: mean(differences.into_iter()),
            interval: estimate.map(|estimate| estimate.interval),
            p: estimate.map(|estimate| estimate.p),
            p_adjusted: None,
            verdict: Verdict::Inconclusive,
            advice: fault,
            pairs,
        };
        Self { effect, evidence }
    }
}

fn judge(rows: &mut [Row], family: Family, spread: Spread) {
    let members: Vec<&mut Row> = rows.iter_mut().filter(|row| row.effect.family == family).collect();
    let evidence: Vec<Evidence> = members.iter().map(|row| row.evidence).collect();
    let tests = evidence.iter().filter(|member| member.estimate.is_some()).count();
    for (Row { effect, .. }, judged) in members.into_iter().zip(judge_family(&evidence)) {
        (effect.p_adjusted, effect.verdict) = (judged.p_adjusted, judged.verdict);
        if effect.verdict == Verdict::Inconclusive {
            effect.advice = Some(advice::to_settle(effect, tests, spread));
        }
    }
}
