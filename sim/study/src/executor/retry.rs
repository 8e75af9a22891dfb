//! Gives another try to the setups that were stopped by another's failure.
//!
//! One refused request stops a client's every call. With a client for each setup, a prompt that is too long, or one
//! dead server, costs only its own runs.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_drive::Session;
use prelaunch_project::{Error, Setup};

use super::Job;

/// `outcomes` lie beside `jobs`. Those of each setup that is tried again are replaced.
pub(super) fn each_setup_alone<T>(
    jobs: &[Job],
    outcomes: &mut [Result<T, Error>],
    session: &mut Session<'_>,
    attempt: impl Fn(&[Job], &Session<'_>) -> Vec<Result<T, Error>>,
) {
    let mut unfinished = BTreeMap::<usize, Vec<usize>>::new();
    jobs.iter().enumerate().for_each(|(at, job)| unfinished.entry(job.run.setup).or_default().push(at));
    unfinished.retain(|_, positions| positions.iter().any(|&at| outcomes[at].is_err()));
    if unfinished.len() < 2 || session.options.offline {
        return;
    }
    let mut hopeless = BTreeSet::new();
    for positions in unfinished.into_values() {
        let own: Vec<Job> = positions.iter().map(|&at| jobs[at]).collect();
        let Some(asked) = questions(own[0].setup).filter(|asked| !hopeless.contains(asked)) else { continue };
        session.reconnect();
        let again = attempt(&own, session);
        hopeless.extend(again.iter().all(Result::is_err).then_some(asked));
        positions.into_iter().zip(again).for_each(|(at, outcome)| outcomes[at] = outcome);
    }
}

/// Which servers a setup asks, and in which words. `None` if it asks none.
fn questions(setup: &Setup) -> Option<String> {
    let asked = setup.cohorts().filter_map(|(cohort, files)| {
        let agent = cohort.agent.model_agent()?;
        let prompts: Vec<String> = files.prompts.iter().map(|prompt| prompt.hash()).collect();
        Some(format!("{:?} {agent:?} {:?} {prompts:?}", setup.scenario.models[&agent.model], cohort.memory))
    });
    Some(asked.collect::<String>()).filter(|asked| !asked.is_empty())
}
