//! The runs that the given folders hold.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::path::{Path, PathBuf};

use prelaunch_core::Metric;
use prelaunch_project::Error;
use prelaunch_results::{Damage, Needed, StoredResult, StoredRun};
use prelaunch_scenario::AgentKind;
use prelaunch_store::StoreError;

use super::manifest::RunEntry;
use super::{DatasetFormat, ExportOptions};
use crate::fork::check_horizon;

/// The little that is kept of each run while others are read.
pub(super) struct Source {
    pub entry: RunEntry,
    pub cohorts: Vec<CohortCounts>,
    pub tokens: Vec<String>,
    pub seconds: u32,
}

pub(super) struct CohortCounts {
    pub name: String,
    pub agent: AgentKind,
    pub vaults: u32,
    /// Beside `OutcomeKind::ALL`.
    pub outcomes: [u64; 5],
    /// Of its settled trades, if it has any.
    pub buy_share: Option<f64>,
}

/// A run that is named twice is taken once. What makes a result doubtful goes to `warnings`.
pub(super) fn find(
    folders: &[PathBuf],
    options: &ExportOptions,
    warnings: &mut Vec<String>,
) -> Result<Vec<Source>, Error> {
    let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
    for folder in folders {
        for (place, settings) in runs_in(folder, warnings)? {
            let run = StoredRun::open(&place)?;
            let absolute = place.canonicalize().map_err(|cause| StoreError::read(&place, cause))?;
            if absolute.to_str().is_none() {
                return Err(Error::input(format!(
                    "rows name their run, so {} must be UTF-8. Rename it",
                    absolute.display()
                )));
            }
            if options.format == DatasetFormat::Preference {
                check_horizon(&run.scenario, options.horizon)?;
            }
            if seen.insert(absolute.clone()) {
                sources.push(Source::of(&run, absolute, settings, options));
            }
        }
    }
    if sources.is_empty() {
        return Err(Error::input("there is no run to export. Give the folder of a run, comparison or sweep"));
    }
    Ok(sources)
}

/// A run's folder, and the value of each of its sweep's axes.
type Placed = (PathBuf, BTreeMap<String, String>);

fn runs_in(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Placed>, Error> {
    let name = folder.display();
    let result = StoredResult::open(folder)?;
    if let Some(result) = &result {
        Damage::refuse(&result.contents().damage(folder, Needed::Replies), folder, "exported")?;
    }
    let (runs, invalid): (Vec<_>, _) = match result {
        Some(StoredResult::Run(_)) => return Ok(vec![(folder.to_owned(), BTreeMap::new())]),
        Some(StoredResult::Comparison(comparison)) => {
            let runs = comparison
                .runs
                .iter()
                .map(|run| (run.digest.is_some(), folder.join(&run.folder), BTreeMap::new()));
            (runs.collect(), comparison.invalid_because())
        }
        Some(StoredResult::Stress(stress)) => {
            let runs = stress
                .runs
                .iter()
                .map(|run| (run.digest.is_some(), folder.join(&run.folder), BTreeMap::new()));
            (runs.collect(), stress.invalid)
        }
        Some(StoredResult::Sweep(sweep)) => {
            let settings = |number| {
                let values = sweep.setting(number).into_iter().flat_map(|setting| setting.values.clone());
                zip(sweep.axes.iter().map(|axis| axis.key.clone()), values).collect()
            };
            let runs = sweep
                .runs
                .iter()
                .map(|run| (run.digest.is_some(), folder.join(&run.folder), settings(run.setting)));
            (runs.collect(), sweep.settings.iter().find_map(|setting| setting.invalid.clone()))
        }
        Some(StoredResult::Probe(_) | StoredResult::Why(_)) | None => {
            return Err(Error::input(format!(
                "{name} holds no finished run, comparison or sweep. Give the folder that one of those commands \
                 printed. If it was interrupted, run it again to finish it"
            )));
        }
    };
    if let Some((_, place, _)) = runs.iter().find(|(finished, ..)| !finished) {
        return Err(Error::input(format!(
            "{name} holds no finished result: {} is missing. Run its command again to finish it, or give the folders \
             of the runs that did finish",
            place.display()
        )));
    }
    warnings.extend(invalid.map(|reason| format!("{name} is invalid as a result: {reason}")));
    Ok(runs.into_iter().map(|(_, place, settings)| (place, settings)).collect())
}

impl Source {
    fn of(
        run: &StoredRun,
        folder: PathBuf,
        settings: BTreeMap<String, String>,
        options: &ExportOptions,
    ) -> Self {
        let StoredRun { summary, scenario, .. } = run;
        let cohorts = scenario.cohorts.iter().map(|cohort| {
            let counts = summary.measures.cohorts.get(&cohort.name).map(|cohort| &cohort.outcomes);
            let outcomes =
                counts.map(|of| [of.observed, of.settled, of.rejected, of.reverted, of.invalid_reply]);
            let (name, agent, vaults) = (cohort.name.clone(), cohort.agent.kind(), cohort.vaults);
            let buy_share = summary.measures.get(Metric::BuyShare, Some(&name), None);
            CohortCounts { name, agent, vaults, buy_share, outcomes: outcomes.unwrap_or_default() }
        });
        Self {
            entry: RunEntry {
                folder,
                digest: summary.digest.clone(),
                variant: summary.variant.clone(),
                seed: summary.seed,
                split: options.split_of(summary.seed),
                trace: scenario.trace.name().to_owned(),
                settings,
            },
            cohorts: cohorts.collect(),
            tokens: scenario.market.tokens.iter().map(|token| token.symbol.clone()).collect(),
            seconds: scenario.duration.0,
        }
    }
}
