//! A grid of settings, times the variants, times the seeds.

mod grid;
mod merge;
mod ranking;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use prelaunch_analysis::Refits;
use prelaunch_drive::Session;
use prelaunch_project::{Error, Options, Setup, Update};
use prelaunch_results::{Finished, RunStatus, Shard, Sweep, SweepRun, folder_inputs};
use prelaunch_store::Inputs;

pub use grid::check_grid;
pub use merge::merge;

use crate::executor::{Cluster, Design, OnFailure, PlannedRun, execute};
use crate::fitting::fits::Fits;
use crate::fitting::sampling_plan::needs_probe;
use crate::fresh::fresh_sets;

/// Which runs of a sweep to do. By default, all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Only the settings with these [`Setting::number`]s, if there are any.
    pub only: Vec<usize>,
    pub shard: Option<Shard>,
    /// Each setting gets seeds of its own. That suits training data, and makes a ranking less sure.
    pub fresh_draws: bool,
}

pub fn sweep(
    scenario: &Path,
    selection: &Selection,
    options: &Options,
    cluster: Option<Cluster<'_>>,
) -> Result<Finished<Sweep>, Error> {
    let (mut sweep, setups) = grid::load(scenario, selection, options)?;
    let name = scenario.file_stem().unwrap_or_default().to_string_lossy();
    Session::reuse_or_run(options, &name, &sweep_inputs(&sweep, options), needs_probe(&setups)?, |session| {
        run_settings(&mut sweep, &setups, cluster, session)?;
        ranking::summarise(&mut sweep);
        let was_told = |alert: &String| sweep.fits.iter().any(|fit| fit.warnings.contains(alert));
        let warnings = sweep.alerts.iter().filter(|alert| !was_told(alert)).cloned();
        warnings
            .chain(ranking::idle_axes(&sweep))
            .for_each(|warning| options.tell(Update::Warning(&warning)));
        Ok(sweep)
    })
}

fn sweep_inputs(sweep: &Sweep, options: &Options) -> Inputs {
    let mut parts = BTreeMap::from([
        ("the grid, or a file that it names".to_owned(), sweep.id.clone()),
        ("seeds".to_owned(), format!("{} from {}", sweep.seeds.len(), sweep.seeds[0])),
    ]);
    parts.extend(sweep.shard.map(|shard| ("shard".to_owned(), shard.to_string())));
    parts.extend(sweep.fresh_draws.then(|| ("draws".to_owned(), "fresh".to_owned())));
    folder_inputs("sweep", options, parts)
}

/// Gives the sweep a row for each of its runs. `setups` lie beside its settings.
fn run_settings(
    sweep: &mut Sweep,
    setups: &[Setup],
    cluster: Option<Cluster<'_>>,
    session: &mut Session<'_>,
) -> Result<(), Error> {
    let (first_seed, number) = (sweep.seeds[0], |setup: usize| sweep.settings[setup].number);
    let is_first = |setup: usize, seed: u64| seed == first_seed + sweep.seed_offset(setup);
    let planned = |(setup, seed)| PlannedRun {
        setup,
        seed,
        place: SweepRun::place(number(setup), seed),
        // Every axis changes between the first setting and the last. Each of these runs belongs to one shard, so a
        // sweep costs two runs on the EVM however it is split.
        cross_check: is_first(setup, seed) && (setup == 0 || setup == setups.len() - 1),
    };
    let runs: Vec<PlannedRun> = sweep.slots().map(planned).collect();
    // The shard that has a setting's first seed measures its fit's error, and `merge` takes that along.
    let own = Vec::from_iter(runs.iter().filter(|run| is_first(run.setup, run.seed)).map(|run| run.setup));
    let design = Design { setups, probe_seed: first_seed, runs, on_failure: OnFailure::Isolate, cluster };
    let execution =
        execute(&design, session, |run, summary| SweepRun::finished(sweep, number(run.setup), summary))?;

    let row = |(run, outcome): (&PlannedRun, Result<SweepRun, Error>)| {
        outcome.unwrap_or_else(|error| SweepRun::failed(number(run.setup), run.seed, &error))
    };
    sweep.runs = design.runs.iter().zip(execution.outcomes).map(row).collect();
    sweep.cross_checked_runs = execution.cross_checked;
    sweep.model_calls = session.calls_sent();
    sweep.fresh_sets = fresh_sets(setups, &[sweep.last_seed()], first_seed, &execution.fits);
    let refits = execution.fits.refits(setups, &own, sweep.seeds.len(), session.options, &session.cores)?;
    note_fits(sweep, setups, &execution.fits, own.into_iter().zip(refits).collect());
    Ok(())
}

/// A fitted agent's invalid replies are in its probe, and never show in its runs.
fn note_fits(sweep: &mut Sweep, setups: &[Setup], fits: &Fits, mut refits: BTreeMap<usize, Option<Refits>>) {
    (sweep.fits, sweep.fit_check) = (fits.summaries(), fits.fit_check());
    let mut invalid = BTreeSet::new();
    for (at, (setting, setup)) in sweep.settings.iter_mut().zip(setups).enumerate() {
        let own = refits.remove(&at).flatten().map(|refits| refits.only(sweep.cohort.as_deref()));
        setting.fit = fits.basis(setup, own);
        setting.invalid = fits.fault(setup, sweep.max_invalid_rate);
        invalid.extend(setting.invalid.as_ref().map(|_| setting.number));
    }
    let tainted = sweep.runs.iter_mut().filter(|run| run.digest.is_some() && invalid.contains(&run.setting));
    tainted.for_each(|run| run.status = RunStatus::Invalid);
}
