//! Each owner's text, pooled over the seeds, with the texts whose behaviour a variant changed most first.
//!
//! A text may have a single vault, and there may be thousands, so the largest differences are mostly luck. Those that
//! luck does not explain therefore come first.

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::Metric;
use prelaunch_stats::{ALPHA, critical_z, standard_deviation, weighted_mean};
use serde::{Deserialize, Serialize, Serializer};

use super::Arm;
use crate::{Measures, Metrics, StrategyMeasures};

/// One text, or one group of texts, in one variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StrategyResult {
    pub variant: String,
    pub cohort: String,
    /// Absent for a group. It comes from a user: escape it wherever it is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub group: Option<String>,
    /// In a run, on average.
    #[serde(serialize_with = "whole_if_it_is")]
    pub vaults: f64,
    pub metrics: Metrics,
    /// Its clearest difference from the baseline.
    pub change: Option<StrategyChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StrategyChange {
    pub metric: Metric,
    pub baseline: f64,
    pub variant: f64,
    pub difference: f64,
    /// It is larger than the luck of so many texts and metrics would make it.
    pub stands_out: bool,
}

/// The cohort, the text and the group.
type Key<'a> = (&'a str, Option<&'a str>, Option<&'a str>);
/// One for each seed.
type Runs<'a> = Vec<Option<&'a StrategyMeasures>>;

/// `list` picks a run's texts or its groups. The baseline's rows come last.
pub fn by_strategy(arms: &[Arm], list: fn(&Measures) -> &[StrategyMeasures]) -> Vec<StrategyResult> {
    let gathered = Vec::from_iter(arms.iter().map(|arm| gather(arm, list)));
    let Some((baseline, variants)) = gathered.split_first() else { return Vec::new() };
    let mut rows = Vec::new();
    for (arm, own) in zip(&arms[1..], variants) {
        let gaps =
            |(key, runs)| (key, runs, baseline.get(key).map_or(Vec::new(), |before| gaps(before, runs)));
        rows.extend(own.iter().map(gaps).map(|row| (arm.name, row)));
    }
    let critical =
        critical_z(ALPHA / rows.iter().map(|(_, (.., gaps))| gaps.len()).sum::<usize>().max(1) as f64);
    // What a vault does comes before what it writes. A few vaults' change is discounted by two standard errors.
    let weight = |&(change, errors): &(StrategyChange, f64)| {
        let surely = change.difference.abs() * (1.0 - 2.0 / errors);
        if errors > critical {
            critical + surely + f64::from(!change.metric.is_built_in_label())
        } else {
            errors
        }
    };
    let mut ranked = Vec::from_iter(rows.into_iter().map(|(variant, (key, runs, gaps))| {
        let clearest = gaps.into_iter().rev().max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let change =
            clearest.map(|(change, errors)| StrategyChange { stands_out: errors > critical, ..change });
        (clearest.as_ref().map_or(-1.0, weight), key, pooled(variant, key, runs, change))
    }));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ranks = BTreeMap::from_iter(ranked.iter().enumerate().rev().map(|(rank, (_, key, _))| (*key, rank)));
    let mut before = Vec::from_iter(baseline);
    before.sort_by_key(|(key, _)| ranks.get(key).copied().unwrap_or(usize::MAX));
    let before = before.into_iter().map(|(key, runs)| pooled(arms[0].name, key, runs, None));
    ranked.into_iter().map(|(.., row)| row).chain(before).collect()
}

fn gather<'a>(arm: &Arm<'a>, list: fn(&Measures) -> &[StrategyMeasures]) -> BTreeMap<Key<'a>, Runs<'a>> {
    let mut all = BTreeMap::new();
    for (seed, run) in arm.runs.iter().enumerate() {
        for row in run.iter().flat_map(|run| list(run.measures)) {
            let key = (row.cohort.as_str(), row.text.as_deref(), row.group.as_deref());
            all.entry(key).or_insert_with(|| vec![None; arm.runs.len()])[seed] = Some(row);
        }
    }
    all
}

fn pooled(
    variant: &str,
    (cohort, text, group): &Key,
    runs: &Runs,
    change: Option<StrategyChange>,
) -> StrategyResult {
    let metrics = BTreeMap::from_iter(runs.iter().flatten().flat_map(|run| run.metrics.iter()));
    StrategyResult {
        variant: variant.to_owned(),
        cohort: (*cohort).to_owned(),
        text: text.map(str::to_owned),
        group: group.map(str::to_owned),
        vaults: runs.iter().flatten().map(|run| f64::from(run.vaults)).sum::<f64>() / runs.len() as f64,
        metrics: metrics.into_keys().map(|metric| (metric, mean(metric, runs))).collect(),
        change,
    }
}

/// A rate is pooled by what it counts, and any other metric by vaults.
fn mean(metric: Metric, runs: &Runs) -> Option<f64> {
    let weight = |run: &StrategyMeasures| run.out_of.count(metric).unwrap_or(run.vaults.into()) as f64;
    let values = || runs.iter().flatten().filter_map(|run| Some((run.metrics.get(metric)?, weight(run))));
    values().next().map(|_| weighted_mean(values()))
}

/// For each rate that both sides have: the change, and how many standard errors it is.
fn gaps(before: &Runs, after: &Runs) -> Vec<(StrategyChange, f64)> {
    let gap = |metric: Metric| {
        let counted = |runs: &Runs| {
            runs.iter().flatten().filter_map(|run| run.out_of.count(metric)).sum::<u64>() as f64
        };
        let ([baseline, variant], counts) =
            ([mean(metric, before)?, mean(metric, after)?], [before, after].map(counted));
        let rate = (baseline * counts[0] + variant * counts[1] + 1.0) / (counts[0] + counts[1] + 2.0);
        let by_counts = (rate * (1.0 - rate) * (1.0 / counts[0] + 1.0 / counts[1])).sqrt();
        // One vault's decisions are alike, which only the seeds show.
        let difference = |(a, b): (&Option<&StrategyMeasures>, &Option<&StrategyMeasures>)| {
            Some((*b)?.metrics.get(metric)? - (*a)?.metrics.get(metric)?)
        };
        let each = Vec::from_iter(zip(before, after).filter_map(difference));
        let by_seeds = standard_deviation(&each).map_or(0.0, |spread| spread / (each.len() as f64).sqrt());
        let change =
            StrategyChange { metric, baseline, variant, difference: variant - baseline, stands_out: false };
        (counts[0].min(counts[1]) > 0.0).then(|| (change, change.difference.abs() / by_counts.max(by_seeds)))
    };
    let metrics = BTreeMap::from_iter(after.iter().flatten().flat_map(|run| run.metrics.iter()));
    // It would only mirror paralysis.
    metrics.into_keys().filter(|&metric| metric != Metric::TradeRate).filter_map(gap).collect()
}

fn whole_if_it_is<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 {
        serializer.serialize_u64(*number as u64)
    } else {
        serializer.serialize_f64(*number)
    }
}
