//! From a setup to an engine that is ready to run.

use std::sync::Arc;

use prelaunch_chain::Backend;
use prelaunch_engine::{Engine, Policy};
use prelaunch_project::{AgentFiles, Chain, Error, PolicySource, Setup};
use prelaunch_scenario::{Agent, Cohort};

/// `policies` has one for each cohort.
pub fn start_engine(setup: &Setup, policies: Vec<Policy>, chain: Chain) -> Result<Engine, Error> {
    let backend = Backend::from_name(chain.name()).expect("each chain has a backend of its name");
    Engine::new(Arc::clone(&setup.scenario), policies, backend).map_err(Error::bug)
}

/// By cohort. The polls of a model, of a function, or of an agent that is still to be fitted, are left to the caller.
pub fn policies(setup: &Setup) -> Vec<Policy> {
    let policy =
        |(cohort, files): (&Cohort, &AgentFiles)| match (&cohort.agent, &files.policy, &files.profiles[..]) {
            (Agent::Script(steps), ..) => Policy::Script(steps.as_slice().into()),
            (_, Some(PolicySource::Stored(actions)), _) => Policy::Repeated(Arc::clone(&actions.answers)),
            (.., [before, after] | [before @ after]) => Policy::Surrogate([before, after].map(Arc::clone)),
            _ => Policy::External,
        };
    setup.cohorts().map(policy).collect()
}
