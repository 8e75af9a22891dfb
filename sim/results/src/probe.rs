//! `probe.json`: what a model did in the same scenes, under each prompt.

use std::collections::BTreeMap;
use std::path::Path;

use prelaunch_core::Answer;
use prelaunch_fit::{Difference, Habit, Measure, Rates, call_words};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Project};
use prelaunch_words::Definition;
use serde::{Deserialize, Serialize};

use crate::{Document, VERSION};

/// The result of `probe`, stored as `probe.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Probe {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    pub description: Option<String>,
    /// The polls that were asked about, and the vaults that they came from.
    pub points: usize,
    pub vaults: usize,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    /// The model that gave the labels, if the fixed rules did not.
    pub judge: Option<String>,
    pub max_invalid_rate: f64,
    /// The scenario's own metrics and labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<Definition>,
    pub prompts: Vec<ProbedPrompt>,
    pub results: Vec<Difference>,
    /// What each prompt changed in the model's own replies, the largest difference first.
    #[serde(default)]
    pub habits: Vec<Habit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbedPrompt {
    /// The variant, then the cohort and `rollout` where it has several prompts.
    pub name: String,
    pub model: String,
    /// A hash of all that shaped the prompt.
    pub prompt: String,
    /// As it was rendered at the first point.
    pub text: String,
    #[serde(flatten)]
    pub rates: Rates,
    /// A few replies for each label that occurs, for `invalid_reply`, and for each tool.
    pub examples: BTreeMap<String, Vec<ExampleReply>>,
}

/// Its texts come from models and users: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExampleReply {
    pub vault: String,
    /// In seconds.
    pub time: u32,
    pub prompt: String,
    pub reasoning: Option<String>,
    /// Such as `buy_token OTTER 10%`, or why the reply was invalid.
    pub call: String,
    pub content: Option<String>,
}

impl Probe {
    /// `None` if the folder holds no finished probe.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        <Self as Document>::read(folder)
    }

    /// Why the result cannot be used: too many replies were invalid.
    pub fn invalid_because(&self) -> Option<String> {
        let prompt = self
            .prompts
            .iter()
            .find(|prompt| prompt.rates.get(Measure::InvalidRate) > Some(self.max_invalid_rate))?;
        let percent = 100.0 * prompt.rates.get(Measure::InvalidRate)?;
        Some(format!(
            "{percent:.1}% of the replies to `{}` were invalid; {} has examples",
            prompt.name,
            Self::FILE
        ))
    }

    /// It has no points, calls or judge yet.
    #[doc(hidden)]
    pub fn new(project: &Project, prompts: Vec<ProbedPrompt>, results: Vec<Difference>) -> Self {
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            description: project.setups[0].scenario.description.clone(),
            points: 0,
            vaults: 0,
            model_calls: 0,
            judge: None,
            max_invalid_rate: project.experiment().max_invalid_rate,
            definitions: Definition::all(&project.setups[0].scenario),
            prompts,
            results,
            habits: Vec::new(),
        }
    }
}

impl Document for Probe {
    const FILE: &str = "probe.json";
    const FORMAT: u32 = 1;
}

impl ProbedPrompt {
    /// It has no text or examples yet.
    #[doc(hidden)]
    pub fn new(name: String, model: String, prompt: String, rates: Rates) -> Self {
        Self { name, model, prompt, text: String::new(), rates, examples: BTreeMap::new() }
    }
}

impl ExampleReply {
    /// `prompt` is the text that was rendered from `snapshot`.
    #[doc(hidden)]
    pub fn new(snapshot: &Snapshot, prompt: String, answer: &Answer) -> Self {
        let words = answer.words.as_deref().cloned().unwrap_or_default();
        Self {
            vault: snapshot.vault.clone(),
            time: snapshot.board.time.0,
            prompt,
            reasoning: words.reasoning,
            call: call_words(snapshot, answer),
            content: words.content,
        }
    }
}
