//! `why`: which change to a prompt moves a metric.

use std::path::Path;

pub use prelaunch_agents::EditKind;
use prelaunch_project::Project;
pub use prelaunch_results::{Change, Finding, PairedReplies, Together, TogetherKind, Why};
pub use prelaunch_study::WhyQuery;

use crate::{Error, Finished, Options};

/// Explains [`Options::variant`], or else the first variant after the baseline.
pub fn why(scenario: &Path, query: &WhyQuery, options: &Options) -> Result<Finished<Why>, Error> {
    let project = match &query.against {
        Some(checkout) => prelaunch_check::project_against(scenario, checkout, options)?,
        None => Project::load(scenario, options)?,
    };
    prelaunch_study::why(&project, query, options, None)
}
