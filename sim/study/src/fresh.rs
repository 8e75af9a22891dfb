//! How to repeat an experiment so that none of its luck is kept.

use std::collections::BTreeSet;

use prelaunch_core::key_part;
use prelaunch_project::Setup;
use prelaunch_scenario::{Agent, Cohort, Sampling};

use crate::fitting::fits::Fits;

/// Settings for `--set`. Unlike `--seed`, the scenario's `seed` moves a probe's points too, and so its replies.
pub(crate) fn fresh_sets(setups: &[Setup], seeds: &[u64], probe_seed: u64, fits: &Fits) -> Vec<String> {
    let after = seeds.last().map_or(0, |last| last.saturating_add(1));
    let seed = if after == probe_seed { after.saturating_add(1) } else { after };
    let mut stored = BTreeSet::new();
    for (table, sampling) in fitted_cohorts(setups).filter(|(_, sampling)| sampling.from.is_some()) {
        stored.insert(format!("{table}.samples_from=false"));
        stored.extend(sampling.calls.is_none().then(|| format!("{table}.samples={}", fits.most_replies())));
    }
    [format!("seed={seed}")].into_iter().chain(stored).collect()
}

/// Settings for `--set` that give each fitted prompt so many replies.
pub(crate) fn more_samples(setups: &[Setup], samples: usize) -> Vec<String> {
    let mut sets = BTreeSet::new();
    for (table, sampling) in fitted_cohorts(setups) {
        sets.insert(format!("{table}.samples={samples}"));
        sets.extend(sampling.from.is_some().then(|| format!("{table}.samples_from=false")));
    }
    Vec::from_iter(sets)
}

/// Each with the dotted key of the table in which to change it.
fn fitted_cohorts(setups: &[Setup]) -> impl Iterator<Item = (String, &Sampling)> {
    let cohorts =
        setups.iter().flat_map(|setup| setup.scenario.cohorts.iter().map(move |cohort| (setup, cohort)));
    cohorts.filter_map(|(setup, cohort)| {
        let Agent::Fitted(_, sampling) = &cohort.agent else { return None };
        let is_alike = |other: &Cohort| {
            other.name == cohort.name && matches!(&other.agent, Agent::Fitted(_, its) if its == sampling)
        };
        let is_shared = setups.iter().all(|other| other.scenario.cohorts.iter().any(is_alike));
        let variant =
            if is_shared { String::new() } else { format!("variant.{}.", key_part(&setup.variant)) };
        Some((format!("{variant}cohort.{}", key_part(&cohort.name)), sampling))
    })
}
