//! Runs and compares prelaunch scenarios. Each function here is one command of the `prelaunch` binary.
//!
//! ```no_run
//! let mut options = prelaunch_runner::Options::default();
//! options.seeds = Some(8);
//! let finished = prelaunch_runner::compare("scenarios/fee.toml".as_ref(), &options)?;
//! for effect in &finished.result.results {
//!     println!("{}: {}", effect.metric, effect.verdict);
//! }
//! # Ok::<(), prelaunch_runner::Error>(())
//! ```
//!
//! The same build, scenario, seed and recorded replies give the same digest: in any process, with any number of
//! jobs, and in any order of replies. Nothing here prints.
//!
//! What this page lists keeps working in later releases. Structs gain fields and enums gain variants, so build
//! the first from `Default` and match the second with a wildcard.

mod check;
mod compare;
mod export;
mod fit;
mod init;
mod label;
mod measure;
mod merge;
mod plan;
mod probe;
mod prompt;
mod run;
mod stress;
mod sweep;
mod trace;
mod validate;
mod why;

pub use check::{CaseKind, CaseOutcome, Check, CheckCase, CheckMode, MovedMetric, ScenarioCheck, check};
pub use compare::{
    Bound, Comparison, Decision, DecisionStatus, Effect, GateResult, GateVerdict, PairEffect, RunEntry,
    StrategyChange, StrategyResult, VariantDecision, Verdict, compare,
};
pub use export::{ExportFormat, Exported, export};
pub use fit::{
    CheckStatus, Fit, FitChange, FitCheck, FitSummary, Gain, Habit, QuotedReply, Score, Targets,
    WeightChange, fit,
};
pub use init::init;
pub use label::{LabelQuery, LabelRow, Labelling, label};
pub use measure::{Definition, DefinitionKind, MeasureQuery, Measured, Measurement, measure};
pub use merge::merge;
pub use plan::{BudgetOutlook, BudgetPlan, DetectableEffect, ModelPlan, Plan, PlanQuery, Trial, plan};
pub use prelaunch_core::{CustomName, Metric};
pub use prelaunch_project::{Chain, Error, ErrorKind, Options, Update};
pub use prelaunch_results::{Finished, VERSION, Valuation};
pub use probe::{
    Difference, ExampleReply, Gradient, Measure, Probe, ProbedPrompt, Rates, State, StateRates, Trend, probe,
};
pub use prompt::{PromptDiff, PromptQuery, PromptView, prompt};
pub use run::{AgentSource, Measures, Summary, run};
pub use stress::{SituationResult, Stress, StressQuery, stress};
pub use sweep::{
    Axis, Estimate, Rank, RankOrder, RunStatus, Selection, Setting, Shard, Sweep, SweepRun, sweep,
};
pub use trace::{TraceRow, TraceTurn, trace, trace_with_state};
pub use validate::{HookTrial, SwapCost, TokenTrial, Validation, validate};
pub use why::{Change, EditKind, Finding, PairedReplies, Together, TogetherKind, Why, WhyQuery, why};

/// The terms of the Uniswap PoolManager, which is compiled into this library.
pub const LICENCE_NOTICE: &str = prelaunch_chain::LICENCE_NOTICE;
