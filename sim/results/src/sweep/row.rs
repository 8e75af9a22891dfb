//! What a sweep keeps of each run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_analysis::{Column, Denominators, FitBasis, Metrics, Outcomes, too_many_invalid};
use prelaunch_core::{Metric, named_enum};
use prelaunch_project::Error;
use serde::{Deserialize, Serialize};

use crate::{Buybacks, RUNS, Rejections, Summary, Sweep};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SweepRun {
    /// A [`Setting::number`].
    pub setting: usize,
    pub seed: u64,
    /// Relative to the sweep's folder.
    pub folder: PathBuf,
    pub status: RunStatus,
    /// Absent if the run failed. `error` then says why, and the fields after it are empty.
    pub digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub decisions: u64,
    pub outcomes: Outcomes,
    /// By cohort: its invalid replies, and all its decisions.
    pub invalid_replies: BTreeMap<String, [u64; 2]>,
    /// Of the whole market.
    pub metrics: Metrics,
    /// Of [`Sweep::cohort`], if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cohort_metrics: Option<Metrics>,
    /// Of the measured cohort, or else the whole market.
    #[serde(default, skip_serializing_if = "Denominators::is_empty")]
    #[doc(hidden)]
    pub out_of: Denominators,
    /// By cohort, for those with a model.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[doc(hidden)]
    pub rejections: BTreeMap<String, Rejections>,
    /// Only if they left ETH unspent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub buybacks: Option<Buybacks>,
}

named_enum! {
    #[non_exhaustive]
    pub enum RunStatus {
        Ok = "ok",
        /// A cohort's invalid replies are above `max_invalid_rate` in this run.
        Invalid = "invalid",
        Failed = "failed",
    }
}

impl SweepRun {
    /// In the measured cohort, or else the whole market.
    pub fn measured(&self, metric: Metric) -> Option<f64> {
        self.measured_metrics().get(metric)
    }

    /// The measured values of one setting's runs.
    #[doc(hidden)]
    pub fn column<'a>(runs: &'a [Self], metric: Metric, fit: Option<&'a FitBasis>) -> Column<'a> {
        let runs = runs.iter().map(|run| Some((run.digest.as_deref()?, run.measured_metrics(), &run.out_of)));
        Column::new(metric, runs, fit)
    }

    fn measured_metrics(&self) -> &Metrics {
        self.cohort_metrics.as_ref().unwrap_or(&self.metrics)
    }

    #[doc(hidden)]
    pub fn finished(sweep: &Sweep, setting: usize, summary: Summary) -> Self {
        let (rejections, measures) = (summary.rejections(), summary.measures);
        let measured = measures.scope_with_denominators(sweep.cohort.as_deref(), None);
        let replies = || {
            measures
                .cohorts
                .iter()
                .map(|(name, cohort)| (name, [cohort.outcomes.invalid_reply, cohort.decisions]))
        };
        let invalid = too_many_invalid(&summary.variant, replies(), sweep.max_invalid_rate).is_some();
        let of_cohort = |name| measures.scope(Some(name), None).cloned().unwrap_or_default();
        Self {
            setting,
            seed: summary.seed,
            folder: Self::place(setting, summary.seed),
            status: if invalid { RunStatus::Invalid } else { RunStatus::Ok },
            digest: Some(summary.digest),
            error: None,
            decisions: measures.decisions,
            outcomes: measures.outcomes,
            invalid_replies: replies().map(|(name, counts)| (name.clone(), counts)).collect(),
            metrics: measures.metrics.clone(),
            cohort_metrics: sweep.cohort.as_deref().map(of_cohort),
            out_of: measured.map(|(_, out_of)| out_of.clone()).unwrap_or_default(),
            rejections,
            buybacks: Some(Buybacks::of(&measures)).filter(Buybacks::fell_short),
        }
    }

    #[doc(hidden)]
    pub fn failed(setting: usize, seed: u64, error: &Error) -> Self {
        Self {
            setting,
            seed,
            folder: Self::place(setting, seed),
            status: RunStatus::Failed,
            digest: None,
            error: Some(error.to_string()),
            decisions: 0,
            outcomes: Outcomes::default(),
            invalid_replies: BTreeMap::new(),
            metrics: Metrics::default(),
            cohort_metrics: None,
            out_of: Denominators::default(),
            rejections: BTreeMap::new(),
            buybacks: None,
        }
    }

    /// Where a run is kept. Numbers alone make it, so a merge never follows a path that a file gives it.
    #[doc(hidden)]
    pub fn place(setting: usize, seed: u64) -> PathBuf {
        [RUNS, &format!("setting-{setting}"), &format!("seed-{seed}")].iter().collect()
    }
}
