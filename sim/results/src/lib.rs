//! Internal to prelaunch: the stored results, and the folders that hold them.
//!
//! Each kind of result is a [`Document`]. `docs/reference/formats.md` describes the files.
//!
//! `prelaunch-runner` exports most of these types, so their fields and documented methods are public. What only the
//! other crates need of them is marked `#[doc(hidden)]`.

mod bots;
mod buybacks;
mod check;
mod comparison;
mod contents;
mod damage;
mod decision;
mod document;
mod estimate;
mod export_replies;
mod fit;
mod folder;
mod gate;
mod labelling;
mod measurement;
mod probe;
mod rebuild;
mod rejections;
mod run;
mod stored_result;
mod stress;
mod summary;
mod sweep;
mod trace;
mod valuation;
mod why;

pub use buybacks::{Buybacks, unspent_buybacks};
pub use check::{CaseKind, CaseOutcome, Check, CheckCase, MovedMetric, ScenarioCheck};
pub use comparison::{Comparison, RunEntry};
pub use contents::{Contents, HasContents};
pub use damage::{Damage, Needed, is_whole_run};
pub use decision::{Decision, DecisionStatus, VariantDecision};
pub use document::Document;
pub use estimate::Estimate;
pub use export_replies::{export_replies, reply_files};
pub use fit::{Fit, FitChange, FitSummary};
pub use folder::{Finished, folder_inputs, out_folder, reuse_or_make};
pub use gate::{GateResult, GateVerdict};
pub use labelling::{LabelRow, LabelTally, Labelling, NOTES};
pub use measurement::{Measured, Measurement};
pub use probe::{ExampleReply, Probe, ProbedPrompt};
pub use rebuild::Rebuild;
pub use rejections::{Rejections, mostly_rejected, unreadable_notes};
pub use run::inputs::{run_inputs, store_setup};
pub use run::own_labels::OwnLabels;
pub use run::replay::Replay;
pub use run::replies::{Replies, StoredTurns};
pub use run::{
    ACTIONS, EVENTS, PROBE_FILES, PROBE_REPLIES, REPLIES, RUNS, SAMPLES, SCENARIO, SUMMARY, StoredRun,
    TIMELINE,
};
pub use stored_result::{StoredResult, stored_contents};
pub use stress::{SituationResult, Stress, WORST};
pub use summary::{AgentSource, Summary};
pub use sweep::row::{RunStatus, SweepRun};
pub use sweep::shard::Shard;
pub use sweep::{Axis, Rank, RankOrder, Setting, Sweep};
pub use trace::{TraceRow, TraceTurn, has_model_decisions, policy_of, trace};
pub use valuation::Valuation;
pub use why::{Change, Finding, PairedReplies, Together, TogetherKind, Why};

/// The release, then `+` and a fingerprint of the sources.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("PRELAUNCH_BUILD"));
