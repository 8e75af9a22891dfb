//! What an experiment with fitted agents must have, and what its verdicts must say.

use std::collections::BTreeSet;

use prelaunch_analysis::Effect;
use prelaunch_project::{Error, Project, Setup};
use prelaunch_scenario::{AgentKind, limits};
use prelaunch_stats::{Spread, Verdict, estimate_mean, paired_differences};

use super::fits::Fits;
use super::sampling_plan::needs_fit;

/// The spread of fewer refits says too little about a fit's error.
const FEWEST_SEEDS: u32 = 8;
/// How far beyond the critical value, in standard errors, an effect must lie to be found 80% of the time.
const POWER_MARGIN: f64 = 0.9;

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
            "fitted agents need at least {FEWEST_SEEDS} seeds, not {seeds}: each seed is one refit, and the interval is \
             their spread. Seeds cost no model calls"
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

/// Marks the rows that rest on too many invalid replies, and says how many replies would settle the inconclusive.
pub(crate) fn qualify(results: &mut [Effect], fits: &Fits, project: &Project) {
    let Some(replies) = fits.arms.iter().map(|arm| arm.readings.len()).min() else { return };
    let fault = |setup: &Setup| fits.fault(setup, project.experiment().max_invalid_rate);
    let baseline = fault(&project.setups[0]);
    for setup in &project.setups[1..] {
        let fault = baseline.clone().or_else(|| fault(setup));
        for effect in results.iter_mut().filter(|effect| effect.variant == setup.variant) {
            if fault.is_some() {
                (effect.verdict, effect.advice) = (Verdict::Invalid, fault.clone());
            } else if effect.verdict == Verdict::Inconclusive {
                effect.advice = replies_to_settle(effect, replies).or(effect.advice.take());
            }
        }
    }
}

/// A fit's error falls with the root of its replies.
fn replies_to_settle(effect: &Effect, replies: usize) -> Option<String> {
    let estimate = estimate_mean(&paired_differences(&effect.pairs)?, Spread::OverRefits)?;
    let detectable = estimate.interval[1] - estimate.value + POWER_MARGIN * estimate.standard_error;
    let needed = replies as f64 * (detectable / estimate.value).powi(2).max(1.5);
    Some(if needed <= f64::from(*limits::SAMPLES.end()) {
        let step = libm::pow(10.0, libm::floor(libm::log10(needed)) - 1.0);
        let needed = libm::ceil(needed / step) * step;
        format!(
            "about {needed:.0} replies for each prompt, in place of {replies}, would settle a difference of this size; more seeds would not"
        )
    } else {
        format!(
            "a difference this small needs over {} replies for each prompt; set `experiment.margin.{}` to test for equivalence",
            limits::SAMPLES.end(),
            effect.metric
        )
    })
}
