//! A result folder belongs to one set of inputs, and to one process at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirEntry, File, TryLockError};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::atomic::is_temporary;
use crate::{StoreError, read_document, write_atomically};

const FORMAT: u32 = 1;
pub const INPUTS: &str = "inputs.json";
const LOCK: &str = ".prelaunch.lock";
const SCRATCH: &str = ".prelaunch-scratch";

/// A folder that this process holds until the value is dropped.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    lock: File,
    version: String,
}

/// What defines a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub command: String,
    /// Of prelaunch.
    pub version: String,
    /// Hashes or short values, under names that a user will understand in a refusal.
    pub parts: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct InputsDocument<'a> {
    format: u32,
    #[serde(flatten)]
    inputs: &'a Inputs,
}

impl Folder {
    /// Creates the folder, or reopens it if this version made it for the same inputs.
    pub fn claim(path: &Path, inputs: &Inputs) -> Result<Self, StoreError> {
        Self::claim_or_reopen(path, inputs, || false)
    }

    /// As [`Folder::claim`], and reopens another version's folder too if its result `is_finished`.
    ///
    /// The caller must add nothing to that result, which was made under other rules.
    pub fn claim_or_reopen(
        path: &Path,
        inputs: &Inputs,
        is_finished: impl FnOnce() -> bool,
    ) -> Result<Self, StoreError> {
        let folder = Self::hold(path, inputs)?;
        if folder.version != inputs.version && !is_finished() {
            let (made_by, this) = (folder.version.clone(), inputs.version.clone());
            return Err(StoreError::OtherVersion { path: path.to_owned(), made_by, this });
        }
        Ok(folder)
    }

    /// As [`Folder::claim`], whichever version made it, for a command that keeps no earlier result.
    pub fn claim_afresh(path: &Path, inputs: &Inputs) -> Result<Self, StoreError> {
        let mut folder = Self::hold(path, inputs)?;
        if folder.version != inputs.version {
            inputs.write(path)?;
            folder.version.clone_from(&inputs.version);
        }
        Ok(folder)
    }

    fn hold(path: &Path, inputs: &Inputs) -> Result<Self, StoreError> {
        if path.exists() && !path.is_dir() {
            return Err(StoreError::NotAFolder { path: path.to_owned() });
        }
        fs::create_dir_all(path).map_err(|cause| StoreError::create(path, cause))?;
        // Once before locking, so that a refused folder gains no lock file, and once after, when it cannot change.
        inspect(path, inputs)?;
        let mut folder = Self { path: path.to_owned(), lock: lock(path)?, version: inputs.version.clone() };
        let stored = inspect(path, inputs)?;
        clear_temporary_files(path).map_err(|cause| StoreError::write(path, cause))?;
        match stored {
            Some(stored) => folder.version = stored.version,
            None => inputs.write(path)?,
        }
        Ok(folder)
    }

    /// Lends `work` an empty folder inside this one, and then removes it. After a kill, the next claim does.
    pub fn with_scratch<T>(&self, inputs: &Inputs, work: impl FnOnce(&Self) -> T) -> Result<T, StoreError> {
        let path = self.path.join(SCRATCH);
        let made = work(&Self::claim(&path, inputs)?);
        fs::remove_dir_all(&path).map_err(|cause| StoreError::write(&path, cause))?;
        Ok(made)
    }

    /// Of the prelaunch that made it.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file atomically, making the folders on its way.
    pub fn write(&self, relative: &Path, bytes: &[u8]) -> Result<(), StoreError> {
        let path = self.resolve(relative).ok_or_else(|| StoreError::BadName {
            folder: self.path.clone(),
            relative: relative.to_owned(),
        })?;
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).map_err(|cause| StoreError::create(parent, cause))?;
        }
        write_atomically(&path, bytes)
    }

    /// `None` for a path that could lead out of the folder, or that names one of the folder's own files.
    fn resolve(&self, relative: &Path) -> Option<PathBuf> {
        let mut path = self.path.clone();
        for component in relative.components() {
            match component {
                Component::CurDir => {}
                Component::Normal(name) if name != LOCK && !is_temporary(name) => {
                    path.push(name);
                    if path.is_symlink() {
                        return None;
                    }
                }
                _ => return None,
            }
        }
        (path != self.path && path != self.path.join(INPUTS)).then_some(path)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough while a forked child still shares the file.
        let _ = self.lock.unlock();
    }
}

impl Inputs {
    fn write(&self, folder: &Path) -> Result<(), StoreError> {
        let document = InputsDocument { format: FORMAT, inputs: self };
        let json = serde_json::to_string_pretty(&document).expect("strings always serialise") + "\n";
        write_atomically(&folder.join(INPUTS), json.as_bytes())
    }

    fn differences(&self, stored: &Self) -> Vec<String> {
        let heads = [
            ("command", &stored.command, &self.command),
            ("prelaunch version", &stored.version, &self.version),
        ];
        let heads = heads.into_iter().filter(|(_, then, now)| then != now);
        let names: BTreeSet<&String> = self.parts.keys().chain(stored.parts.keys()).collect();
        let parts = names.into_iter().filter(|&name| self.parts.get(name) != stored.parts.get(name));
        heads
            .map(|(name, then, now)| format!("{name} {then:?} against {now:?}"))
            .chain(parts.cloned())
            .collect()
    }
}

/// What the folder was claimed for, which differs from `inputs` in its version at most. `None` if it is unused.
fn inspect(path: &Path, inputs: &Inputs) -> Result<Option<Inputs>, StoreError> {
    // Listed first: a rival writes its inputs before any result, so its files are never taken for a stranger's.
    let entries = entries(path).map_err(|cause| StoreError::read(path, cause))?;
    let unused = entries.iter().map(DirEntry::file_name).all(|name| name == LOCK || is_temporary(&name));
    match read_document::<Inputs>(&path.join(INPUTS), FORMAT) {
        Ok(Some(stored)) if stored.command == inputs.command && stored.parts == inputs.parts => {
            Ok(Some(stored))
        }
        Ok(Some(stored)) => {
            Err(StoreError::OtherInputs { path: path.to_owned(), differences: inputs.differences(&stored) })
        }
        Ok(None) if unused => Ok(None),
        Ok(None) => Err(StoreError::NotOurs { path: path.to_owned() }),
        Err(StoreError::Damaged { .. }) if !path.join(LOCK).exists() => {
            Err(StoreError::NotOurs { path: path.to_owned() })
        }
        Err(error) => Err(error),
    }
}

/// The file is never removed: two processes could then each lock a different file of this name.
fn lock(folder: &Path) -> Result<File, StoreError> {
    let path = folder.join(LOCK);
    let file = File::options().append(true).create(true).open(&path);
    let file = file.map_err(|cause| StoreError::create(&path, cause))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse { path: folder.to_owned() }),
        Err(TryLockError::Error(cause)) => Err(StoreError::BadPlace { path, cause }),
    }
}

/// Follows no link, and leaves an inner result folder to whoever claims it: it may be in use.
fn clear_temporary_files(folder: &Path) -> io::Result<()> {
    for entry in entries(folder)? {
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() && entry.file_name() == SCRATCH {
            fs::remove_dir_all(path)?;
        } else if kind.is_dir() && !path.join(LOCK).exists() {
            clear_temporary_files(&path)?;
        } else if kind.is_file() && is_temporary(&entry.file_name()) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<DirEntry>> {
    fs::read_dir(folder)?.collect()
}
