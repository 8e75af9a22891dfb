//! `measurement.json`: a scenario's own metrics, on runs that were stored before.

use prelaunch_analysis::Effect;
use prelaunch_core::Metric;
use prelaunch_words::Definition;
use serde::{Deserialize, Serialize};

use crate::{Document, Estimate, VERSION};

/// The result of `measure`, stored as `measurement.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    pub definitions: Vec<Definition>,
    pub runs: usize,
    /// Sent to a judge, not replayed.
    pub model_calls: u64,
    pub values: Vec<Measured>,
    /// For a comparison: its baseline, the cohort that it measures, and each other variant against that baseline.
    pub baseline: Option<String>,
    pub cohort: Option<String>,
    pub results: Vec<Effect>,
}

/// One metric in one scope, over the runs of one variant or of one setting of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measured {
    /// In a sweep, such as `setting-3`.
    pub variant: String,
    pub metric: Metric,
    /// `None` is the whole market, and the whole run.
    pub cohort: Option<String>,
    pub window: Option<String>,
    /// The mean over the runs. Absent if any of them has none.
    pub value: Option<f64>,
    /// At 95%.
    pub interval: Option<[f64; 2]>,
}

impl Measurement {
    /// It has no comparison yet.
    #[doc(hidden)]
    pub fn new(definitions: Vec<Definition>, runs: usize, model_calls: u64, values: Vec<Measured>) -> Self {
        let (format, version) = (Self::FORMAT, VERSION.to_owned());
        Self {
            format,
            version,
            definitions,
            runs,
            model_calls,
            values,
            baseline: None,
            cohort: None,
            results: Vec::new(),
        }
    }
}

impl Document for Measurement {
    const FILE: &str = "measurement.json";
    const FORMAT: u32 = 1;
}

impl Measured {
    #[doc(hidden)]
    pub fn new(variant: &str, metric: Metric, scope: [Option<&str>; 2], estimate: Option<Estimate>) -> Self {
        let [cohort, window] = scope.map(|name| name.map(str::to_owned));
        let (value, interval) = (estimate.map(|it| it.mean), estimate.and_then(|it| it.interval));
        Self { variant: variant.to_owned(), metric, cohort, window, value, interval }
    }
}
