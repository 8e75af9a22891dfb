//! `check`: the gate for CI.

use std::path::PathBuf;

pub use prelaunch_check::CheckMode;
pub use prelaunch_results::{CaseKind, CaseOutcome, Check, CheckCase, MovedMetric, ScenarioCheck};

use crate::Options;

/// Always runs afresh. Whatever goes wrong is a case in the result, so that there is always something to report.
pub fn check(scenarios: &[PathBuf], mode: &CheckMode, options: &Options) -> Check {
    prelaunch_check::check(scenarios, mode, options)
}
