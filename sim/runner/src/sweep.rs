//! `sweep`: a grid of settings, ranked.

use std::path::Path;

pub use prelaunch_results::{Axis, Estimate, Rank, RankOrder, RunStatus, Setting, Shard, Sweep, SweepRun};
pub use prelaunch_study::Selection;

use crate::{Error, Finished, Options};

/// Runs a scenario's `[sweep]`, which it need not have if [`Options::seeds`] is given.
///
/// With runs missing it still gives a result: see [`Sweep::invalid_because`].
pub fn sweep(scenario: &Path, selection: &Selection, options: &Options) -> Result<Finished<Sweep>, Error> {
    prelaunch_study::sweep(scenario, selection, options, None)
}
