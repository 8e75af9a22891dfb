//! `comparison.json`: every variant against the baseline.

mod strategies;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_analysis::{Effect, PairEffect, StrategyResult};
use prelaunch_core::Metric;
use prelaunch_fit::{Difference, FitCheck, Habit};
use prelaunch_project::{Chain, Error, Project, Setup};
use prelaunch_stats::Verdict;
use prelaunch_words::Definition;
use serde::{Deserialize, Serialize};

use crate::{AgentSource, Decision, Document, FitSummary, GateResult, Summary, VERSION, Valuation};

/// The result of `compare`, stored as `comparison.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    #[serde(default)]
    pub valuation: Valuation,
    pub description: Option<String>,
    pub baseline: String,
    pub primary: Metric,
    /// The cohort that is measured, if not the whole market.
    pub cohort: Option<String>,
    pub seeds: Vec<u64>,
    pub chain: Chain,
    /// A seed that was run natively and gave the same digests on the EVM.
    pub cross_checked_seed: Option<u64>,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    /// By variant, then cohort.
    pub agents: BTreeMap<String, BTreeMap<String, AgentSource>>,
    /// What the gates allow, and what to do next. The first release made none.
    #[serde(default)]
    pub decision: Option<Decision>,
    /// The scenario's own metrics and labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<Definition>,
    pub results: Vec<Effect>,
    /// With three or more variants: those other than the baseline against each other, on the main metrics.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub between_variants: Vec<PairEffect>,
    /// Each owner's text in each variant, with those whose behaviour changed most first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategies: Vec<StrategyResult>,
    /// The same for each group of texts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategy_groups: Vec<StrategyResult>,
    /// Each limit of each `[[gate]]`, for each variant that it judges.
    #[serde(default)]
    pub gates: Vec<GateResult>,
    /// For fitted agents: what each prompt's surrogate rests on. The intervals above then include its error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<FitSummary>,
    /// For fitted agents: the differences between the model's own replies, which no surrogate's misfit can distort.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub probe: Vec<Difference>,
    /// Whether the stand-ins predict replies that they were not fitted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_check: Option<FitCheck>,
    /// What each prompt changed in the model's own replies, the largest difference first.
    #[serde(default)]
    pub habits: Vec<Habit>,
    /// Those of the `warnings` that undermine the result, and so should be read before it.
    #[serde(default)]
    pub alerts: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What to `--set` to repeat it on other seeds, and on other replies from any model.
    #[serde(default)]
    pub fresh_sets: Vec<String>,
    pub runs: Vec<RunEntry>,
}

/// One run of a larger command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunEntry {
    pub variant: String,
    pub seed: u64,
    /// Relative to the command's folder.
    pub folder: PathBuf,
    /// Absent if the run did not finish. `error` then says why.
    pub digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Comparison {
    /// Why the result cannot be used: runs are missing, or too many replies were invalid.
    pub fn invalid_because(&self) -> Option<String> {
        let errors: Vec<&String> = self.runs.iter().filter_map(|run| run.error.as_ref()).collect();
        match errors.first() {
            Some(first) => {
                Some(format!("{} of {} runs did not finish: {first}", errors.len(), self.runs.len()))
            }
            None => self.results.iter().find(|effect| effect.verdict == Verdict::Invalid)?.advice.clone(),
        }
    }

    /// With its runs, and nothing yet that is estimated from them.
    #[doc(hidden)]
    pub fn new(project: &Project, seeds: &[u64], chain: Chain, runs: Vec<RunEntry>) -> Self {
        let (experiment, baseline) = (project.experiment(), &project.setups[0]);
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            valuation: Valuation::Together,
            description: baseline.scenario.description.clone(),
            baseline: baseline.variant.clone(),
            primary: experiment.primary,
            cohort: experiment.cohort.clone(),
            seeds: seeds.to_vec(),
            chain,
            cross_checked_seed: None,
            model_calls: 0,
            agents: BTreeMap::new(),
            decision: None,
            definitions: Definition::all(&baseline.scenario),
            results: Vec::new(),
            between_variants: Vec::new(),
            strategies: Vec::new(),
            strategy_groups: Vec::new(),
            gates: Vec::new(),
            fits: Vec::new(),
            probe: Vec::new(),
            fit_check: None,
            habits: Vec::new(),
            alerts: Vec::new(),
            warnings: Vec::new(),
            fresh_sets: Vec::new(),
            runs,
        }
    }
}

impl Document for Comparison {
    const FILE: &str = "comparison.json";
    const FORMAT: u32 = 1;

    fn valuation_warning(&self) -> Option<&'static str> {
        self.valuation.warning_with_verdicts()
    }

    fn is_complete(&self) -> bool {
        self.runs.iter().all(|run| run.digest.is_some())
    }
}

impl RunEntry {
    #[doc(hidden)]
    pub fn new(setup: &Setup, folder: &Path, outcome: &Result<Summary, Error>) -> Self {
        Self {
            variant: setup.variant.clone(),
            seed: setup.scenario.seed,
            folder: folder.to_owned(),
            digest: outcome.as_ref().ok().map(|summary| summary.digest.clone()),
            error: outcome.as_ref().err().map(ToString::to_string),
        }
    }
}
