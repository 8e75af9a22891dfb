//! From a template and a snapshot to the messages that a model reads.

mod check;
mod context;
mod engine;
mod error;
mod filters;
mod hint;
mod inheritance;
mod reads;
mod rule_words;
mod shipped;
mod sources;
mod synthetic;
mod tags;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use context::{context, worded_strategies};
use engine::Engine;
pub use error::PromptError;
use prelaunch_market::Snapshot;
use prelaunch_scenario::{Cohort, Memory, MemoryFilter, Scenario};
use sources::{Origin, Sources};

/// The values of a scenario's `vars`.
type Vars = serde_json::Map<String, serde_json::Value>;

/// A template with all the files that it names, read and compiled once. Clones share them.
#[derive(Clone)]
pub struct Prompt(Arc<Compiled>);

struct Compiled {
    sources: Sources,
    engine: Engine,
}

/// Each message is trimmed at both ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rendered {
    pub system: Option<String>,
    pub user: String,
}

/// A prompt as the contents of one flat folder, from which it loads with the same hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PromptFiles {
    pub entry: PathBuf,
    /// Bare file names and their texts, the entry's among them. Tags name one another by these names.
    pub files: Vec<(PathBuf, String)>,
}

impl Prompt {
    pub fn load(path: &Path) -> Result<Self, PromptError> {
        Self::compile(Origin::File(path.into()))
    }

    /// The prompt of a cohort that names none.
    pub fn built_in() -> Self {
        static BUILT_IN: LazyLock<Prompt> =
            LazyLock::new(|| Prompt::shipped("default.md").expect("the built-in prompt compiles"));
        BUILT_IN.clone()
    }

    /// One of the files of `agents/prompts`, such as `fee-first.md`, as it was when the program was built.
    pub fn shipped(name: &str) -> Result<Self, PromptError> {
        Self::compile(Origin::Shipped(name.into()))
    }

    fn compile(entry: Origin) -> Result<Self, PromptError> {
        let sources = Sources::read(entry)?;
        let engine = Engine::compile(&sources)?;
        Ok(Self(Arc::new(Compiled { sources, engine })))
    }

    pub fn files(&self) -> PromptFiles {
        let sources = &self.0.sources;
        let stored = |source: &sources::Source| {
            (PathBuf::from(&source.name), source.relinked(|link| sources.get(link.target).name.clone()))
        };
        PromptFiles {
            entry: PathBuf::from(&sources.entry().name),
            files: sources.iter().map(stored).collect(),
        }
    }

    /// Covers the text of every file and the way of rendering, but no file's name or place. It does not cover what
    /// [`Prompt::render`] is given: the memory settings and `vars`.
    pub fn hash(&self) -> String {
        self.0.sources.entry().hash.to_hex().to_string()
    }

    pub fn render(&self, snapshot: &Snapshot, memory: Memory, vars: &Vars) -> Result<Rendered, PromptError> {
        self.0.engine.render(&self.0.sources, &context(snapshot, memory, vars))
    }

    /// What the prompt itself holds, apart from the model's own past words: the text that [`crate::labels`] needs.
    pub fn text_without_memory(&self, snapshot: &Snapshot, vars: &Vars) -> Result<String, PromptError> {
        Ok(self.render(snapshot, Memory { length: 0, filter: MemoryFilter::All }, vars)?.text())
    }

    /// The variables that it may show a vault of this cohort, such as `market.tokens.holders`.
    pub fn reads(&self, scenario: &Scenario, cohort: &Cohort, vars: &Vars) -> BTreeSet<String> {
        reads::reads(&self.0, scenario, cohort, vars)
    }

    /// Looks for whatever would make rendering fail in mid-run for a vault of this cohort.
    pub fn check(&self, scenario: &Scenario, cohort: &Cohort, vars: &Vars) -> Result<(), PromptError> {
        check::check(&self.0, scenario, cohort, vars)
    }
}

impl fmt::Debug for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prompt({})", self.0.sources.entry().origin)
    }
}

impl Rendered {
    /// Both messages, with a blank line between them.
    pub fn text(&self) -> String {
        self.system.as_ref().map_or_else(|| self.user.clone(), |system| format!("{system}\n\n{}", self.user))
    }
}
