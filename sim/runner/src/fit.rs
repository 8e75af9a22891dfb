//! `fit`: profiles from a probe's replies.

use std::path::Path;

pub use prelaunch_fit::{CheckStatus, FitCheck, Gain, Habit, QuotedReply, Score, Targets, WeightChange};
pub use prelaunch_results::{Fit, FitChange, FitSummary};

use crate::{Error, Finished, Options};

/// Fits a profile to each prompt's replies. `samples` is a file of samples, or a result folder that has one.
pub fn fit(samples: &Path, options: &Options) -> Result<Finished<Fit>, Error> {
    prelaunch_study::fit(samples, options)
}
