//! Copies of stored files, each of which appears whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::{AtomicFile, StoreError};

/// Whether this is the name of a lock or of unfinished work, and so no part of a result.
pub fn is_scratch(name: &std::ffi::OsStr) -> bool {
    name.to_string_lossy().starts_with(".prelaunch")
}

/// Copies a file, or a folder's files over those of the same names. Inside a folder it follows no link, and leaves
/// out locks and temporary files.
pub fn copy(from: &Path, to: &Path) -> Result<(), StoreError> {
    if !from.is_dir() {
        return copy_file(from, to);
    }
    let unreadable = |cause| StoreError::read(from, cause);
    fs::create_dir_all(to).map_err(|cause| StoreError::write(to, cause))?;
    for entry in fs::read_dir(from).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let kind = entry.file_type().map_err(unreadable)?;
        if (kind.is_dir() || kind.is_file()) && !is_scratch(&entry.file_name()) {
            copy(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> Result<(), StoreError> {
    let mut file = File::open(from).map_err(|cause| StoreError::read(from, cause))?;
    let mut copy = AtomicFile::create(to)?;
    io::copy(&mut file, &mut copy).map_err(|cause| StoreError::write(to, cause))?;
    copy.commit()
}
