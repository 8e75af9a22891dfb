//! `trace`: a stored run's decisions.

use std::path::Path;

pub use prelaunch_results::{TraceRow, TraceTurn};

use crate::Error;

/// The decisions of a run folder, in the order of their polls. `vault` is one such as `pilot/3`, or a cohort's name.
pub fn trace(
    run: &Path,
    vault: Option<&str>,
) -> Result<impl Iterator<Item = Result<TraceRow, Error>> + use<>, Error> {
    Ok(prelaunch_results::trace(run, vault, false)?.map(|row| row.map(TraceRow::with_request_parsed)))
}

/// The same, with what each vault saw in [`TraceRow::state`].
pub fn trace_with_state(
    run: &Path,
    vault: Option<&str>,
) -> Result<impl Iterator<Item = Result<TraceRow, Error>> + use<>, Error> {
    Ok(prelaunch_results::trace(run, vault, true)?.map(|row| row.map(TraceRow::with_request_parsed)))
}
