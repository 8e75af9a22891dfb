//! One variant's scenario together with the prompts and profiles that it names, read and checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_agents::{CustomMetrics, Lookups, Profile, Prompt, PromptError};
use prelaunch_core::Metric;
use prelaunch_market::{Decider, HookTrial, try_hook};
use prelaunch_scenario::{Agent, Cohort, Model, Scenario, Variant};

use crate::{
    Chain, Error, LlmPolicy, PolicySource, StoredActions, has_program, hash, hash_file, prompt_identity,
};

/// All that defines one run.
#[derive(Clone)]
pub struct Setup {
    pub variant: String,
    pub scenario: Arc<Scenario>,
    /// By cohort.
    pub agent_files: Vec<AgentFiles>,
    /// By the name of each model that has any.
    pub lookups: BTreeMap<String, Lookups>,
    pub custom: CustomMetrics,
    /// A stored run's hook is not tried again.
    pub hook_trial: Option<Arc<HookTrial>>,
}

type LoadPrompt = fn(&Path) -> Result<Prompt, PromptError>;

/// What a cohort's agent was given beyond the scenario's own keys.
#[derive(Clone, Default)]
pub struct AgentFiles {
    /// One for each wording.
    pub prompts: Vec<Prompt>,
    /// A surrogate has one. A fitted agent has one for each wording, once it has been fitted.
    pub profiles: Vec<Arc<Profile>>,
    pub policy: Option<PolicySource>,
    /// The hash of the file that `samples_from` names.
    samples: Option<String>,
}

impl Setup {
    pub fn load(variant: &Variant) -> Result<Self, Error> {
        let Variant { name, scenario, .. } = variant;
        let setup = Self::load_with(name, scenario, Prompt::load, CustomMetrics::checked(scenario)?)?;
        Ok(Self { hook_trial: try_hook(scenario).map_err(Error::input)?.map(Arc::new), ..setup })
    }

    pub fn check_chain(&self, chain: Chain) -> Result<(), Error> {
        match (chain, &self.scenario.market.hook) {
            (Chain::Native, Some(_)) => Err(Error::input(
                "the chain `native` cannot run the hook in `market.hook`, since only the EVM runs bytecode. Use `evm`, \
                 which is the default",
            )),
            _ => Ok(()),
        }
    }

    /// From the scenario in a run's folder.
    pub fn load_stored(variant: &str, scenario: &Scenario) -> Result<Self, Error> {
        Self::load_with(variant, scenario, Prompt::load_verbatim, CustomMetrics::compile(scenario)?)
    }

    fn load_with(
        variant: &str,
        scenario: &Scenario,
        load_prompt: LoadPrompt,
        custom: CustomMetrics,
    ) -> Result<Self, Error> {
        let mut lookups = BTreeMap::new();
        for (name, model) in &scenario.models {
            lookups.extend(Lookups::load(model).map_err(Error::input)?.map(|loaded| (name.clone(), loaded)));
        }
        let files = |cohort| AgentFiles::load(scenario, cohort, &lookups, load_prompt);
        let agent_files = scenario.cohorts.iter().map(files).collect::<Result<_, _>>()?;
        let setup = Self {
            variant: variant.to_owned(),
            scenario: Arc::new(scenario.clone()),
            agent_files,
            lookups,
            custom,
            hook_trial: None,
        };
        setup.check_given_profiles()?;
        Ok(setup)
    }

    /// The warnings of [`Prompt::review`] and of the hook's trial, which a command gives before it spends anything.
    pub fn review(&self) -> Result<Vec<String>, Error> {
        let mut warnings = self.hook_trial.as_ref().map_or(Vec::new(), |trial| trial.warnings.clone());
        for policy in LlmPolicy::by_cohort(self).iter().flatten().filter(|policy| !policy.is_program()) {
            let found =
                policy.prompt.review(&self.scenario, policy.cohort, &policy.wording.vars, policy.lookups);
            warnings.extend(found.map_err(Error::input)?);
        }
        Ok(warnings)
    }

    /// A fitted cohort that names its profiles must have one for each wording, fitted to just that wording.
    fn check_given_profiles(&self) -> Result<(), Error> {
        for (at, (cohort, files)) in
            self.cohorts().enumerate().filter(|(_, (_, files))| !files.profiles.is_empty())
        {
            let fitted_to = |wording: usize| Some(&files.profiles.get(wording)?.source.as_ref()?.prompt);
            if LlmPolicy::all(self, at)
                .iter()
                .enumerate()
                .any(|(wording, policy)| fitted_to(wording) != Some(&prompt_identity(policy)))
            {
                return Err(Error::input(format!(
                    "the `profile` of the cohort `{}` was not fitted to its prompt and model. Remove `profile` to fit \
                     afresh, or set `agent = \"surrogate\"` to use the weights with no claim about any prompt",
                    cohort.name
                )));
            }
        }
        Ok(())
    }

    /// With `profile`'s weights for each cohort that has a prompt and no profile, where it gives some.
    pub fn with_profiles(&self, profile: impl Fn(&LlmPolicy<'_>) -> Option<Arc<Profile>>) -> Self {
        let mut agent_files = self.agent_files.clone();
        for (at, files) in agent_files.iter_mut().enumerate().filter(|(_, files)| files.profiles.is_empty()) {
            files.profiles = LlmPolicy::all(self, at).iter().filter_map(&profile).collect();
        }
        Self { agent_files, ..self.clone() }
    }

    pub fn with_seed(&self, seed: u64) -> Self {
        Self { scenario: Arc::new(Scenario { seed, ..Scenario::clone(&self.scenario) }), ..self.clone() }
    }

    /// Without the scenario's own metrics, but for this one. They cost time, and a judge's labels cost calls.
    pub fn measuring(&self, metric: Option<Metric>) -> Self {
        let mut scenario = Scenario::clone(&self.scenario);
        scenario.custom.retain(|custom| Some(custom.metric) == metric);
        let custom = CustomMetrics::compile(&scenario).expect("they compiled before");
        Self { scenario: Arc::new(scenario), custom, ..self.clone() }
    }

    pub fn cohorts(&self) -> impl Iterator<Item = (&Cohort, &AgentFiles)> {
        self.scenario.cohorts.iter().zip(&self.agent_files)
    }

    /// The models that are called during a run, to decide or to judge.
    pub fn live_models(&self) -> impl Iterator<Item = &Model> {
        let live =
            self.scenario.cohorts.iter().filter(|cohort| Decider::of_agent(cohort.agent.kind()).is_model());
        let deciding = live.filter_map(|cohort| Some(cohort.agent.model_agent()?.model.as_str()));
        let judges = self.scenario.judges().take(if deciding.clone().count() > 0 { usize::MAX } else { 0 });
        deciding.chain(judges).filter_map(|name| self.scenario.models.get(name))
    }

    /// Hashes of what defines the result, under names that a user will know.
    ///
    /// How a model is reached and what may be spent on it are left out, so that they can change before a resume.
    pub fn fingerprint(&self) -> BTreeMap<String, String> {
        let mut scenario = Scenario { seed: 0, ..Scenario::clone(&self.scenario) };
        scenario.models.values_mut().for_each(Model::forget_access);
        scenario.files_mut().for_each(|path| *path = PathBuf::new());
        let mut parts = BTreeMap::from([
            ("scenario".to_owned(), hash(&scenario.to_toml())),
            ("seed".to_owned(), self.scenario.seed.to_string()),
        ]);
        if let Some(hook) = &scenario.market.hook {
            parts.insert(
                "hook".to_owned(),
                hook.artefacts().map(|artefact| artefact.code.hash.as_str()).collect(),
            );
        }
        for (model, lookups) in &self.lookups {
            parts.insert(
                format!("lookups of {model}"),
                lookups.templates().values().map(Prompt::hash).collect(),
            );
        }
        for (cohort, files) in self.cohorts() {
            let profiles: Vec<String> =
                files.profiles.iter().map(|profile| hash(&profile.to_toml())).collect();
            let repeated = match &files.policy {
                Some(PolicySource::Stored(actions)) => actions.digest.clone(),
                _ => None,
            };
            for (what, hashes) in [
                ("actions", Vec::from_iter(repeated)),
                ("profile", profiles),
                ("prompt", files.prompts.iter().map(Prompt::hash).collect()),
                ("samples", Vec::from_iter(files.samples.clone())),
                ("owners' texts", Vec::from_iter(cohort.owner_file().map(|file| file.hash.clone()))),
            ] {
                parts.extend(
                    (!hashes.is_empty()).then(|| (format!("{what} of {}", cohort.name), hashes.join(" "))),
                );
            }
        }
        parts
    }
}

impl AgentFiles {
    fn load(
        scenario: &Scenario,
        cohort: &Cohort,
        lookups: &BTreeMap<String, Lookups>,
        load_prompt: LoadPrompt,
    ) -> Result<Self, Error> {
        let mut files = Self::default();
        if let Agent::Surrogate { profile } = &cohort.agent {
            let profile = profile.as_deref().map_or_else(|| Ok(Profile::built_in()), Profile::load);
            files.profiles.push(Arc::new(profile.map_err(Error::input)?.with_weights(&cohort.weights)?));
        }
        if let Agent::Policy { actions: Some(path), .. } = &cohort.agent {
            files.policy = Some(PolicySource::Stored(StoredActions::read(path, scenario)?));
        }
        if let Agent::Fitted(_, sampling) = &cohort.agent {
            files.samples = sampling.from.as_deref().map(hash_file).transpose()?;
        }
        let Some(agent) = cohort.agent.model_agent() else { return Ok(files) };
        for wording in agent.wordings() {
            let prompt = match &wording.prompt {
                _ if has_program(scenario, cohort) => Prompt::of_program(scenario),
                Some(path) => load_prompt(path).map_err(Error::input)?,
                None => Prompt::built_in_for(scenario),
            };
            prompt.check(scenario, cohort, &wording.vars, lookups.get(&agent.model)).map_err(Error::input)?;
            files.prompts.push(prompt);
            let profile = wording.profile.as_deref().map(Profile::load).transpose().map_err(Error::input)?;
            files.profiles.extend(profile.map(Arc::new));
        }
        Ok(files)
    }
}
