//! A scenario with a cohort of learners in it: all that an environment's episodes share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_agents::Prompt;
use prelaunch_core::{VaultId, named_enum};
use prelaunch_drive::policies;
use prelaunch_engine::Policy;
use prelaunch_project::{Chain, Error, LlmPolicy, Options, PolicySource, Project, Setup};
use prelaunch_scenario::{AgentKind, LEARNER, PollOffset, Scenario};

use super::learners::with_learners;
use crate::conduct::{Penalties, RewardUnit, Rewards};

named_enum! {
    pub enum Mode {
        Numeric = "numeric",
        /// The request that a model would be sent, and its reply.
        Text = "text",
        /// That request once, and then a short result for each reply.
        Conversation = "conversation",
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// One of the scenario's cohorts, whose vaults become the learners. By default [`LEARNER`].
    pub cohort: Option<String>,
    /// By default, as many as the cohort has, or two if it is added.
    pub vaults: Option<u32>,
    pub rewards: Rewards,
    /// The template of a conversation's later turns, in place of ours.
    pub turn_prompt: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Numeric,
            cohort: None,
            vaults: None,
            rewards: Rewards::default(),
            turn_prompt: None,
        }
    }
}

impl Settings {
    pub(super) fn cohort_name(&self) -> &str {
        self.cohort.as_deref().unwrap_or(LEARNER)
    }
}

impl Mode {
    pub fn has_words(self) -> bool {
        self != Self::Numeric
    }
}

pub struct EnvSpec {
    pub(super) setup: Setup,
    pub(super) chain: Chain,
    /// The learners' cohort, by its position.
    pub(super) cohort: usize,
    pub(super) first: VaultId,
    pub(super) penalties: Penalties,
    pub(super) unit: RewardUnit,
    /// In a conversation.
    pub(super) turn: Option<Prompt>,
    mode: Mode,
}

impl EnvSpec {
    /// Of `options`, this reads `sets`, `variant`, `chain`, `policies` and `on_update`.
    pub fn load(path: &Path, options: &Options, settings: &Settings) -> Result<Arc<Self>, Error> {
        Self::resolve(path, &with_learners(path, options, settings)?, settings)
    }

    /// `options` have the learners already.
    pub(super) fn resolve(path: &Path, options: &Options, settings: &Settings) -> Result<Arc<Self>, Error> {
        if options.sets.iter().any(|set| set.split('=').next().is_some_and(|key| key.trim() == "seed")) {
            return Err(Error::input("each episode has its own seed: give it to `reset`, not to `set`"));
        }
        let (name, mode) = (settings.cohort_name(), settings.mode);
        let setup = Project::load(path, options)?.setup(options.variant.as_deref())?.clone();
        let cohort = setup.scenario.cohorts.iter().position(|cohort| cohort.name == name);
        let cohort = cohort.expect("the settings name the cohort");
        refuse_crowd_that_cannot_decide(&setup, cohort)?;
        let readers = LlmPolicy::all(&setup, cohort);
        if mode.has_words() && readers.iter().any(LlmPolicy::is_program) {
            return Err(Error::input(format!(
                "the model of the cohort `{name}` is a program, so it has no prompt: give it a model that has a `url`"
            )));
        }
        if setup.scenario.cohorts[cohort].poll_offset != PollOffset::Aligned
            || mode.has_words() && readers.is_empty()
        {
            return Err(Error::input(format!(
                "the cohort `{name}` learns, so an episode cannot change its `agent` or its `poll_offset`"
            )));
        }
        Ok(Arc::new(Self {
            chain: options.chain,
            cohort,
            first: VaultId(setup.scenario.cohorts[..cohort].iter().map(|cohort| cohort.vaults).sum()),
            penalties: settings.rewards.checked(&setup.scenario, mode.has_words())?,
            unit: settings.rewards.unit,
            turn: turn_prompt(settings, &readers)?,
            mode,
            setup,
        }))
    }

    pub fn scenario(&self) -> &Scenario {
        &self.setup.scenario
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// In the order of every list that an episode takes or gives.
    pub fn learners(&self) -> impl ExactSizeIterator<Item = VaultId> + use<> {
        (self.first.0..self.first.0 + self.scenario().cohorts[self.cohort].vaults).map(VaultId)
    }

    /// Such as `learner/3`.
    pub fn name(&self, learner: usize) -> String {
        format!("{}/{learner}", self.scenario().cohorts[self.cohort].name)
    }
}

fn turn_prompt(settings: &Settings, readers: &[LlmPolicy<'_>]) -> Result<Option<Prompt>, Error> {
    let prompt = match (settings.mode, &settings.turn_prompt) {
        (Mode::Conversation, Some(path)) => Prompt::load(path).map_err(Error::input)?,
        (Mode::Conversation, None) => return Ok(Some(Prompt::shipped("turn.md").expect("it compiles"))),
        (_, Some(_)) => return Err(Error::input("`turn_prompt` needs mode=\"conversation\"")),
        (_, None) => return Ok(None),
    };
    for reader in readers {
        prompt.check(reader.scenario, reader.cohort, &reader.wording.vars, None).map_err(Error::input)?;
    }
    Ok(Some(prompt))
}

/// An environment calls no model, so every other cohort must be able to decide by itself.
fn refuse_crowd_that_cannot_decide(setup: &Setup, learners: usize) -> Result<(), Error> {
    let mut cohorts = setup.cohorts().zip(policies(setup)).enumerate();
    let unanswered = cohorts.find(|(at, ((_, files), policy))| {
        let has_function = matches!(files.policy, Some(PolicySource::Function(_)));
        *at != learners && !has_function && matches!(policy, Policy::External | Policy::Repeated(_))
    });
    let Some((_, ((cohort, _), _))) = unanswered else { return Ok(()) };
    let name = &cohort.name;
    let (need, remedy) = match cohort.agent.kind() {
        AgentKind::Policy => {
            ("has only the actions that its policy took in one run", "Give that policy in `policies`")
        }
        AgentKind::Fitted => (
            "is still to be fitted",
            "Use the scenario.toml in the folder that `prelaunch run` writes, which has the fitted weights",
        ),
        _ => ("needs a model", "Fit it first, as `agent = \"fitted\"` with a `profile`"),
    };
    Err(Error::input(format!(
        "the cohort `{name}` {need}, and an environment neither calls a model nor fits one. {remedy}; or let it \
         learn, with cohort=\"{name}\"; or put the built-in surrogate in its place, with \
         set={{{:?}: \"surrogate\"}}",
        prelaunch_core::dotted_key(&["cohort", name, "agent"])
    )))
}
