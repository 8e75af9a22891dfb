//! The functions that a caller gives to drive cohorts, and how they reach a setup.

use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_agents::policy::PolicyFn;
use prelaunch_scenario::{AgentKind, Seat};

use crate::{Error, Setup, StoredActions};

#[derive(Clone, Default)]
pub struct Policies(pub Vec<GivenPolicy>);

#[derive(Clone)]
pub struct GivenPolicy {
    pub seat: Seat,
    pub function: PolicyFn,
}

/// What answers for a cohort whose agent is a policy.
#[derive(Clone)]
pub enum PolicySource {
    Function(PolicyFn),
    Stored(StoredActions),
}

impl Policies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn seats(&self) -> Vec<Seat> {
        self.0.iter().map(|given| given.seat.clone()).collect()
    }

    /// `setups` were loaded with [`Policies::seats`]. Each function must find a cohort, and each such cohort an answer.
    pub fn hand_to<'a>(&self, setups: impl IntoIterator<Item = &'a mut Setup>) -> Result<(), Error> {
        let mut unused = Vec::from_iter(self.0.iter().map(|given| &given.seat));
        for Setup { variant, scenario, agent_files, .. } in setups {
            let cohorts = scenario.cohorts.iter().zip(agent_files);
            for (cohort, files) in
                cohorts.filter(|(it, files)| it.agent.kind() == AgentKind::Policy && files.policy.is_none())
            {
                let name = &cohort.name;
                let is_its = |GivenPolicy { seat, .. }: &&GivenPolicy| {
                    seat.cohort == *name && seat.variant.as_ref().is_none_or(|only| only == variant)
                };
                let given = self.0.iter().find(is_its).ok_or_else(|| {
                    Error::input(format!(
                        "the cohort `{name}` of the variant `{variant}` needs a policy. Give one from Python, as in \
                         prelaunch.run(scenario, policies={{{name:?}: act}}), or change its `agent`"
                    ))
                })?;
                files.policy = Some(PolicySource::Function(Arc::clone(&given.function)));
                unused.retain(|seat| **seat != given.seat);
            }
        }
        unused.first().map_or(Ok(()), |Seat { cohort, .. }| {
            Err(Error::input(format!(
                "the policy for `{cohort}` would drive nothing, since a variant, the sweep or `set` gives that cohort \
                 another `agent`. Remove that `agent`"
            )))
        })
    }
}

impl Setup {
    pub fn has_policy(&self) -> bool {
        self.agent_files.iter().any(|files| files.policy.is_some())
    }

    /// Nothing says that a function will answer as it did before, so no stored run can stand for this one.
    pub fn calls_policy(&self) -> bool {
        self.agent_files.iter().any(|files| matches!(files.policy, Some(PolicySource::Function(_))))
    }

    /// With these answers in place of each policy.
    pub fn repeating(&self, actions: &StoredActions) -> Self {
        let mut setup = self.clone();
        for source in setup.agent_files.iter_mut().filter_map(|files| files.policy.as_mut()) {
            *source = PolicySource::Stored(actions.clone());
        }
        setup
    }

    /// With the built-in surrogate in place of each policy.
    pub fn without_policies(mut self) -> Self {
        for files in self.agent_files.iter_mut().filter(|files| files.policy.is_some()) {
            (files.policy, files.profiles) = (None, vec![Arc::new(Profile::built_in())]);
        }
        self
    }
}
