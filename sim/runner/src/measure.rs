//! `measure`: a scenario's own metrics, on a stored result.

use std::path::Path;

pub use prelaunch_results::{Measured, Measurement};
pub use prelaunch_study::MeasureQuery;
pub use prelaunch_words::{Definition, DefinitionKind};

use crate::{Error, Finished, Options};

/// Measures a run folder, or every run within a larger result. It adds a folder under `measurements/`, and changes
/// nothing else.
pub fn measure(
    folder: &Path,
    query: &MeasureQuery,
    options: &Options,
) -> Result<Finished<Measurement>, Error> {
    prelaunch_study::measure(folder, query, options)
}
