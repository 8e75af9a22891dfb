//! A report is made to be shared, so it names no folder of the machine that made it.

use std::collections::BTreeMap;
use std::iter::zip;
use std::path::MAIN_SEPARATOR;

use prelaunch_project::{Error, shareable_values, without_local_paths};
use prelaunch_results::{StoredResult, StoredRun, Sweep};

/// From its messages and its swept values. Prompts and replies are quoted as they are.
pub fn remove_local_paths(result: &mut StoredResult) {
    let messages: Vec<&mut String> = match result {
        StoredResult::Comparison(comparison) => {
            let errors = comparison.runs.iter_mut().filter_map(|run| run.error.as_mut());
            let reasons =
                comparison.decision.iter_mut().flat_map(|it| &mut it.variants).flat_map(|it| &mut it.because);
            errors.chain(&mut comparison.warnings).chain(reasons).collect()
        }
        StoredResult::Sweep(sweep) => {
            shorten_values(sweep);
            sweep.runs.iter_mut().filter_map(|run| run.error.as_mut()).collect()
        }
        StoredResult::Why(why) => why.warnings.iter_mut().collect(),
        StoredResult::Stress(stress) => {
            let situations = stress.tried.iter_mut().chain([&mut stress.worst]);
            situations.flat_map(|situation| &mut situation.words).chain(&mut stress.warnings).collect()
        }
        StoredResult::Run(_) | StoredResult::Probe(_) => Vec::new(),
    };
    messages.into_iter().for_each(|message| *message = without_local_paths(message));
}

/// An error from reading one of these runs. It reads the same wherever their folders are.
pub fn message(error: &Error, runs: &[&StoredRun]) -> String {
    let within = |message: String, run: &&StoredRun| {
        let folder = run.folder.display().to_string();
        let folder = folder.trim_end_matches(MAIN_SEPARATOR);
        let message = message.replace(&format!("{folder}{MAIN_SEPARATOR}"), "");
        message.strip_prefix(&format!("{folder} ")).map(|rest| format!("it {rest}")).unwrap_or(message)
    };
    without_local_paths(&runs.iter().fold(error.to_string(), within))
}

fn shorten_values(sweep: &mut Sweep) {
    for (at, axis) in sweep.axes.iter_mut().enumerate() {
        let shared = shareable_values(&axis.key, &axis.values);
        let renamed: BTreeMap<_, _> =
            zip(std::mem::replace(&mut axis.values, shared.clone()), shared).collect();
        for value in sweep.settings.iter_mut().filter_map(|setting| setting.values.get_mut(at)) {
            if let Some(shared) = renamed.get(value) {
                value.clone_from(shared);
            }
        }
    }
}
