//! `fit.json`: the profiles that were fitted to a probe's replies, and what each rests on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_fit::{FitCheck, Habit, Rates, Score, WeightChange};
use serde::{Deserialize, Serialize};

use crate::{Document, VERSION};

/// The result of `fit`, stored as `fit.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    /// That the replies came from.
    pub vaults: usize,
    pub fits: Vec<FitSummary>,
    /// By the fit's name, relative to the result folder.
    pub profiles: BTreeMap<String, PathBuf>,
    /// By the fit's name. A profile that has lost its last lines still loads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[doc(hidden)]
    pub profile_lines: BTreeMap<String, usize>,
    pub changes: Vec<FitChange>,
    /// Whether the stand-ins predict replies that they were not fitted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_check: Option<FitCheck>,
    /// What each prompt changed in the model's own replies, the largest difference first.
    #[serde(default)]
    pub habits: Vec<Habit>,
}

/// How one prompt's weights stand to its baseline's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitChange {
    pub variant: String,
    pub baseline: String,
    /// The clearest difference first.
    pub weights: Vec<WeightChange>,
}

/// What one prompt's surrogate rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitSummary {
    /// The variant, then the cohort and `rollout` where it has several prompts.
    pub name: String,
    pub model: String,
    /// A hash of all that shaped the prompt.
    pub prompt: String,
    /// What the model itself did at the probe's points, labels included.
    #[serde(flatten)]
    pub rates: Rates,
    pub score: Score,
    pub warnings: Vec<String>,
}

impl Fit {
    #[doc(hidden)]
    pub fn new(
        vaults: usize,
        fits: Vec<FitSummary>,
        profiles: BTreeMap<String, PathBuf>,
        changes: Vec<FitChange>,
    ) -> Self {
        let (version, profile_lines) = (VERSION.to_owned(), BTreeMap::new());
        Self {
            format: Self::FORMAT,
            version,
            vaults,
            fits,
            profiles,
            profile_lines,
            changes,
            fit_check: None,
            habits: Vec::new(),
        }
    }
}

impl Document for Fit {
    const FILE: &str = "fit.json";
    const FORMAT: u32 = 1;
}

impl FitChange {
    #[doc(hidden)]
    pub fn new(variant: &str, baseline: &str, weights: Vec<WeightChange>) -> Self {
        Self { variant: variant.to_owned(), baseline: baseline.to_owned(), weights }
    }
}

impl FitSummary {
    #[doc(hidden)]
    pub fn new(
        name: String,
        model: String,
        prompt: String,
        rates: Rates,
        score: Score,
        warnings: Vec<String>,
    ) -> Self {
        Self { name, model, prompt, rates, score, warnings }
    }
}
