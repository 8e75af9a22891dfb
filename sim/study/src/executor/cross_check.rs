//! Repeats native runs on the EVM, which must give the same digests.

use prelaunch_drive::{Session, progress_steps, run_unstored};
use prelaunch_project::{Chain, Error, StoredActions, Update};
use prelaunch_results::{ACTIONS, Document, Summary};

use super::{Job, wants_cross_check};

/// Of the finished jobs that are marked for it, if the options ask for it. It gives their number.
pub(super) fn on_the_evm(jobs: &[Job], session: &Session<'_>) -> Result<usize, Error> {
    if !wants_cross_check(session.options) {
        return Ok(0);
    }
    let mut runs = Vec::new();
    for job in jobs.iter().filter(|job| job.run.cross_check) {
        let folder = session.path().join(&job.run.place);
        let Some(native) = Summary::read(&folder)? else { continue };
        // A policy may draw at random, so the EVM gets the answers that it gave.
        let actions =
            job.setup.has_policy().then(|| StoredActions::read(&folder.join(ACTIONS), &job.setup.scenario));
        let repeating = |actions| job.setup.repeating(&StoredActions { digest: None, ..actions });
        runs.push((actions.transpose()?.map_or_else(|| job.setup.clone(), repeating), native));
    }
    let steps = runs.iter().map(|(setup, _)| progress_steps(setup)).sum();
    session.options.tell(Update::Stage { name: "checking on the EVM", steps });
    let checked = session.cores.map(&runs, 0, |(setup, native), core| {
        let evm = run_unstored(setup, Chain::Evm, session, core)?;
        if evm.digest == native.digest {
            return Ok(());
        }
        let hours_alike = evm.hourly_digests.iter().zip(&native.hourly_digests).take_while(|(a, b)| a == b).count();
        Err(Error::bug(
            format!(
                "variant `{}` with seed {} gives another digest on the EVM than natively, from hour {} on. This is a \
                 bug in prelaunch; please report it with the scenario, and use --chain evm until it is mended",
                setup.variant,
                native.seed,
                hours_alike + 1
            ),
        ))
    });
    checked.into_iter().collect::<Result<(), Error>>().map(|()| runs.len())
}
