//! `validate`: checks a scenario and every file that it names, tries a user's hook, and runs nothing.

use std::collections::BTreeMap;
use std::path::Path;

pub use prelaunch_market::{Cost as SwapCost, HookTrial, TokenTrial};
use prelaunch_project::{Project, Setup};
use prelaunch_study::{Fits, check_grid};
use serde::Serialize;

use crate::{AgentSource, Error, Options};

/// What a valid scenario would run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// The baseline first.
    pub variants: Vec<String>,
    pub seeds: u32,
    /// The rest is of the baseline. Simulated seconds.
    pub duration: u32,
    pub tokens: usize,
    pub agents: BTreeMap<String, AgentSource>,
    pub warnings: Vec<String>,
    /// By variant, for each that has a user's hook.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hooks: BTreeMap<String, HookTrial>,
}

/// It refuses what `run`, `compare` or `sweep` would refuse.
pub fn validate(scenario: &Path, options: &Options) -> Result<Validation, Error> {
    let project = Project::load(scenario, options)?;
    project.refuse_unread_differences()?;
    check_grid(scenario, options)?;
    Fits::check(&project.setups.iter().collect::<Vec<_>>())?;
    for path in
        project.setups.iter().flat_map(|setup| setup.live_models()).filter_map(|model| model.replies.as_ref())
    {
        let read = prelaunch_llm::read_replies(path)
            .and_then(|mut replies| replies.try_for_each(|reply| reply.map(drop)));
        read.map_err(Error::input)?;
    }
    let trial = |setup: &Setup| Some((setup.variant.clone(), setup.hook_trial.as_deref()?.clone()));
    let baseline = &project.setups[0];
    Ok(Validation {
        variants: project.setups.iter().map(|setup| setup.variant.clone()).collect(),
        seeds: project.experiment().seeds,
        duration: baseline.scenario.duration.0,
        tokens: baseline.scenario.market.tokens.len(),
        agents: AgentSource::of(baseline),
        warnings: project.study.warnings.clone(),
        hooks: project.setups.iter().filter_map(trial).collect(),
    })
}
