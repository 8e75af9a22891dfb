//! The keys of a cohort that say what makes its decisions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_core::{Purpose, Stream, Time, named_enum};
use serde_json::{Map, Value as Json};

use super::rollout::{self, ROLLOUT};
use super::{script, weights};
use crate::error::Result;
use crate::keys::{Table, by_hand, file, free_table, keys, keyword, nested, table, text, whole};
use crate::read::Item;
use crate::{Cohort, Model, Rollout, ScriptStep, Weight, Wording, limits};

#[derive(Clone, Debug, PartialEq)]
pub enum Agent {
    /// Without a profile, the built-in one.
    Surrogate {
        profile: Option<PathBuf>,
    },
    /// In time order.
    Script(Vec<ScriptStep>),
    Llm(ModelAgent),
    Fitted(ModelAgent, Sampling),
    /// A function that the caller supplies, or else the `actions` that it took in a stored run.
    Policy {
        name: Option<String>,
        actions: Option<PathBuf>,
    },
}

keys! {
    static AGENT: AgentKeys for Cohort = {
        /// What makes the decisions. A `"surrogate"` is a fast statistical model of a trader, a `"script"` is a timed
        /// list of actions, and an `"llm"` asks a language model. A [`"fitted"`](../concepts/fitting.md) agent is a
        /// surrogate that is fitted to a model's replies. Only the last two read a prompt. A
        /// [`"policy"`](policies.md) is a Python function.
        agent: AgentKind = keyword(AgentKind::ALL, AgentKind::name).or(AgentKind::Surrogate)
            => |cohort| cohort.agent.kind();
        /// For a surrogate: the file of weights that it decides by, in place of the built-in ones. For a fitted
        /// agent: a profile that was [fitted already](../concepts/fitting.md), to this very prompt and model.
        profile: Option<PathBuf> = file().optional() => |cohort| match &cohort.agent {
            Agent::Surrogate { profile } => profile.clone(),
            agent => agent.model_agent()?.wording.profile.clone(),
        };
        /// For a surrogate: [weights](../concepts/surrogates.md#changing-a-weight) that replace the profile's, each under its table's
        /// name, as in `weights.act.bias = -2.5`.
        weights: Vec<Weight> = weights::kind().or(Vec::new()).omit_default() => |cohort| cohort.weights.clone();
        /// For a script agent: the steps that it takes.
        script: Vec<ScriptStep> = script::kind().or(Vec::new()) => |cohort| match &cohort.agent {
            Agent::Script(steps) => Some(steps.clone()),
            _ => None,
        };
        /// For llm and fitted agents: the `[model.NAME]` to ask. You must name it if the scenario has several.
        model: Option<String> = text().called("a model's name").optional().unset("the only model")
            => |cohort| Some(cohort.agent.model_agent()?.model.clone());
        /// For llm and fitted agents: the file that holds the prompt, as a MiniJinja template.
        prompt: Option<PathBuf> = file().optional().unset("the built-in prompt")
            => |cohort| cohort.agent.model_agent()?.wording.prompt.clone();
        /// For llm and fitted agents: variables of your own, which the template reads as `vars.NAME`.
        vars: Map<String, Json> = free_table().or(Map::new())
            => |cohort| Some(cohort.agent.model_agent()?.wording.vars.clone());
        /// For llm and fitted agents: which of its past decisions the prompt shows to a vault.
        memory: Memory = nested(&MEMORY, Memory::from_table).or_empty()
            => |cohort| cohort.agent.model_agent().map(|_| cohort.memory);
        /// For llm and fitted agents: new wording for some of the vaults. See [Rollouts](#rollouts).
        rollout: Json = by_hand(|| ROLLOUT.shape())
            => |cohort| Some(ROLLOUT.write(cohort.agent.model_agent()?.rollout.as_ref()?, &[]));
        /// For a fitted agent: the most calls to the model for each prompt that is [fitted](../concepts/fitting.md).
        /// The default does not apply beside `samples_from`: no model is asked then, unless you set this key too.
        samples: u32 = whole(limits::SAMPLES).or(2000) => |cohort| cohort.agent.sampling()?.calls;
        /// For a fitted agent: a [file of samples](../concepts/fitting.md) to use before asking the model. `false`
        /// takes back a file that an earlier layer named.
        samples_from: Option<PathBuf> = file().or_false().or(None) => |cohort| cohort.agent.sampling()?.from.clone();
        /// For a policy: the name that results show. Python sets it.
        policy: Option<String> = text().optional() => |cohort| match &cohort.agent {
            Agent::Policy { name, .. } => name.clone(),
            _ => None,
        };
        /// For a policy: what it did in a stored run. That run's scenario names the file, and no other can use it.
        actions: Option<PathBuf> = file().or_false().or(None) => |cohort| match &cohort.agent {
            Agent::Policy { actions, .. } => actions.clone(),
            _ => None,
        };
    };
}

named_enum! {
    pub enum AgentKind {
        Surrogate = "surrogate",
        Script = "script",
        Llm = "llm",
        Fitted = "fitted",
        Policy = "policy",
    }
}

impl Agent {
    pub fn kind(&self) -> AgentKind {
        match self {
            Self::Surrogate { .. } => AgentKind::Surrogate,
            Self::Script(_) => AgentKind::Script,
            Self::Llm(_) => AgentKind::Llm,
            Self::Fitted(..) => AgentKind::Fitted,
            Self::Policy { .. } => AgentKind::Policy,
        }
    }

    /// The model and prompt, for agents that read one.
    pub fn model_agent(&self) -> Option<&ModelAgent> {
        match self {
            Self::Llm(agent) | Self::Fitted(agent, _) => Some(agent),
            Self::Surrogate { .. } | Self::Script(_) | Self::Policy { .. } => None,
        }
    }

    fn sampling(&self) -> Option<&Sampling> {
        if let Self::Fitted(_, sampling) = self { Some(sampling) } else { None }
    }

    /// Every file that it names.
    pub fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let (agent, samples) = match self {
            Self::Script(_) => return Vec::new(),
            Self::Surrogate { profile: file } | Self::Policy { actions: file, .. } => {
                return file.iter_mut().collect();
            }
            Self::Llm(agent) => (agent, None),
            Self::Fitted(agent, sampling) => (agent, sampling.from.as_mut()),
        };
        agent
            .wordings_mut()
            .flat_map(|wording| [&mut wording.prompt, &mut wording.profile])
            .flatten()
            .chain(samples)
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelAgent {
    /// A key of `Scenario::models`.
    pub model: String,
    pub wording: Wording,
    pub rollout: Option<Rollout>,
}

impl ModelAgent {
    /// The cohort's own, then the rollout's.
    pub fn wordings(&self) -> impl Iterator<Item = &Wording> {
        std::iter::once(&self.wording).chain(self.rollout.as_ref().map(|rollout| &rollout.wording))
    }

    pub fn wordings_mut(&mut self) -> impl Iterator<Item = &mut Wording> {
        std::iter::once(&mut self.wording).chain(self.rollout.as_mut().map(|rollout| &mut rollout.wording))
    }

    /// When a vault goes over to the rollout's wording, if ever. A larger share only adds vaults.
    pub fn rolled_out_at(&self, seed: u64, cohort: &str, index: u32) -> Time {
        let reached = |rollout: &&Rollout| {
            Stream::new(seed, Purpose::Rollout, cohort, index).at(0).chance(rollout.share.to_f64())
        };
        self.rollout.as_ref().filter(reached).map_or(Time::NEVER, |rollout| rollout.from)
    }
}

/// Where a fitted agent's replies come from: the file if it has them, or else the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// The most calls for each prompt. Without it no model is asked.
    pub calls: Option<u32>,
    pub from: Option<PathBuf>,
}

table! {
    /// The past decisions that a prompt is given.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Memory {}

    static MEMORY: MemoryKeys = {
        /// How many past decisions are shown.
        pub length: usize = whole(0..=limits::MEMORY_LENGTH).or(20);
        /// `"trades"` shows only buys and sells.
        pub filter: MemoryFilter = keyword(MemoryFilter::ALL, MemoryFilter::name).or(MemoryFilter::All);
    };
}

named_enum! {
    pub enum MemoryFilter {
        All = "all",
        /// Leaves out decisions to observe, and invalid replies.
        Trades = "trades",
    }
}

pub(super) fn read(cohort: &Table, models: &BTreeMap<String, Model>) -> Result<(Agent, Memory)> {
    let kind = cohort.read(&AGENT.agent)?;
    set_aside_unused_keys(cohort, kind)?;
    let agent = match kind {
        AgentKind::Surrogate => Agent::Surrogate { profile: cohort.read(&AGENT.profile)? },
        AgentKind::Script => Agent::Script(cohort.read(&AGENT.script)?),
        AgentKind::Llm => Agent::Llm(model_agent(cohort, kind, models)?),
        AgentKind::Fitted => Agent::Fitted(model_agent(cohort, kind, models)?, sampling(cohort)?),
        AgentKind::Policy => {
            Agent::Policy { name: cohort.read(&AGENT.policy)?, actions: cohort.read(&AGENT.actions)? }
        }
    };
    let memory = match agent.model_agent() {
        Some(_) => cohort.read(&AGENT.memory)?,
        None => Memory::from_table(&Table::empty())?,
    };
    Ok((agent, memory))
}

pub(super) fn weights(cohort: &Table, agent: &Agent) -> Result<Vec<Weight>> {
    if agent.kind() == AgentKind::Surrogate { cohort.read(&AGENT.weights) } else { Ok(Vec::new()) }
}

/// Some keys are only dropped, so that one override can swap a model for a surrogate, or the other way.
fn set_aside_unused_keys(cohort: &Table, kind: AgentKind) -> Result<()> {
    let given = AGENT.names().iter().filter(|key| !["agent", "policy", "actions"].contains(key));
    let mut given = given.filter_map(|&key| Some((key, cohort.get(key)?)));
    // A policy is meant to take the place of whichever agent the file describes.
    if kind == AgentKind::Policy {
        return given.try_for_each(|(_, item)| note_dropped(&item));
    }
    let refused = if kind == AgentKind::Script { "profile" } else { "script" };
    cohort
        .refuse(&[refused], &format!("when `agent` is \"{kind}\""))
        .map_err(|error| error.help("or change `agent`"))?;
    let is_dropped = |key: &str| match kind {
        AgentKind::Surrogate => !["profile", "weights"].contains(&key),
        AgentKind::Llm => ["profile", "weights", "samples", "samples_from"].contains(&key),
        AgentKind::Fitted => key == "weights",
        AgentKind::Script | AgentKind::Policy => key != "script",
    };
    for (_, item) in given.filter(|(key, _)| is_dropped(key)) {
        drop_key(&item, &format!("nothing reads it when `agent` is \"{kind}\""))?;
    }
    Ok(())
}

fn drop_key(item: &Item, reason: &str) -> Result<()> {
    item.warn(&format!("has no effect: {reason}"));
    note_dropped(item)
}

fn note_dropped(item: &Item) -> Result<()> {
    let value = item.json()?.to_string();
    item.record(|findings| findings.dropped.extend([(item.path.clone(), value)]));
    Ok(())
}

fn model_agent(cohort: &Table, kind: AgentKind, models: &BTreeMap<String, Model>) -> Result<ModelAgent> {
    let names = models.keys().map(String::as_str);
    let model = match names.clone().next() {
        None => {
            return Err(cohort
                .error(&["model", "agent"], "needs a model, and the scenario defines none")
                .help("add a table such as [model.local], with the server's `url` and the model's `name`"));
        }
        Some(only) if names.len() == 1 && cohort.get("model").is_none() => only.to_owned(),
        Some(first) => cohort.require("model", &format!("\"{first}\""))?.reference("model", names)?,
    };
    let wording = Wording {
        vars: cohort.read(&AGENT.vars)?,
        prompt: cohort.read(&AGENT.prompt)?,
        profile: if kind == AgentKind::Fitted { cohort.read(&AGENT.profile)? } else { None },
    };
    let rollout = cohort.get("rollout").map(|item| rollout::read(&item, kind, &wording)).transpose()?;
    let mut agent = ModelAgent { model, wording, rollout };
    if models[&agent.model].program.is_some() {
        let templates =
            [cohort.get("prompt"), cohort.get("rollout").and_then(|rollout| rollout.get("prompt"))];
        for item in templates.into_iter().flatten() {
            drop_key(&item, "a program builds its own prompt, and is given `vars`")?;
        }
        agent.wordings_mut().for_each(|wording| wording.prompt = None);
    }
    Ok(agent)
}

fn sampling(cohort: &Table) -> Result<Sampling> {
    let from = cohort.read(&AGENT.samples_from)?;
    let calls =
        if from.is_some() { cohort.given(&AGENT.samples)? } else { Some(cohort.read(&AGENT.samples)?) };
    Ok(Sampling { calls, from })
}
