//! What an experiment with fitted agents must have, and what its verdicts must say.

use std::collections::BTreeSet;

use prelaunch_project::{Error, Setup};
use prelaunch_scenario::AgentKind;

use super::fits::Fits;
use super::sampling_plan::needs_fit;

/// Fewer say too little about the market's noise to tell it from a fit's error.
const FEWEST_SEEDS: u32 = 8;

/// Refuses, before anything runs, an experiment whose intervals would leave out the error of its fits.
pub fn check_experiment(setups: &[&Setup], seeds: u32) -> Result<(), Error> {
    let fitted = || {
        setups
            .iter()
            .flat_map(|setup| &setup.scenario.cohorts)
            .filter(|cohort| cohort.agent.kind() == AgentKind::Fitted)
    };
    if let Some(cohort) = fitted().find(|cohort| !needs_fit(cohort)) {
        return Err(Error::input(format!(
            "the fitted cohort `{}` names a `profile`, which cannot be refitted, so an interval would leave out the \
             fit's error. Give its replies with `samples_from` instead",
            cohort.name
        )));
    }
    if fitted().next().is_some() && seeds < FEWEST_SEEDS {
        return Err(Error::input(format!(
            "fitted agents need at least {FEWEST_SEEDS} seeds, not {seeds}: fewer cannot tell the market's noise \
             from the fit's error. A fitted agent's runs cost no model calls"
        )));
    }
    Fits::check(setups)
}

/// Surrogates whose profiles were fitted to different prompts differ by the fits' errors too, on every seed alike.
pub(crate) fn fixed_fits_warning(setups: &[Setup]) -> Option<String> {
    let sources = |setup: &Setup| {
        let profiles = setup
            .agent_files
            .iter()
            .flat_map(|files| &files.profiles)
            .filter(|profile| profile.source.is_some());
        profiles.map(|profile| profile.to_toml()).collect::<Vec<_>>()
    };
    (setups.iter().map(sources).collect::<BTreeSet<_>>().len() > 1).then(|| {
        "the variants use fitted profiles as plain surrogates, so these intervals leave out the fits' error, and would \
         call equal prompts different most of the time. To compare prompts, use `agent = \"fitted\"` with `samples_from`"
            .to_owned()
    })
}
