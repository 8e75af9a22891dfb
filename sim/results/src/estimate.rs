//! An estimate over seeds, as sweeps store it.

use prelaunch_stats::{Spread, estimate_mean, mean};
use serde::{Deserialize, Serialize};

/// A mean over seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    pub mean: f64,
    /// At 95%. It needs two seeds.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// `None` without values.
    #[doc(hidden)]
    pub fn of(values: &[f64], spread: Spread) -> Option<Self> {
        let interval = estimate_mean(values, spread).map(|estimate| estimate.interval);
        Some(Self { mean: mean(values.iter().copied())?, interval })
    }
}
