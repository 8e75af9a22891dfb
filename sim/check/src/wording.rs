//! What each cohort is told, and whether that differs between two checkouts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_agents::Prompt;
use prelaunch_project::{Setup, hash};
use prelaunch_scenario::{Cohort, Model, ModelAgent, Variant};

/// A variant, with its files read.
#[derive(Clone, Copy)]
pub(super) struct LoadedVariant<'a>(pub &'a Variant, pub &'a Setup);

/// A cohort of the checkout under test whose prompt, variables, memory, model or quotes are not those of the other.
pub(super) struct Change {
    pub variant: String,
    pub cohort: String,
    /// Why no run could test it.
    pub untestable: Option<String>,
}

impl<'a> LoadedVariant<'a> {
    /// By cohort, for each that names a prompt or reads the built-in one. Edits that can alter no request change none.
    pub fn prompt_hashes(self) -> BTreeMap<String, String> {
        self.hashes(Prompt::normal_hash)
    }

    /// Those that the first release put in a baseline, which any edit changes.
    pub fn exact_hashes(self) -> BTreeMap<String, String> {
        self.hashes(Prompt::hash)
    }

    fn hashes(self, hash_of: fn(&Prompt) -> String) -> BTreeMap<String, String> {
        let of_model = |agent: &ModelAgent| {
            let lookups =
                self.1.lookups.get(&agent.model).into_iter().flat_map(|lookups| lookups.templates().values());
            let program =
                self.0.scenario.models[&agent.model].program.iter().map(|program| program.hash.clone());
            lookups.map(hash_of).chain(program).collect::<String>()
        };
        let read = self.1.cohorts().filter(|(_, files)| !files.prompts.is_empty()).map(|(cohort, files)| {
            (
                &cohort.name,
                files.prompts.iter().map(hash_of).chain(cohort.agent.model_agent().map(of_model)).collect(),
            )
        });
        let dropped = self.0.dropped_prompts.iter();
        let dropped = dropped.map(|(cohort, files)| {
            (cohort, files.iter().filter_map(|file| file_hash(file, hash_of)).collect())
        });
        read.chain(dropped).map(|(cohort, hashes): (_, String)| (cohort.clone(), hash(&hashes))).collect()
    }

    pub fn prompt_files(self) -> impl Iterator<Item = &'a PathBuf> {
        let agents = self.0.scenario.cohorts.iter().filter_map(|cohort| cohort.agent.model_agent());
        let read = agents.flat_map(|agent| agent.wordings()).filter_map(|wording| wording.prompt.as_ref());
        let lookups = self.0.scenario.models.values().flat_map(Model::lookups).map(|(_, path)| path);
        read.chain(lookups).chain(self.0.dropped_prompts.values().flatten())
    }

    pub fn cohort(self, name: &str) -> Option<&'a Cohort> {
        self.0.scenario.cohorts.iter().find(|cohort| cohort.name == name)
    }

    /// The cohorts that are told something else than in `before`.
    pub fn changed_since(self, before: LoadedVariant) -> Vec<&'a Cohort> {
        let (own, earlier) = (self.prompt_hashes(), before.prompt_hashes());
        let changed = |cohort: &&Cohort| {
            let (now, then) = (self.request(&cohort.name), before.request(&cohort.name));
            match (own.get(&cohort.name), earlier.get(&cohort.name)) {
                (None, _) => then.is_some(),
                (own, earlier) => own != earlier || now.zip(then).is_some_and(|(now, then)| now != then),
            }
        };
        self.0.scenario.cohorts.iter().filter(changed).collect()
    }

    /// All but the templates that shapes a cohort's requests. `None` if it makes none.
    fn request(self, cohort: &str) -> Option<String> {
        let cohort = self.cohort(cohort)?;
        let agent = cohort.agent.model_agent()?;
        let mut model: Model = self.0.scenario.models[&agent.model].clone();
        model.forget_access();
        model.files_mut().for_each(|path| *path = PathBuf::new());
        let vars: Vec<_> = agent.wordings().map(|wording| &wording.vars).collect();
        let rollout = agent.rollout.as_ref().map(|rollout| (rollout.share, rollout.from));
        Some(format!("{model:?} {vars:?} {rollout:?} {:?} {:?}", cohort.memory, self.0.scenario.quotes))
    }
}

impl Change {
    /// `baseline` is the other checkout's.
    pub fn new(variant: &str, cohort: &Cohort, baseline: LoadedVariant) -> Self {
        let untestable = match cohort.agent.model_agent() {
            None => Some(format!(
                "no agent read it: the cohort's agent is \"{}\". Make that \"llm\" or \"fitted\"",
                cohort.agent.kind()
            )),
            Some(_) if baseline.request(&cohort.name).is_none() => Some(
                "the other checkout's baseline has no model in a cohort of this name, so there is no prompt to \
                 compare it with. Bring a new cohort in with a scenario of its own"
                    .to_owned(),
            ),
            Some(_) => None,
        };
        Self { variant: variant.to_owned(), cohort: cohort.name.clone(), untestable }
    }
}

/// It covers the files that a prompt includes. One that is no valid template still has its text.
pub(super) fn file_hash(path: &Path, hash_of: fn(&Prompt) -> String) -> Option<String> {
    Prompt::load(path)
        .map(|prompt| hash_of(&prompt))
        .ok()
        .or_else(|| prelaunch_scenario::read_text(path).ok())
}
