//! A scenario with a cohort of learners in it: all that an environment's episodes share.

use std::path::Path;
use std::sync::Arc;

use prelaunch_core::{VaultId, named_enum};
use prelaunch_drive::policies;
use prelaunch_engine::Policy;
use prelaunch_project::{Chain, Error, LlmPolicy, Options, Project, Setup, Update};
use prelaunch_scenario::{AgentKind, Scenario, Study, Variant, limits, suggestion};

use crate::reward::INVALID_PENALTY;

/// The cohort that learns, unless another is named. It is added to a scenario that lacks it.
const LEARNER: &str = "learner";

named_enum! {
    pub enum Mode {
        Numeric = "numeric",
        /// The request that a model would be sent, and its reply.
        Text = "text",
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// One of the scenario's cohorts, whose vaults become the learners.
    pub cohort: Option<String>,
    /// By default, as many as the cohort has, or two if it is added.
    pub vaults: Option<u32>,
    /// In ETH.
    pub invalid_penalty: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { mode: Mode::Numeric, cohort: None, vaults: None, invalid_penalty: INVALID_PENALTY }
    }
}

pub struct EnvSpec {
    pub(super) setup: Setup,
    pub(super) chain: Chain,
    /// The learners' cohort, by its position.
    pub(super) cohort: usize,
    pub(super) first: VaultId,
    pub(super) invalid_penalty: f64,
    mode: Mode,
}

impl EnvSpec {
    /// Of `options`, this reads `sets`, `variant`, `chain` and `on_update`.
    pub fn load(path: &Path, options: &Options, settings: &Settings) -> Result<Arc<Self>, Error> {
        check(options, settings)?;
        let name = settings.cohort.as_deref().unwrap_or(LEARNER);
        let setup = load_with_learners(path, options, settings, name)?;
        let cohort = setup.scenario.cohorts.iter().position(|cohort| cohort.name == name);
        let cohort = cohort.expect("the settings name the cohort");
        refuse_crowd_without_weights(&setup, cohort)?;
        if settings.mode == Mode::Text && LlmPolicy::all(&setup, cohort).iter().any(LlmPolicy::is_program) {
            return Err(Error::input(format!(
                "the model of the cohort `{name}` is a program, so it has no prompt: give it a model that has a `url`"
            )));
        }
        let first = VaultId(setup.scenario.cohorts[..cohort].iter().map(|cohort| cohort.vaults).sum());
        let &Settings { mode, invalid_penalty, .. } = settings;
        Ok(Arc::new(Self { setup, chain: options.chain, cohort, first, invalid_penalty, mode }))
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

    /// Whether an episode of one is an episode of the other.
    pub fn is_like(&self, other: &Self) -> bool {
        let settings = |spec: &Self| (spec.chain, spec.cohort, spec.mode, spec.invalid_penalty);
        std::ptr::eq(self, other)
            || (settings(self) == settings(other) && self.setup.fingerprint() == other.setup.fingerprint())
    }
}

fn check(options: &Options, settings: &Settings) -> Result<(), Error> {
    check_penalty(settings.invalid_penalty)?;
    let refusal = if settings.vaults.is_some_and(|vaults| !(1..=limits::VAULTS).contains(&vaults)) {
        format!("`vaults` must be from 1 to {}", limits::VAULTS)
    } else if options.sets.iter().any(|set| set.split('=').next().is_some_and(|key| key.trim() == "seed")) {
        "each episode has its own seed: give it to `reset`, not to `set`".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::input(refusal))
}

pub fn check_penalty(penalty: f64) -> Result<(), Error> {
    if penalty.is_finite() && penalty >= 0.0 {
        return Ok(());
    }
    Err(Error::input(format!(
        "`invalid_penalty` is {penalty}, and must be 0 or more: the ETH that is taken off a reward"
    )))
}

/// The learners come in as further settings, so that they are read and checked like any other cohort.
fn load_with_learners(
    path: &Path,
    options: &Options,
    settings: &Settings,
    name: &str,
) -> Result<Setup, Error> {
    let (written, is_counted) = as_written(path, options, name == LEARNER)?;
    let cohorts = &written.scenario.cohorts;
    let own = cohorts.iter().find(|cohort| cohort.name == name);
    if own.is_none() && name != LEARNER {
        let help = suggestion(name, cohorts.iter().map(|cohort| cohort.name.as_str()));
        return Err(Error::input(format!("the scenario has no cohort `{name}`: {help}")));
    }
    let count = own.filter(|_| is_counted).map(|cohort| cohort.vaults);
    let vaults = settings.vaults.or(count).unwrap_or(2);
    if let Some(count) = count.filter(|&count| count > vaults && name != LEARNER) {
        (options.on_update)(Update::Warning(&format!(
            "the cohort `{name}` is cut from {count} vaults to {vaults}, which learn. To keep it whole and add \
             learners beside it, leave out `cohort`"
        )));
    }

    let key = |key: &str| format!("cohort.\"{name}\".{key}");
    let mut with_learners = options.clone();
    with_learners.sets.extend([key(&format!("vaults={vaults}")), key("poll_offset=aligned")]);
    if settings.mode == Mode::Text && own.is_none_or(|cohort| cohort.agent.model_agent().is_none()) {
        if own.is_some_and(|cohort| cohort.agent.kind() == AgentKind::Script) {
            return Err(Error::input(format!(
                "the cohort `{name}` follows a script, so it has no prompt: name another `cohort`, or remove its \
                 `agent` and `script`"
            )));
        }
        with_learners.sets.push(key("agent=llm"));
        if written.scenario.models.is_empty() {
            // It is never called. A cohort that reads prompts takes the form of its replies from a model.
            with_learners
                .sets
                .push(format!("model.{LEARNER}={{ url = 'http://localhost', name = '{LEARNER}' }}"));
        }
    }
    let (tell, added) = (Arc::clone(&options.on_update), format!("adds a cohort, `{LEARNER}`"));
    with_learners.on_update = Arc::new(move |update| match update {
        Update::Warning(warning) if warning.contains(&added) => {}
        update => tell(update),
    });
    Ok(Project::load(path, &with_learners)?.setup(options.variant.as_deref())?.clone())
}

/// The variant without learners added, and whether it gives their number: `cohort.learner` may leave that out.
fn as_written(path: &Path, options: &Options, is_default: bool) -> Result<(Variant, bool), Error> {
    let (study, is_counted) = match Study::load(path, &options.sets) {
        Err(_) if is_default => {
            let counted = [vec![format!("cohort.{LEARNER}.vaults=1")], options.sets.clone()].concat();
            (Study::load(path, &counted)?, false)
        }
        study => (study?, true),
    };
    let variant = options.variant.as_deref().map_or(Ok(study.baseline()), |name| study.variant(name))?;
    Ok((variant.clone(), is_counted))
}

/// An environment calls no model, so every other cohort must be able to decide by itself.
fn refuse_crowd_without_weights(setup: &Setup, learners: usize) -> Result<(), Error> {
    let cohorts = setup.scenario.cohorts.iter().zip(policies(setup)).enumerate();
    let mut unanswered =
        cohorts.filter(|(at, (_, policy))| *at != learners && matches!(policy, Policy::External));
    let Some((_, (cohort, _))) = unanswered.next() else { return Ok(()) };
    let name = &cohort.name;
    let (need, remedy) = match cohort.agent.kind() {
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
