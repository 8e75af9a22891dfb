//! `compare`: every variant on the same seeds, against the baseline.

use std::path::Path;

pub use prelaunch_analysis::{Effect, PairEffect, StrategyChange, StrategyResult};
pub use prelaunch_results::{
    Comparison, Decision, DecisionStatus, GateResult, GateVerdict, RunEntry, VariantDecision,
};
pub use prelaunch_scenario::Bound;
pub use prelaunch_stats::Verdict;

use crate::{Error, Finished, Options};

/// Compares a scenario's variants. With runs missing it still gives a result: see [`Comparison::invalid_because`].
pub fn compare(scenario: &Path, options: &Options) -> Result<Finished<Comparison>, Error> {
    prelaunch_study::compare(scenario, options)
}
