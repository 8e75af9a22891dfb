//! One row of `comparison.json`.

use prelaunch_core::{Metric, named_enum};
use prelaunch_stats::Verdict;
use serde::{Deserialize, Serialize};

/// The `cohort` of the whole market's rows, in an experiment that measures one cohort.
pub const WHOLE_MARKET: &str = "*";

/// What one variant did to one metric, against the baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Effect {
    pub variant: String,
    pub metric: Metric,
    /// The rows of the experiment's own scope name neither a cohort nor a window.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<String>,
    pub family: Family,
    /// The baseline's value and the variant's, for each seed.
    pub pairs: Vec<[Option<f64>; 2]>,
    pub baseline_mean: Option<f64>,
    pub variant_mean: Option<f64>,
    /// The variant less the baseline.
    pub difference: Option<f64>,
    /// At 95%, and not adjusted for the size of the family.
    pub interval: Option<[f64; 2]>,
    /// With fitted agents, the standard errors that the interval combines. More replies shrink the first, and more seeds
    /// the second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_error: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_error: Option<f64>,
    pub p: Option<f64>,
    pub p_adjusted: Option<f64>,
    pub verdict: Verdict,
    /// What would settle an inconclusive row, or why the row is invalid.
    pub advice: Option<String>,
}

/// One variant against another that is not the experiment's baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairEffect {
    /// The variant that takes the baseline's place in `effect`.
    pub baseline: String,
    #[serde(flatten)]
    pub effect: Effect,
}

named_enum! {
    /// The rows whose p-values are adjusted together.
    #[non_exhaustive]
    pub enum Family {
        Primary = "primary",
        Headline = "headline",
        Exploratory = "exploratory",
    }
}

impl Family {
    /// In the experiment's own scope.
    pub(super) fn of(metric: Metric, primary: Metric) -> Self {
        match metric {
            _ if metric == primary => Self::Primary,
            _ if Metric::HEADLINE.contains(&metric) => Self::Headline,
            _ => Self::Exploratory,
        }
    }
}
