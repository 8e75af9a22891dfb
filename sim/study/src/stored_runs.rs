//! The runs within a stored result, for a command that reads them again.

use std::path::{Path, PathBuf};

use prelaunch_project::{Error, Options, Update};
use prelaunch_results::{Damage, Needed, RUNS, SUMMARY, StoredRun, stored_contents};

/// At least one, in the order of their paths. `done` is what is done with them, such as `labelled`.
pub(crate) fn finished_runs(folder: &Path, done: &str, options: &Options) -> Result<Vec<StoredRun>, Error> {
    let contents = stored_contents(folder)?;
    if let Some(contents) = &contents {
        Damage::refuse(&contents.damage(folder, Needed::Summary), folder, done)?;
    }
    let mut found = finished_within(&folder.join(RUNS));
    if !found.is_empty() && contents.is_none_or(|contents| contents.failure.is_some()) {
        options.tell(Update::Warning(&format!(
            "{} holds no finished result, so only {} of its runs are {done}. Run its command again to finish it",
            folder.display(),
            found.len()
        )));
    }
    if found.is_empty() {
        found.push(folder.to_owned());
    }
    found.iter().map(|folder| StoredRun::open(folder)).collect()
}

fn finished_within(folder: &Path) -> Vec<PathBuf> {
    if folder.join(SUMMARY).is_file() {
        return vec![folder.to_owned()];
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders.iter().flat_map(|folder| finished_within(folder)).collect()
}
