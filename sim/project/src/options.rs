//! How a command is run, as opposed to what it simulates.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use crate::Policies;

/// A command ignores the options that do not apply to it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Each is `KEY=VALUE` with a dotted scenario key, and wins over the file.
    pub sets: Vec<String>,
    /// In place of the scenario's `seed`.
    pub seed: Option<u64>,
    /// In place of `experiment.seeds`.
    pub seeds: Option<u32>,
    /// How many points `probe` asks each prompt at, in place of the cohorts' `samples`.
    pub points: Option<u32>,
    /// The scenario's model that labels a probe's replies, in place of the fixed rules.
    pub judge: Option<String>,
    /// In place of the baseline, for commands that use one variant.
    pub variant: Option<String>,
    /// Exactly this folder. By default, one under `output/` that is named after the inputs.
    pub out: Option<PathBuf>,
    /// How many runs compute at once. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    pub chain: Chain,
    /// An experiment on [`Chain::Native`] runs its first seed on the EVM too, and fails if they differ.
    pub cross_check: bool,
    pub recording: PathBuf,
    /// Use recorded replies only.
    pub offline: bool,
    /// Called from any thread.
    pub on_update: Arc<dyn Fn(Update<'_>) + Send + Sync>,
    /// For this repository's bindings. Once it is set, no model is asked and no run goes on.
    #[doc(hidden)]
    pub stop: Arc<AtomicBool>,
    /// For this repository's bindings.
    #[doc(hidden)]
    pub policies: Policies,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            sets: Vec::new(),
            seed: None,
            seeds: None,
            points: None,
            judge: None,
            variant: None,
            out: None,
            jobs: None,
            chain: Chain::Evm,
            cross_check: true,
            recording: PathBuf::from("output/recording.sqlite"),
            offline: false,
            on_update: Arc::new(|_| {}),
            stop: Arc::default(),
            policies: Policies::default(),
        }
    }
}

impl Options {
    #[doc(hidden)]
    pub fn tell(&self, update: Update<'_>) {
        (self.on_update)(update);
    }

    /// `seed` and `seeds` become settings, so that they are checked like any other.
    #[doc(hidden)]
    pub fn all_sets(&self) -> Vec<String> {
        let seed = self.seed.map(|seed| format!("seed={seed}"));
        let seeds = self.seeds.map(|seeds| format!("experiment.seeds={seeds}"));
        self.sets.iter().cloned().chain(seed).chain(seeds).collect()
    }
}

/// What executes the trades. Both give the same digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Chain {
    /// Uniswap's PoolManager and our contracts, in revm.
    Evm,
    /// The same rules in plain Rust, exact to the wei.
    Native,
}

impl Chain {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Evm => "evm",
            Self::Native => "native",
        }
    }
}

/// News from a command that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update<'a> {
    /// A stage of the work begins. Its steps add up to `steps`.
    Stage {
        name: &'a str,
        steps: u64,
    },
    /// So many more steps are done.
    Advanced(u64),
    /// A server has answered this many calls so far.
    Calls(u64),
    Warning(&'a str),
    /// A user's program is about to be started. This is its command and its folder, in words.
    Starting(&'a str),
}
