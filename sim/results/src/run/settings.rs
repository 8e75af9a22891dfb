//! A stored run's settings and texts, in a form that can be compared with another's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_agents::Prompt;
use prelaunch_core::key_part;
use prelaunch_project::Error;
use prelaunch_scenario::{Agent, Model, ModelAgent, Scenario};
use prelaunch_store::StoreError;

use crate::StoredRun;

impl StoredRun {
    /// By dotted key, as TOML. The seed, the names of files and the way to a model's server are left out.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let mut scenario = Scenario::clone(&self.scenario);
        scenario.models.values_mut().for_each(Model::forget_access);
        scenario.files_mut().for_each(|path| *path = PathBuf::new());
        let mut table: toml::Table = scenario.to_toml().parse().expect("a scenario is written as TOML");
        table.remove("seed");
        let mut settings = BTreeMap::new();
        flatten("", table, &mut settings);
        settings.retain(|_, value| value != "\"\"");
        for (name, file) in
            scenario.cohorts.iter().filter_map(|it| Some((key_part(&it.name), it.owner_file()?)))
        {
            let texts = format!("{} texts, with the hash {}", file.rows.len(), file.hash);
            settings.insert(format!("cohort.{name}.strategies_from.file"), texts);
        }
        if let Some(hook) = &scenario.market.hook {
            let hashes = Vec::from_iter(hook.artefacts().map(|artefact| artefact.code.hash.as_str()));
            settings.insert(
                "market.hook.artefact".to_owned(),
                format!("code with the hash {}", hashes.join(", ")),
            );
        }
        settings
    }

    /// The text of each prompt's files and of each surrogate's profile, under a title that is the same in every variant.
    pub fn texts(&self) -> Result<BTreeMap<String, String>, Error> {
        let mut texts = BTreeMap::new();
        for cohort in &self.scenario.cohorts {
            let name = &cohort.name;
            if let Agent::Surrogate { profile: Some(path) } = &cohort.agent {
                let text = std::fs::read_to_string(path).map_err(|cause| StoreError::read(path, cause))?;
                texts.insert(format!("Profile of {name}"), text);
            }
            let wordings = cohort.agent.model_agent().into_iter().flat_map(ModelAgent::wordings);
            for (what, wording) in ["Prompt", "Rollout prompt"].into_iter().zip(wordings) {
                let Some(path) = &wording.prompt else { continue };
                texts.extend(prompt_files(path, &format!("{what} of {name}"))?);
            }
        }
        for (model, (name, path)) in self
            .scenario
            .models
            .iter()
            .flat_map(|(label, model)| std::iter::repeat(label).zip(model.lookups()))
        {
            texts.extend(prompt_files(path, &format!("Lookup {name} of {model}"))?);
        }
        Ok(texts)
    }
}

/// The entry file goes by the title alone, since variants usually give theirs different names.
fn prompt_files(path: &Path, title: &str) -> Result<Vec<(String, String)>, Error> {
    let stored = Prompt::load_verbatim(path).map_err(Error::input)?.files();
    let titled = stored.files.into_iter().map(|(path, text)| {
        (if path == stored.entry { title.to_owned() } else { format!("{title}: {}", path.display()) }, text)
    });
    Ok(titled.collect())
}

fn flatten(prefix: &str, table: toml::Table, settings: &mut BTreeMap<String, String>) {
    for (key, value) in table {
        let key = key_part(&key);
        match value {
            toml::Value::Table(inner) => flatten(&format!("{prefix}{key}."), inner, settings),
            value => _ = settings.insert(format!("{prefix}{key}"), value.to_string()),
        }
    }
}
