//! `checksums.json`: the files of a run that are plain text, and so could be cut short or edited and still load.
//!
//! A trace or an export rebuilds what each vault saw from them, and would show a market that never was.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use prelaunch_project::{Error, hash};
use prelaunch_store::{Folder, StoreError, read_document};
use serde::{Deserialize, Serialize};

use crate::SCENARIO;
use crate::document::write_json;

const FORMAT: u32 = 1;
const CHECKSUMS: &str = "checksums.json";
const COVERED: [&str; 7] = [SCENARIO, "hook", "prompts", "owners", "lookups", "rollouts", "profiles"];

#[derive(Serialize, Deserialize)]
struct Checksums {
    format: u32,
    /// By their paths in the folder.
    files: BTreeMap<String, String>,
}

pub(crate) fn write(folder: &Folder) -> Result<(), Error> {
    write_json(folder, CHECKSUMS, &Checksums { format: FORMAT, files: of(folder.path())? })
}

/// A file that is gone is left to whatever needs it.
pub(crate) fn verify(folder: &Path) -> Result<(), Error> {
    let Some(stored) = read_document::<Checksums>(&folder.join(CHECKSUMS), FORMAT)? else { return Ok(()) };
    match of(folder)?.iter().find(|&(name, now)| stored.files.get(name).is_some_and(|then| then != now)) {
        Some((name, _)) => {
            Err(StoreError::damaged(&folder.join(name), "it has changed since the run").into())
        }
        None => Ok(()),
    }
}

/// The files that are not as the run left them, by their paths in the folder. It is `checksums.json` if that is lost.
pub(crate) fn missing_or_changed(folder: &Path) -> Vec<String> {
    let Ok(Some(stored)) = read_document::<Checksums>(&folder.join(CHECKSUMS), FORMAT) else {
        return vec![CHECKSUMS.to_owned()];
    };
    let now = of(folder).unwrap_or_default();
    stored
        .files
        .into_iter()
        .filter(|(name, then)| now.get(name) != Some(then))
        .map(|(name, _)| name)
        .collect()
}

fn of(folder: &Path) -> Result<BTreeMap<String, String>, StoreError> {
    let (mut files, mut names) = (BTreeMap::new(), COVERED.map(str::to_owned).to_vec());
    while let Some(name) = names.pop() {
        let path = folder.join(&name);
        let unreadable = |cause| StoreError::read(&path, cause);
        let Ok(kind) = path.symlink_metadata() else { continue };
        if kind.is_dir() {
            let entries = fs::read_dir(&path).map_err(unreadable)?.flatten();
            names.extend(entries.map(|entry| format!("{name}/{}", entry.file_name().display())));
        } else if kind.is_file() {
            // Version control may change the line ends.
            let text = String::from_utf8_lossy(&fs::read(&path).map_err(unreadable)?).replace('\r', "");
            files.insert(name, hash(&text));
        }
    }
    Ok(files)
}
