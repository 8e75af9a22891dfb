//! Who made a decision.

use prelaunch_core::Decision;
use prelaunch_scenario::{AgentKind, Scenario};

/// Only a [`Decider::Model`] read a prompt, so only its decisions have a transcript, labels and recorded replies.
///
/// Events do not store this. Today it follows from the kind of the cohort's agent, and this is the one place that
/// relies on that, apart from the audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decider {
    Model,
    /// A choice model, whether it has stored weights or rules that were fitted to a model's replies.
    Surrogate,
    Script,
    /// A user's function, or the learner of a saved episode.
    Policy,
}

impl Decider {
    /// `scenario` is the one that ran.
    pub fn of(decision: &Decision, scenario: &Scenario) -> Self {
        let (cohort, _) = scenario.locate(decision.vault).expect("the vault is in the scenario");
        Self::of_agent(cohort.agent.kind())
    }

    /// Who makes the decisions of a cohort with this kind of agent. Where there is a decision, use [`Decider::of`].
    pub fn of_agent(kind: AgentKind) -> Self {
        match kind {
            AgentKind::Llm => Self::Model,
            AgentKind::Surrogate | AgentKind::Fitted => Self::Surrogate,
            AgentKind::Script => Self::Script,
            AgentKind::Policy => Self::Policy,
        }
    }

    pub fn is_model(self) -> bool {
        self == Self::Model
    }
}
