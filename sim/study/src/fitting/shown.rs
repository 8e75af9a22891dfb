//! Whether a probe ever showed its model the difference between two wordings.

use std::path::Path;

use prelaunch_agents::Prompt;
use prelaunch_core::Share;
use prelaunch_project::{Error, LlmPolicy, Setup, prompt_identity};
use prelaunch_scenario::Cohort;

use super::arm::Arm;
use super::samples::{SAMPLES, Samples};
use super::sampling_plan::needs_fit;

/// Whether some request that `now`'s cohort was fitted to is one that `before`'s would not have made at that point.
///
/// `folder` is that of the command which gathered their fits.
pub fn was_shown(before: &Setup, now: &Setup, cohort: &str, folder: &Path) -> Result<bool, Error> {
    let earlier = arms(before, cohort);
    for arm in arms(now, cohort) {
        let probed = folder.join(SAMPLES);
        let samples = Samples::read(arm.from.filter(|_| !probed.exists()).unwrap_or(&probed))?;
        let at = samples.arm_for(&arm.header);
        for point in
            samples.points.iter().filter(|point| at.is_some_and(|at| point.replies.contains_key(&at)))
        {
            let request = |arm: &Arm<'_>| {
                let call = arm.policy.call(&arm.adapt(&point.observation, point.seed), point.seed, 0);
                // A change to a lookup shows only in later turns, so it is taken to be shown.
                let lookups = arm.policy.lookup_templates();
                call.map(|call| {
                    (
                        call.key(&arm.policy.endpoint),
                        Vec::from_iter(lookups.map(Prompt::normal_hash)),
                        arm.policy.model.turns(),
                    )
                })
            };
            let known = earlier.iter().filter(|arm| arm.suits(&point.observation)).map(request);
            if !known.collect::<Result<Vec<_>, _>>()?.contains(&request(&arm)?) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Those of the cohort's wordings that some vault can get.
fn arms<'a>(setup: &'a Setup, cohort: &str) -> Vec<Arm<'a>> {
    let cohorts = &setup.scenario.cohorts;
    let Some(at) = cohorts.iter().position(|each| each.name == cohort) else { return Vec::new() };
    let wordings = if rolls_out(&cohorts[at], setup) { 2 } else { 1 };
    let own: Vec<String> = LlmPolicy::all(setup, at).iter().take(wordings).map(prompt_identity).collect();
    Arm::all(&[setup], needs_fit).into_iter().filter(|arm| own.contains(&arm.header.prompt)).collect()
}

fn rolls_out(cohort: &Cohort, setup: &Setup) -> bool {
    let rollout = cohort.agent.model_agent().and_then(|agent| agent.rollout.as_ref());
    rollout.is_some_and(|rollout| rollout.share > Share::ZERO && rollout.from < setup.scenario.end())
}
