//! One variant's runs, and whether they can be trusted.

use std::collections::BTreeMap;

use prelaunch_core::Metric;
use serde::{Deserialize, Serialize};

use super::{Column, Refits, advice};
use crate::Measures;

/// One variant's runs.
#[derive(Clone, Debug, Default)]
pub struct Arm<'a> {
    pub name: &'a str,
    /// One for each seed, in the same order in every arm. `None` is a run that is missing.
    pub runs: Vec<Option<Run<'a>>>,
    /// If it has fitted agents.
    pub fit: Option<FitBasis>,
    /// Why its fit cannot be used. A fitted agent's invalid replies are in its probe, and never show in its runs.
    pub fit_fault: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub digest: &'a str,
    pub measures: &'a Measures,
}

/// What a variant's fitted agents rest on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitBasis {
    /// A hash for each of their prompts.
    pub prompts: Vec<String>,
    /// The fewest replies behind any of them.
    pub replies: usize,
    /// Among the replies to all of them.
    pub invalid_replies: usize,
    /// A warning for each of them under which the guards would reject over half of the model's trades.
    pub rejected: Vec<String>,
    /// Why it supports no verdict.
    pub too_weak: Option<String>,
    /// What its stand-ins get wrong, if one failed its check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_check: Option<String>,
    /// Absent where each seed had a refit of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refits: Option<Refits>,
}

impl Arm<'_> {
    /// No cohort means the whole market, and no window the whole run.
    pub fn column(&self, metric: Metric, cohort: Option<&str>, window: Option<&str>) -> Column<'_> {
        let runs = self.runs.iter().map(|run| {
            let Run { digest, measures } = (*run)?;
            let (metrics, out_of) = measures.scope_with_denominators(cohort, window)?;
            Some((digest, metrics, out_of))
        });
        Column::new(metric, runs, self.fit.as_ref()).in_scope(cohort, window)
    }

    /// Of the runs that finished.
    pub fn measures(&self) -> impl Iterator<Item = &Measures> + Clone {
        self.runs.iter().flatten().map(|run| run.measures)
    }

    /// Why its numbers cannot be trusted. Each cohort is judged alone, or a crowd would dilute a broken pilot.
    pub fn fault(&self, seeds: usize, max_invalid_rate: f64) -> Option<String> {
        let missing = seeds - self.measures().count();
        if missing > 0 {
            return Some(advice::missing_runs(self.name, missing, seeds));
        }
        let cohorts = self.measures().flat_map(|run| &run.cohorts);
        let replies = cohorts.map(|(name, cohort)| (name, [cohort.outcomes.invalid_reply, cohort.decisions]));
        self.fit_fault.clone().or_else(|| too_many_invalid(self.name, replies, max_invalid_rate))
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
