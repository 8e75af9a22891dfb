//! `manifest.json`, and the estimate that comes before it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ExportOptions, Lengths, Split};

pub(super) const FORMAT: u32 = 1;
pub(super) const MANIFEST: &str = "manifest.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    pub options: ExportOptions,
    pub rows: u64,
    pub bytes: u64,
    /// Rows, by the kind of agent that made them.
    pub agents: BTreeMap<String, u64>,
    pub shards: Vec<ShardEntry>,
    pub runs: Vec<RunEntry>,
    /// These three are for transitions only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observation_columns: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_episodes: Option<bool>,
    /// The distinct seeds, since runs of one seed share their random draws. It is 0 in a manifest that does not say.
    #[serde(default)]
    pub independent_draws: usize,
    /// For the formats with prompts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub longest: Option<Lengths>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardEntry {
    /// Within the data set's folder.
    pub path: String,
    pub split: Split,
    pub rows: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunEntry {
    /// Absolute.
    pub folder: PathBuf,
    pub digest: String,
    pub variant: String,
    pub seed: u64,
    pub split: Split,
    pub trace: String,
    /// The value of each of a sweep's axes.
    pub settings: BTreeMap<String, String>,
}

/// How big a data set will be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SizeEstimate {
    pub format: u32,
    pub runs: usize,
    pub rows: u64,
    /// Whether `rows` is known. `bytes` never is.
    pub exact: bool,
    pub bytes: u64,
    pub warnings: Vec<String>,
}

impl Manifest {
    pub fn rows_in(&self, split: Split) -> u64 {
        self.shards.iter().filter(|shard| shard.split == split).map(|shard| shard.rows).sum()
    }
}

impl RunEntry {
    /// Such as `market.fee=1%`, with commas between the axes. It is empty outside a sweep.
    pub(super) fn settings_text(&self) -> String {
        Vec::from_iter(self.settings.iter().map(|(key, value)| format!("{key}={value}"))).join(", ")
    }
}
