//! An estimate over seeds, as sweeps store it.

use prelaunch_analysis::{Spread, paired_t};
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
        match paired_t(values, spread) {
            Some(test) => Some(Self { mean: test.mean, interval: Some(test.interval) }),
            None => values.first().map(|&mean| Self { mean, interval: None }),
        }
    }
}
