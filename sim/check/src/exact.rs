//! The exact gate: one run against its record in the baseline file.

use std::collections::BTreeMap;

use prelaunch_core::{Metric, Span};
use prelaunch_results::{CaseKind, CaseOutcome, CheckCase, MovedMetric, Summary};

use crate::baseline::{FIT_METHOD, Record, metrics};

pub(super) const UPDATE: &str =
    "If that is intended, run `prelaunch check --update` and commit the baseline file";
pub(super) const REFITTED: &str = "the baseline was written by an earlier release, whose fitted agents were of another kind. \
    This one asks the model other questions and fits rules to its replies, so the runs differ even if you changed nothing. \
    On an unchanged checkout, run `prelaunch check --update`, with the model running unless the cohort has `samples_from`. \
    Then commit the baseline file, and export any file of replies again";
pub(super) const EMPTY: &str = "no vault decided anything, so the run tests nothing. Lengthen `duration`";

/// Earlier releases valued these as if each vault alone sold.
const REVALUED: [Metric; 2] = [Metric::MedianReturn, Metric::ProfitableShare];

/// Only what the record holds is compared, so a later release with more metrics passes an old one.
///
/// `prompts` has each set of hashes under which a baseline may know the run's prompts.
pub(super) fn judge(
    run: &Summary,
    prompts: &[BTreeMap<String, String>],
    record: &Record,
    is_fitted: bool,
) -> CheckCase {
    let case = |outcome, detail: &str| CheckCase::new(CaseKind::Exact, &run.variant, outcome, detail);
    if run.measures.decisions == 0 {
        return case(CaseOutcome::Fail, EMPTY);
    }
    let now = metrics(run, run.measures.cohorts.keys().map(String::as_str));
    let mut stored: Vec<_> = record.metrics.iter().collect();
    stored.sort_by_key(|(name, _)| {
        Metric::ALL.iter().position(|metric| metric.name() == *name).unwrap_or(usize::MAX)
    });
    let moved = stored.iter().filter_map(|&(name, &baseline)| {
        let now = *now.get(name)?;
        (now != baseline).then(|| MovedMetric::new(name, baseline, now))
    });
    let (revalued, moved): (Vec<MovedMetric>, Vec<MovedMetric>) =
        moved.partition(|moved| record.values_each_vault_alone() && is_revalued(&moved.metric));

    let mut faults = Vec::new();
    if !prompts.contains(&record.prompts) {
        faults.push("a prompt has changed, which only `check --against` can judge".to_owned());
    }
    if run.seed != record.seed {
        faults.push(format!("the baseline is of seed {}, not {}", record.seed, run.seed));
    } else if run.digest != record.digest || run.measures.decisions != record.decisions {
        faults.push(format!("the runs first parted {}", parting(run, record)));
    } else if !moved.is_empty() {
        faults.push("the events are the same, but they are measured differently".to_owned());
    }
    let unmeasured = record.metrics.keys().map(String::as_str).filter(|&name| !now.contains_key(name));
    let unrecorded =
        Metric::HEADLINE.map(Metric::name).into_iter().filter(|&name| !record.metrics.contains_key(name));
    faults.extend(unmeasured.take(1).map(|name| format!("the run has no metric `{name}`")));
    faults.extend(unrecorded.take(1).map(|name| format!("the baseline has no metric `{name}`")));
    if faults.is_empty() {
        let alike = record.metrics.len() - revalued.len();
        let mut detail = format!("seed {} gives the stored digest and {alike} metrics", run.seed);
        if !revalued.is_empty() {
            let names: Vec<&str> = revalued.iter().map(|moved| moved.metric.as_str()).collect();
            detail += &format!(
                ". It differs only in {}, which this release corrected: the baseline valued each vault as if it alone \
                 sold. Run `prelaunch check --update` to have them checked again",
                names.join(", ")
            );
        }
        return case(CaseOutcome::Pass, &detail);
    }
    let detail = match is_fitted && record.fit_method != Some(FIT_METHOD) {
        true => format!("{}; {REFITTED}", faults.join("; ")),
        false => format!("{}. {UPDATE}", faults.join("; ")),
    };
    let mut failed = case(CaseOutcome::Fail, &detail);
    failed.moved = moved;
    failed
}

/// `name` may start with a cohort's.
fn is_revalued(name: &str) -> bool {
    REVALUED.iter().any(|metric| name.rsplit('.').next() == Some(metric.name()))
}

/// In simulated time.
fn parting(run: &Summary, record: &Record) -> String {
    let time = |hour: u16| {
        if hour == 0 { "the start".to_owned() } else { Span::minutes(u32::from(hour) * 60).to_string() }
    };
    let hours: BTreeMap<u16, &String> =
        record.hours.iter().filter_map(|(hour, digest)| Some((hour.parse().ok()?, digest))).collect();
    let mut alike = 0;
    for (&hour, &stored) in hours.range(1..) {
        match run.hourly_digests.get(usize::from(hour) - 1) {
            Some(digest) if digest.starts_with(stored.as_str()) => alike = hour,
            _ => return format!("between {} and {}", time(alike), time(hour)),
        }
    }
    format!("between {} and the end", time(alike))
}
