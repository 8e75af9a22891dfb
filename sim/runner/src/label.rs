//! `label`: a stored result's notes, labelled again.

use std::path::Path;

pub use prelaunch_results::{LabelRow, Labelling};
pub use prelaunch_study::LabelQuery;

use crate::{Error, Finished, Options};

/// Labels a run folder, or every run within a larger result. It adds a folder under `labels/`, and changes nothing else.
pub fn label(folder: &Path, query: &LabelQuery, options: &Options) -> Result<Finished<Labelling>, Error> {
    prelaunch_study::label(folder, query, options)
}
