//! What can go wrong with stored results, and what to do about it.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read {path}: {cause}. Check the path and its permissions")]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {path}: {cause}. Check the disk's free space, then run the same command again")]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot create {path}: {cause}. Choose a place that you can write to")]
    BadPlace { path: PathBuf, cause: io::Error },
    #[error("{path} is damaged: {fault}. Restore it from a copy, or make it again in a new place")]
    Damaged { path: PathBuf, fault: String },
    #[error("{path} has format {found}, and this prelaunch reads formats up to {newest}. Upgrade prelaunch")]
    NewerFormat { path: PathBuf, found: u64, newest: u32 },
    #[error("{path} is not a folder. Choose a new or empty folder with --out")]
    NotAFolder { path: PathBuf },
    #[error(
        "{path} holds files that are not prelaunch results, or its inputs.json is missing or damaged. Choose a new \
         or empty folder with --out"
    )]
    NotOurs { path: PathBuf },
    #[error(
        "{path} holds results of other inputs (what differs: {}). Choose another folder with --out, or \
         delete this one to start again",
        differences.join(", ")
    )]
    OtherInputs { path: PathBuf, differences: Vec<String> },
    #[error(
        "{path} holds work that prelaunch {made_by} did not finish, and this is {this}, whose rules may differ. \
         Finish it with that version, or choose another folder with --out: recorded replies are still reused"
    )]
    OtherVersion { path: PathBuf, made_by: String, this: String },
    #[error("another prelaunch command is using {path}. Wait for it, or choose another folder with --out")]
    InUse { path: PathBuf },
    #[error(
        "{relative:?} cannot name a result inside {folder}. Use a name that is not reserved, has no `..` and \
         leads through no link"
    )]
    BadName { folder: PathBuf, relative: PathBuf },
}

impl StoreError {
    /// Whether the user's input is at fault (exit 2), as against work that could not be finished (exit 3).
    pub fn is_input(&self) -> bool {
        match self {
            Self::Write { .. } => false,
            Self::Read { cause, .. } => blames_the_path(cause),
            _ => true,
        }
    }

    pub fn read(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.to_owned(), cause }
    }

    pub fn write(path: &Path, cause: io::Error) -> Self {
        Self::Write { path: path.to_owned(), cause }
    }

    pub fn damaged(path: &Path, fault: impl Display) -> Self {
        Self::Damaged { path: path.to_owned(), fault: fault.to_string() }
    }

    /// A file or folder could not be made, which is the fault of either the path or the disk.
    pub(crate) fn create(path: &Path, cause: io::Error) -> Self {
        if blames_the_path(&cause) {
            Self::BadPlace { path: path.to_owned(), cause }
        } else {
            Self::write(path, cause)
        }
    }
}

fn blames_the_path(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        ErrorKind::AlreadyExists
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput
            | ErrorKind::IsADirectory
            | ErrorKind::NotADirectory
            | ErrorKind::NotFound
            | ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem
    )
}
