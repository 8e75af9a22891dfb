//! The copy of its inputs that a run folder keeps, so that the folder alone can repeat the run.

use std::path::{Path, PathBuf};

use prelaunch_agents::Prompt;
use prelaunch_project::{AgentFiles, Error, Options, Setup, has_program};
use prelaunch_scenario::{Agent, Cohort, Model, Scenario, artefact_json};
use prelaunch_store::{Folder, Inputs};

use crate::{ACTIONS, REPLIES, SCENARIO, folder_inputs};

/// Writes the resolved scenario, all the files that it names, and their checksums.
pub fn store_setup(setup: &Setup, folder: &Folder) -> Result<(), Error> {
    let mut scenario = Scenario::clone(&setup.scenario);
    for (cohort, files) in scenario.cohorts.iter_mut().zip(&setup.agent_files) {
        store_agent_files(files, has_program(&setup.scenario, cohort), cohort, folder)?;
        let path = Path::new("owners").join(&cohort.name).with_added_extension("csv");
        if let Some(file) = cohort.owner_file_mut() {
            folder.write(&path, &file.to_csv())?;
            file.path = path;
        }
    }
    for (name, lookups) in &setup.lookups {
        let paths = scenario.models.get_mut(name).into_iter().flat_map(Model::files_mut);
        // By number, since a tool's name need not be fit for a folder.
        for (number, (template, path)) in (1..).zip(lookups.templates().values().zip(paths)) {
            *path =
                store_prompt(template, &Path::new("lookups").join(name).join(format!("{number}")), folder)?;
        }
    }
    for (number, artefact) in
        scenario.market.hook.iter_mut().flat_map(|hook| hook.artefacts_mut()).enumerate()
    {
        artefact.path = Path::new("hook").join(format!("{number}.json"));
        folder.write(&artefact.path, artefact_json(&artefact.code).as_bytes())?;
    }
    let replies = setup.live_models().next().map(|_| PathBuf::from(REPLIES));
    scenario.models.values_mut().for_each(|model| model.replies.clone_from(&replies));
    folder.write(Path::new(SCENARIO), scenario.to_toml().as_bytes())?;
    super::checksums::write(folder)
}

/// What a run's folder is claimed for.
pub fn run_inputs(setup: &Setup, options: &Options) -> Inputs {
    let mut parts = setup.fingerprint();
    parts.insert("variant".to_owned(), setup.variant.clone());
    folder_inputs("run", options, parts)
}

/// Points the cohort at the copies.
fn store_agent_files(
    given: &AgentFiles,
    is_program: bool,
    cohort: &mut Cohort,
    folder: &Folder,
) -> Result<(), Error> {
    let store_profile = |wording: usize| {
        let path = Path::new(["profiles", "profiles/rollout"][wording])
            .join(&cohort.name)
            .with_added_extension("toml");
        let profile = given.profiles.get(wording);
        profile.map(|profile| folder.write(&path, profile.to_toml().as_bytes()).map(|()| path)).transpose()
    };
    let agent = match &mut cohort.agent {
        Agent::Script(_) => return Ok(()),
        Agent::Surrogate { profile } => {
            *profile = store_profile(0)?;
            return Ok(());
        }
        Agent::Policy { actions, .. } => {
            *actions = Some(ACTIONS.into());
            return Ok(());
        }
        Agent::Llm(agent) => agent,
        Agent::Fitted(agent, sampling) => {
            sampling.from = None;
            agent
        }
    };
    for (at, (wording, prompt)) in agent.wordings_mut().zip(&given.prompts).enumerate() {
        let home = Path::new(["prompts", "rollouts"][at]).join(&cohort.name);
        wording.prompt = (!is_program).then(|| store_prompt(prompt, &home, folder)).transpose()?;
        wording.profile = store_profile(at)?;
    }
    Ok(())
}

/// Gives the path of its entry.
fn store_prompt(prompt: &Prompt, home: &Path, folder: &Folder) -> Result<PathBuf, Error> {
    let files = prompt.files();
    for (path, text) in &files.files {
        folder.write(&home.join(path), text.as_bytes())?;
    }
    Ok(home.join(&files.entry))
}
