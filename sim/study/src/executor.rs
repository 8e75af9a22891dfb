//! The one path from a design to its runs, under `compare`, `sweep` and `check`.

mod cross_check;
mod retry;

use std::path::PathBuf;

use prelaunch_drive::{RemoteRun, Session, progress_steps, run_within};
use prelaunch_project::{Chain, Error, ErrorKind, Options, Setup, Update};
use prelaunch_results::{SUMMARY, Summary};

use crate::budget::refuse_sure_excess;
use crate::fitting::fits::Fits;

/// Which runs an experiment needs.
pub struct Design<'a> {
    /// The baseline first. All are fitted, even those with no run here, since the points of a probe depend on them all.
    pub setups: &'a [Setup],
    pub probe_seed: u64,
    pub runs: Vec<PlannedRun>,
    pub on_failure: OnFailure,
    /// Is first offered the runs that need no server. Whatever it leaves undone is run here.
    pub cluster: Option<Cluster<'a>>,
}

pub struct PlannedRun {
    /// A position in [`Design::setups`].
    pub setup: usize,
    pub seed: u64,
    /// Its folder, within the session's.
    pub place: PathBuf,
    /// If it runs natively, it is repeated on the EVM.
    pub cross_check: bool,
}

/// What one failed run means for the others. Either way, the runs that finished are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    /// The setups are judged together, so bad input or a bug in any run leaves no result.
    FailTogether,
    /// Each setup stands alone, so those that another's failure stopped are tried again.
    Isolate,
}

/// Does runs on other machines.
pub type Cluster<'a> = &'a dyn Fn(Vec<RemoteRun>);

pub struct Execution<T> {
    pub fits: Fits,
    /// Beside [`Design::runs`]: each with its seed and its fitted profiles.
    pub setups: Vec<Setup>,
    /// Beside [`Design::runs`].
    pub outcomes: Vec<Result<T, Error>>,
    /// How many native runs were repeated on the EVM, with the same digest.
    pub cross_checked: usize,
}

/// Checks the budgets, fits the fitted agents, does the runs that are not stored yet, and checks some on the EVM.
///
/// It holds only what `keep` makes of each run's summary, since a sweep may have very many.
pub fn execute<T: Send>(
    design: &Design<'_>,
    session: &mut Session<'_>,
    keep: impl Fn(&PlannedRun, Summary) -> T + Sync,
) -> Result<Execution<T>, Error> {
    check_budgets(design, session)?;
    let fits = Fits::gather(&Vec::from_iter(design.setups), design.probe_seed, session)?;
    execute_with(fits, design, session, keep)
}

/// The same, with fits that the caller has made.
pub fn execute_with<T: Send>(
    fits: Fits,
    design: &Design<'_>,
    session: &mut Session<'_>,
    keep: impl Fn(&PlannedRun, Summary) -> T + Sync,
) -> Result<Execution<T>, Error> {
    let Design { setups, runs, .. } = design;
    let fitted = Vec::from_iter(setups.iter().map(|setup| fits.fitted(setup)));
    let seeded = Vec::from_iter(runs.iter().map(|run| fitted[run.setup].with_seed(run.seed)));
    let jobs: Vec<Job> = runs.iter().zip(&seeded).map(|(run, setup)| Job { run, setup }).collect();
    if let Some(cluster) = design.cluster.filter(|_| session.rebuild.is_none()) {
        cluster(jobs.iter().filter_map(|job| RemoteRun::new(job.setup, &job.run.place, session)).collect());
    }

    let attempt = |jobs: &[Job], session: &Session<'_>| run_all(jobs, session, &keep);
    let mut outcomes = attempt(&jobs, session);
    if design.on_failure == OnFailure::Isolate {
        retry::each_setup_alone(&jobs, &mut outcomes, session, attempt);
    }
    if let Some(error) = design.on_failure.fatal_error(&outcomes) {
        return Err(error.clone());
    }

    let cross_checked = if outcomes.iter().all(Result::is_ok) {
        cross_check::on_the_evm(&jobs, session)?
    } else {
        // Only a run that failed can have left calls in flight, which are counted once they end.
        session.client.finish();
        0
    };
    Ok(Execution { fits, setups: seeded, outcomes, cross_checked })
}

/// Whether these options ask for native runs to be repeated on the EVM.
pub fn wants_cross_check(options: &Options) -> bool {
    options.chain == Chain::Native && options.cross_check
}

/// A planned run that is ready to start.
#[derive(Clone, Copy)]
struct Job<'a> {
    run: &'a PlannedRun,
    setup: &'a Setup,
}

/// Refuses, before any call, runs that are sure to exceed a budget.
fn check_budgets(Design { setups, runs, .. }: &Design<'_>, session: &Session<'_>) -> Result<(), Error> {
    let has_prompts = |setup: &Setup| setup.agent_files.iter().any(|files| !files.prompts.is_empty());
    let is_finished = |run: &PlannedRun| session.path().join(&run.place).join(SUMMARY).exists();
    let unpaid = runs.iter().filter(|run| has_prompts(&setups[run.setup]) && !is_finished(run));
    let unpaid: Vec<Setup> = unpaid.map(|run| setups[run.setup].with_seed(run.seed)).collect();
    refuse_sure_excess(&unpaid, session.options)
}

/// In parallel. A run that fails leaves the others standing.
fn run_all<T: Send>(
    jobs: &[Job],
    session: &Session<'_>,
    keep: &(impl Fn(&PlannedRun, Summary) -> T + Sync),
) -> Vec<Result<T, Error>> {
    let steps = jobs.iter().map(|job| progress_steps(job.setup)).sum();
    session.options.tell(Update::Stage { name: &format!("{} runs", jobs.len()), steps });
    let models = jobs.iter().flat_map(|job| job.setup.live_models());
    // A policy sees more than one run at a time only if `jobs` says so.
    let may_overlap = !session.options.offline && session.options.policies.is_empty();
    let waiting = models.map(|model| model.concurrency).max().filter(|_| may_overlap).unwrap_or(0);
    session.cores.map(jobs, waiting, |Job { run, setup }, core| {
        run_within(&run.place, setup, session, core).map(|summary| keep(run, summary))
    })
}

impl OnFailure {
    /// The error that leaves no result at all, if there is one.
    fn fatal_error<T>(self, outcomes: &[Result<T, Error>]) -> Option<&Error> {
        let errors = || outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
        match self {
            Self::FailTogether => errors().find(|error| error.kind() != ErrorKind::Unfinished),
            // Bad input, such as a missing key, stopped every run.
            Self::Isolate => {
                let refused = errors().filter(|error| error.kind() == ErrorKind::Input).count();
                errors().next().filter(|_| refused == outcomes.len())
            }
        }
    }
}
