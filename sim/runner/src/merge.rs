//! `merge`: the shards of a sweep, joined.

use std::path::{Path, PathBuf};

use crate::{Error, Finished, Sweep};

/// Joins the shards of a sweep. It copies the runs, and changes nothing in the shards' folders.
pub fn merge(shards: &[PathBuf], out: &Path) -> Result<Finished<Sweep>, Error> {
    prelaunch_study::merge(shards, out)
}
