//! From a template and a snapshot to the messages that a model reads.

mod chat_list;
mod check;
mod context;
pub mod custom;
pub mod edits;
mod engine;
mod error;
mod filters;
mod functions;
mod hint;
mod inheritance;
mod normal_form;
mod reads;
mod review;
mod rule_words;
mod sentences;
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

pub use context::{context, observation_json, some_context, worded_strategies};
use engine::{Engine, View};
pub use error::PromptError;
use prelaunch_market::Snapshot;
use prelaunch_scenario::{Cohort, Memory, MemoryFilter, Scenario};
use prelaunch_wire::{Message, Role};
use serde_json::Value;
use sources::{Origin, Sources};

use crate::Lookups;

/// The values of a scenario's `vars`.
type Vars = serde_json::Map<String, serde_json::Value>;

/// A template, with example arguments if it is a lookup's.
type Trial<'a> = (&'a Compiled, Option<Value>);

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
    /// Those that go between the other two. With any, an empty `user` is not sent.
    pub earlier: Vec<Message>,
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
    /// The file holds a template, or a JSON list of chat messages whose contents are templates.
    pub fn load(path: &Path) -> Result<Self, PromptError> {
        let origin = Origin::File(path.into());
        let text = origin.read()?;
        match chat_list::template(&origin, &text)? {
            Some(template) => Self::of_text(Origin::ChatList(path.into()), template),
            None => Self::of_text(origin, text),
        }
    }

    /// As a template, even if it looks like a list of messages. A run's folder keeps such a list as its template, so
    /// one that is found there was sent as text, by the first release.
    pub fn load_verbatim(path: &Path) -> Result<Self, PromptError> {
        Self::compile(Origin::File(path.into()))
    }

    /// Stands for the prompt of a program, which is given every variable.
    pub fn of_program(scenario: &Scenario) -> Self {
        static ALL: LazyLock<[Prompt; 2]> = LazyLock::new(|| {
            let text = "{{ [time, vault, market, harvest, payout, launches, strategies, portfolio, limits, quotes, \
                        memory, aliases, candles, vars] | tojson }}";
            let texts = [text.to_owned(), format!("{text}{{{{ pools | tojson }}}}")];
            texts.map(|text| Prompt::of_text(Origin::Shipped("program".into()), text).expect("it compiles"))
        });
        ALL[usize::from(!scenario.market.is_plain())].clone()
    }

    /// The prompt of a cohort that names none.
    pub fn built_in() -> Self {
        static BUILT_IN: LazyLock<Prompt> =
            LazyLock::new(|| Prompt::shipped("default.md").expect("the built-in prompt compiles"));
        BUILT_IN.clone()
    }

    /// The same, but with each token's own fees where one figure would mislead.
    pub fn built_in_for(scenario: &Scenario) -> Self {
        static EACH_FEE: LazyLock<Prompt> =
            LazyLock::new(|| Prompt::shipped("each-fee.md").expect("it compiles"));
        if scenario.market.has_uneven_fees() { EACH_FEE.clone() } else { Self::built_in() }
    }

    /// One of the files of `agents/prompts`, such as `fee-first.md`, as it was when the program was built.
    pub fn shipped(name: &str) -> Result<Self, PromptError> {
        Self::compile(Origin::Shipped(name.into()))
    }

    fn compile(entry: Origin) -> Result<Self, PromptError> {
        let text = entry.read()?;
        Self::of_text(entry, text)
    }

    fn of_text(entry: Origin, text: String) -> Result<Self, PromptError> {
        let sources = Sources::read(entry, text)?;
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

    /// The same for templates that differ only in ways that cannot change what is sent, such as in their comments.
    pub fn normal_hash(&self) -> String {
        normal_form::hash(&self.0.sources)
    }

    pub fn render(&self, snapshot: &Snapshot, memory: Memory, vars: &Vars) -> Result<Rendered, PromptError> {
        self.0.render(&self.0.view(snapshot, memory, vars, None))
    }

    /// The result of a lookup that has these arguments.
    pub fn answer(
        &self,
        snapshot: &Snapshot,
        memory: Memory,
        vars: &Vars,
        args: Value,
    ) -> Result<String, PromptError> {
        Ok(self.0.render(&self.0.view(snapshot, memory, vars, Some(args)))?.text())
    }

    pub fn shows_candles(&self) -> bool {
        self.0.engine.shows_candles
    }

    /// What the prompt itself holds, apart from the model's own past words: the text that [`crate::labels`] needs.
    pub fn text_without_memory(&self, snapshot: &Snapshot, vars: &Vars) -> Result<String, PromptError> {
        Ok(self.render(snapshot, Memory { length: 0, filter: MemoryFilter::All }, vars)?.text())
    }

    /// The variables that it or its lookups may show a vault of this cohort, such as `market.tokens.holders`.
    pub fn reads(
        &self,
        scenario: &Scenario,
        cohort: &Cohort,
        vars: &Vars,
        lookups: Option<&Lookups>,
    ) -> BTreeSet<String> {
        self.with(lookups, scenario)
            .flat_map(|(each, args)| reads::reads(each, scenario, cohort, vars, args))
            .collect()
    }

    /// Looks for whatever would make rendering fail in mid-run for a vault of this cohort.
    pub fn check(
        &self,
        scenario: &Scenario,
        cohort: &Cohort,
        vars: &Vars,
        lookups: Option<&Lookups>,
    ) -> Result<(), PromptError> {
        let mut all = self.with(lookups, scenario);
        all.try_for_each(|(each, args)| check::check_names(each, scenario, cohort, vars, args))?;
        check::check_renderings(&Vec::from_iter(self.with(lookups, scenario)), scenario, cohort, vars)
    }

    /// Looks for slips that render, but not as their author meant. The lesser ones are given as warnings.
    ///
    /// This is apart from [`Prompt::check`], since a stored run must open whatever its prompt.
    pub fn review(
        &self,
        scenario: &Scenario,
        cohort: &Cohort,
        vars: &Vars,
        lookups: Option<&Lookups>,
    ) -> Result<Vec<String>, PromptError> {
        review::review(&Vec::from_iter(self.with(lookups, scenario)), scenario, cohort, vars)
    }

    /// Itself, then each lookup's template with arguments to try it on.
    fn with<'a>(
        &'a self,
        lookups: Option<&'a Lookups>,
        scenario: &'a Scenario,
    ) -> impl Iterator<Item = Trial<'a>> {
        let examples =
            lookups.into_iter().flat_map(|lookups| lookups.examples(&scenario.market.tokens[0].symbol));
        std::iter::once((&*self.0, None)).chain(examples.map(|(template, args)| (&*template.0, Some(args))))
    }
}

impl Compiled {
    fn view<'a>(&self, snapshot: &'a Snapshot, memory: Memory, vars: &Vars, args: Option<Value>) -> View<'a> {
        let wanted = |name: &str| match name {
            "candles" => self.engine.shows_candles,
            "pools" => self.engine.shows_pools,
            _ => true,
        };
        let mut context = some_context(snapshot, memory, vars, wanted);
        if let Some(args) = args {
            context["args"] = args;
        }
        View { context, snapshot, is_reviewed: false }
    }

    fn render(&self, view: &View<'_>) -> Result<Rendered, PromptError> {
        self.engine.render(&self.sources, view)
    }
}

impl fmt::Debug for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prompt({})", self.0.sources.entry().origin)
    }
}

impl Rendered {
    pub fn new(system: Option<String>, user: String) -> Self {
        Self { system, earlier: Vec::new(), user }
    }

    pub fn into_messages(self) -> Vec<Message> {
        let user = Some(self.user).filter(|user| !user.is_empty() || self.earlier.is_empty());
        let message = |role| move |content| Message { role, content };
        let [system, user] = [self.system.map(message(Role::System)), user.map(message(Role::User))];
        system.into_iter().chain(self.earlier).chain(user).collect()
    }

    /// All the messages, with a blank line between them.
    pub fn text(&self) -> String {
        Vec::from_iter(self.clone().into_messages().into_iter().map(|message| message.content)).join("\n\n")
    }
}
