//! `probe`: the model itself, in a few vaults of a simulated market.

use std::path::Path;

pub use prelaunch_fit::{Difference, Gradient, Measure, Rates, State, StateRates, Trend};
pub use prelaunch_results::{ExampleReply, Probe, ProbedPrompt};

use crate::{Error, Finished, Options};

/// Asks the model at [`Options::points`] polls under each distinct prompt of the scenario.
pub fn probe(scenario: &Path, options: &Options) -> Result<Finished<Probe>, Error> {
    prelaunch_study::probe(scenario, options)
}
