//! `stress.json`: the situation in which a metric is worst.

use std::collections::BTreeMap;
use std::path::Path;

use prelaunch_core::Metric;
use prelaunch_fit::FitCheck;
use prelaunch_project::{Error, Setup};
use prelaunch_stats::Verdict;
use prelaunch_store::Folder;
use prelaunch_words::Definition;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::write_json;
use crate::{AgentSource, Document, Estimate, FitSummary, RunEntry, VERSION};

/// The worst situation, as a scenario.
pub const WORST: &str = "worst.toml";

/// The result of `stress`, stored as `stress.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stress {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    pub variant: String,
    pub metric: Metric,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<Definition>,
    /// The search was for the lowest value, and not the highest.
    pub lowest: bool,
    /// The cohort that is measured, if not the whole market.
    pub cohort: Option<String>,
    /// The finding in words.
    pub conclusion: String,
    /// Both are means over `seeds`, which the search never used.
    pub usual: SituationResult,
    pub worst: SituationResult,
    pub seeds: Vec<u64>,
    /// The worst less the usual, paired by seed.
    pub difference: Option<Estimate>,
    pub verdict: Verdict,
    /// The runs that the search made.
    pub search_runs: usize,
    /// The worst few situations of the search, each with its value there, which is partly luck.
    pub tried: Vec<SituationResult>,
    /// By cohort, in the usual scenario.
    pub agents: BTreeMap<String, AgentSource>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<FitSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_check: Option<FitCheck>,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    /// Why it cannot be used: too many replies were invalid.
    pub invalid: Option<String>,
    pub warnings: Vec<String>,
    /// The text of `worst.toml`.
    #[doc(hidden)]
    pub worst_toml: String,
    /// Those on `seeds`.
    pub runs: Vec<RunEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SituationResult {
    /// What is changed, in words and by dotted key.
    pub words: Vec<String>,
    pub settings: BTreeMap<String, Value>,
    /// Absent if a run had none.
    pub value: Option<f64>,
    /// At 95%.
    pub interval: Option<[f64; 2]>,
}

impl Stress {
    /// It has no findings yet.
    #[doc(hidden)]
    pub fn new(usual: &Setup, metric: Metric, lowest: bool, cohort: Option<String>, seeds: Vec<u64>) -> Self {
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            variant: usual.variant.clone(),
            metric,
            definitions: Definition::all(&usual.scenario),
            lowest,
            cohort,
            conclusion: String::new(),
            usual: SituationResult::default(),
            worst: SituationResult::default(),
            seeds,
            difference: None,
            verdict: Verdict::Inconclusive,
            search_runs: 0,
            tried: Vec::new(),
            agents: AgentSource::of(usual),
            fits: Vec::new(),
            fit_check: None,
            model_calls: 0,
            invalid: None,
            warnings: Vec::new(),
            worst_toml: String::new(),
            runs: Vec::new(),
        }
    }

    /// Whether the fresh seeds bore out that the situation is worse than the usual one.
    pub fn is_confirmed(&self) -> bool {
        self.verdict == if self.lowest { Verdict::Lower } else { Verdict::Higher }
    }

    pub(crate) fn write_worst(&self, folder: &Folder) -> Result<(), Error> {
        Ok(folder.write(Path::new(WORST), self.worst_toml.as_bytes())?)
    }
}

impl Document for Stress {
    const FILE: &str = "stress.json";
    const FORMAT: u32 = 1;

    fn write(&self, folder: &Folder) -> Result<(), Error> {
        self.write_worst(folder)?;
        write_json(folder, Self::FILE, self)
    }
}
