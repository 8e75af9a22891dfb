//! `run`: the market, once.

use std::path::Path;

pub use prelaunch_analysis::Measures;
pub use prelaunch_results::{AgentSource, Summary};

use crate::{Error, Finished, Options};

/// Runs one variant of a scenario on one seed, and writes its run folder.
pub fn run(scenario: &Path, options: &Options) -> Result<Finished<Summary>, Error> {
    prelaunch_study::run(scenario, options)
}
