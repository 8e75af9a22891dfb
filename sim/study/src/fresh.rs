//! How to repeat an experiment so that none of its luck is kept.

use std::collections::BTreeSet;

use prelaunch_core::key_part;
use prelaunch_project::Setup;
use prelaunch_scenario::{Agent, Cohort};

use crate::fitting::fits::Fits;

/// Settings for `--set`. Unlike `--seed`, the scenario's `seed` moves a probe's points too, and so its replies.
pub(crate) fn fresh_sets(setups: &[Setup], seeds: &[u64], probe_seed: u64, fits: &Fits) -> Vec<String> {
    let after = seeds.last().map_or(0, |last| last.saturating_add(1));
    let seed = if after == probe_seed { after.saturating_add(1) } else { after };
    let mut stored = BTreeSet::new();
    for setup in setups {
        for cohort in &setup.scenario.cohorts {
            let Agent::Fitted(_, sampling) = &cohort.agent else { continue };
            if sampling.from.is_none() {
                continue;
            }
            let is_alike = |other: &Cohort| {
                other.name == cohort.name && matches!(&other.agent, Agent::Fitted(_, its) if its == sampling)
            };
            let is_shared = setups.iter().all(|other| other.scenario.cohorts.iter().any(is_alike));
            let variant =
                if is_shared { String::new() } else { format!("variant.{}.", key_part(&setup.variant)) };
            let table = format!("{variant}cohort.{}", key_part(&cohort.name));
            stored.insert(format!("{table}.samples_from=false"));
            stored
                .extend(sampling.calls.is_none().then(|| format!("{table}.samples={}", fits.most_replies())));
        }
    }
    [format!("seed={seed}")].into_iter().chain(stored).collect()
}
