//! A folder that appears whole or not at all, and never in place of anything else.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use prelaunch_project::Error;
use prelaunch_store::StoreError;

use super::manifest::MANIFEST;

const PARTIAL: &str = ".prelaunch-partial";

/// Dropping it removes whatever was not published. What a killed export left, the next to that place removes.
pub(super) struct Staging {
    out: PathBuf,
    /// Beside `out`. If that is there already it may be a mount or a link, so this is then inside it.
    partial: PathBuf,
    _lock: File,
}

impl Staging {
    pub fn check(out: &Path) -> Result<(), Error> {
        if out.symlink_metadata().is_err() {
            return Ok(());
        }
        if fs::read_dir(out)
            .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|it| it.file_name() == PARTIAL)))
        {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} exists, and an export overwrites nothing. Choose a new or empty folder with --out",
            out.display()
        )))
    }

    pub fn open(out: &Path) -> Result<Self, Error> {
        Self::check(out)?;
        let partial = match out.file_name() {
            Some(name) if !out.exists() => out.with_file_name(format!(".{}{PARTIAL}", name.display())),
            _ => out.join(PARTIAL),
        };
        let bad_place = |cause| StoreError::BadPlace { path: out.to_owned(), cause };
        let lock = fs::create_dir_all(&partial)
            .and_then(|()| File::create(partial.join("lock")))
            .map_err(bad_place)?;
        // Where files cannot be locked, two exports to one place are the user's to avoid.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(StoreError::InUse { path: out.to_owned() }.into());
        }
        let staging = Self { out: out.to_owned(), partial, _lock: lock };
        match fs::remove_dir_all(staging.folder()) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cause),
            _ => fs::create_dir(staging.folder()),
        }
        .map_err(bad_place)?;
        Ok(staging)
    }

    /// Where to write.
    pub fn folder(&self) -> PathBuf {
        self.partial.join("data")
    }

    pub fn publish(self) -> Result<(), Error> {
        Self::check(&self.out)?;
        let moved = if self.partial.starts_with(&self.out) {
            self.move_in()
        } else {
            fs::rename(self.folder(), &self.out)
        };
        Ok(moved.map_err(|cause| StoreError::write(&self.out, cause))?)
    }

    /// The manifest goes last, so a folder that has one is whole.
    fn move_in(&self) -> io::Result<()> {
        let mut names = fs::read_dir(self.folder())?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort_by_key(|name| name == MANIFEST);
        names.iter().try_for_each(|name| fs::rename(self.folder().join(name), self.out.join(name)))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.partial);
    }
}
