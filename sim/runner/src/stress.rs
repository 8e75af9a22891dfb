//! `stress`: the situation in which a metric is worst.

use std::path::Path;

pub use prelaunch_results::{SituationResult, Stress};
pub use prelaunch_study::StressQuery;

use crate::{Error, Finished, Options};

/// Searches under [`Options::variant`], or else the baseline. The result's folder holds the situation as `worst.toml`.
pub fn stress(scenario: &Path, query: &StressQuery, options: &Options) -> Result<Finished<Stress>, Error> {
    prelaunch_study::stress(scenario, query, options, None)
}
