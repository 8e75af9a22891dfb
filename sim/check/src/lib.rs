//! Internal to prelaunch: the gate for CI. It judges fixed seeds against a stored baseline, and the scenario's own gates.

mod against;
mod baseline;
mod exact;
mod experiment;
mod scenario;
mod warnings;
mod wording;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_project::{Error, Options, Project};
use prelaunch_results::{CaseKind, CaseOutcome, Check, CheckCase, Document, folder_inputs, out_folder};
use prelaunch_store::{Folder, StoreError};

use crate::scenario::CheckedScenario;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum CheckMode {
    /// Judge each scenario by its own baseline file and gates.
    #[default]
    Own,
    /// Take the baseline's prompts and the limits from the checkout in this folder.
    Against(PathBuf),
    /// Write the baseline files, and judge nothing.
    Update,
}

pub fn check(scenarios: &[PathBuf], mode: &CheckMode, options: &Options) -> Check {
    let loaded: Vec<Result<CheckedScenario, Error>> =
        scenarios.iter().map(|path| CheckedScenario::load(path, mode, options)).collect();
    let checked: Vec<&CheckedScenario> = loaded.iter().flatten().collect();
    if checked.len() < loaded.len() {
        let not_run =
            || CheckCase::new(CaseKind::Run, "", CaseOutcome::Skipped, "another scenario is at fault");
        let cases =
            loaded.iter().map(|loaded| loaded.as_ref().map_or_else(CheckCase::of_error, |_| not_run()));
        return Check::of_cases(scenarios, cases);
    }
    run(&checked, options)
        .unwrap_or_else(|error| Check::of_cases(scenarios, std::iter::repeat(CheckCase::of_error(&error))))
}

/// The variants that `--against` compares: this checkout's, led by a baseline with the other's prompts if they differ.
pub fn project_against(scenario: &Path, checkout: &Path, options: &Options) -> Result<Project, Error> {
    Ok(against::Against::load(&Project::load(scenario, options)?, scenario, checkout, options)?.project)
}

fn run(checked: &[&CheckedScenario], options: &Options) -> Result<Check, Error> {
    let names = folder_names(checked);
    let parts = names.iter().zip(checked).map(|(name, scenario)| (name.clone(), scenario.fingerprint()));
    let inputs = folder_inputs("check", options, parts.collect());
    let folder = Folder::claim_afresh(&out_folder(options, "check", &inputs), &inputs)?;
    discard(&folder.path().join(Check::FILE))?;
    let check_one =
        |(scenario, name): (&&CheckedScenario, &String)| scenario.check(&folder.path().join(name), options);
    let mut check =
        Check::new(checked.iter().zip(&names).map(check_one).collect(), Some(folder.path().to_owned()));
    check.reply_files = Some(prelaunch_results::reply_files(folder.path())?);
    check.write(&folder)?;
    Ok(check)
}

/// Scenarios in different folders may share a name.
fn folder_names(checked: &[&CheckedScenario]) -> Vec<String> {
    let mut uses = BTreeMap::new();
    let name = |scenario: &&CheckedScenario| {
        // A file's name less its ending may be `..`, or that of the lock.
        let name = if scenario.name().starts_with('.') {
            format!("_{}", scenario.name())
        } else {
            scenario.name().into()
        };
        match uses.entry(name.to_lowercase()).and_modify(|n| *n += 1).or_insert(1) {
            1 => name,
            nth => format!("{name} ({nth})"),
        }
    };
    checked.iter().map(name).collect()
}

/// Removes what an earlier check left in a folder that this one holds.
pub(crate) fn discard(path: &Path) -> Result<(), StoreError> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.map_err(|cause| StoreError::write(path, cause))
}
