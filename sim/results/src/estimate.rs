//! An estimate over seeds, as sweeps store it.

use prelaunch_analysis::Column;
use serde::{Deserialize, Serialize};

/// A mean over seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    pub mean: f64,
    /// At 95%. It needs two seeds, and a fit that supports a verdict.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    #[doc(hidden)]
    pub fn new(mean: f64, interval: Option<[f64; 2]>) -> Self {
        Self { mean, interval }
    }

    /// `None` if any run has no value.
    #[doc(hidden)]
    pub fn of(column: &Column) -> Option<Self> {
        Some(Self { mean: column.mean()?, interval: column.interval() })
    }

    /// Of the differences from the baseline, paired by seed.
    #[doc(hidden)]
    pub fn against(column: &Column, baseline: &Column) -> Option<Self> {
        let interval = column.evidence_against(baseline).estimate.map(|estimate| estimate.interval);
        Some(Self { mean: column.mean_against(baseline)?, interval })
    }
}
