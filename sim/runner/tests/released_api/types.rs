//! The types of release 0.1.0, each with its traits and its fields or variants. `_` is a type that has no public name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use prelaunch_runner::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

trait Printed: Clone + Debug + PartialEq + Serialize {}
impl<T: Clone + Debug + PartialEq + Serialize> Printed for T {}

trait Stored: Printed + DeserializeOwned {}
impl<T: Printed + DeserializeOwned> Stored for T {}

trait Named: Stored + Copy + Ord + Hash + Display {}
impl<T: Stored + Copy + Ord + Hash + Display> Named for T {}

macro_rules! implements {
    ($name:ty: $($bound:path),+) => {
        const _: fn() = || {
            fn has_bounds<T: Send + Sync $(+ $bound)+>() {}
            has_bounds::<$name>();
        };
    };
}

macro_rules! structs {
    ($($name:ty: [$($bound:path),+] { $($field:ident: $kind:ty),* $(,)? })+) => {$(
        implements!($name: $($bound),+);
        const _: fn($name) = |_value| { $(let _: $kind = _value.$field;)* };
    )+};
}

macro_rules! enums {
    ($($name:ident: [$($bound:path),+] { $($variant:ident),+ $(,)? })+) => {$(
        implements!($name: $($bound),+);
        const _: &[$name] = &[$($name::$variant),+];
    )+};
}

structs! {
    AgentSource: [Stored] {
        kind: String, vaults: u32, model: Option<String>, profile: Option<String>, replies: Option<u32>,
        outside_sampled: Option<f64>, outside_sampled_in: Option<String>,
    }
    Axis: [Stored, Eq] { key: String, values: Vec<String> }
    BudgetPlan: [Printed] { key: &'static str, limit: f64, estimate: f64, outlook: BudgetOutlook }
    Check: [Stored] {
        format: u32, version: String, passed: bool, folder: Option<PathBuf>, scenarios: Vec<ScenarioCheck>,
    }
    CheckCase: [Stored] {
        kind: CaseKind, name: String, outcome: CaseOutcome, detail: String, gate: Option<GateResult>,
        moved: Vec<MovedMetric>,
    }
    Comparison: [Stored] {
        format: u32, version: String, description: Option<String>, baseline: String, primary: Metric,
        cohort: Option<String>, seeds: Vec<u64>, chain: Chain, cross_checked_seed: Option<u64>,
        model_calls: u64, agents: BTreeMap<String, BTreeMap<String, AgentSource>>, results: Vec<Effect>,
        gates: Vec<GateResult>, fits: Vec<FitSummary>, probe: Vec<Difference>, warnings: Vec<String>,
        runs: Vec<RunEntry>,
    }
    DetectableEffect: [Printed] { metric: Metric, effect: Option<f64>, basis: String }
    Difference: [Stored] {
        variant: String, baseline: String, metric: Measure, points: usize, baseline_mean: Option<f64>,
        variant_mean: Option<f64>, difference: Option<f64>, interval: Option<[f64; 2]>, p: Option<f64>,
        p_adjusted: Option<f64>, verdict: Verdict,
    }
    Effect: [Stored] {
        variant: String, metric: Metric, cohort: Option<String>, window: Option<String>, family: _,
        pairs: Vec<[Option<f64>; 2]>, baseline_mean: Option<f64>, variant_mean: Option<f64>,
        difference: Option<f64>, interval: Option<[f64; 2]>, p: Option<f64>, p_adjusted: Option<f64>,
        verdict: Verdict, advice: Option<String>,
    }
    Estimate: [Stored, Copy] { mean: f64, interval: Option<[f64; 2]> }
    ExampleReply: [Stored] {
        vault: String, time: u32, prompt: String, reasoning: Option<String>, call: String,
        content: Option<String>,
    }
    Exported: [Printed, Eq] { format: u32, path: PathBuf, records: usize, warnings: Vec<String> }
    Finished<Summary>: [Clone, Debug] { result: Summary, folder: PathBuf, reused: bool }
    Fit: [Stored] {
        format: u32, version: String, vaults: usize, fits: Vec<FitSummary>,
        profiles: BTreeMap<String, PathBuf>, changes: Vec<FitChange>,
    }
    FitChange: [Stored] { variant: String, baseline: String, weights: Vec<WeightChange> }
    FitSummary: [Stored] {
        name: String, model: String, prompt: String, rates: Rates, score: Score, warnings: Vec<String>,
    }
    Gain: [Stored, Copy] { replies: usize, loss: f64, base_loss: f64, explained: f64 }
    GateResult: [Stored] {
        variant: String, metric: Metric, cohort: Option<String>, window: Option<String>, bound: Bound,
        limit: f64, estimate: Option<f64>, interval: Option<[f64; 2]>, verdict: GateVerdict,
        advice: Option<String>,
    }
    Gradient: [Stored] {
        slider: _, response: String, levels: [Option<f64>; 5], replies: [usize; 5], slope: Option<f64>,
        interval: Option<[f64; 2]>, trend: Trend,
    }
    LabelQuery: [Clone, Debug, Default] { judge: Option<String> }
    LabelRow: [Stored] {
        variant: String, label: String, replies: u64, rules_rate: Option<f64>, unknown: Option<u64>,
        judge_rate: Option<f64>, agreement: Option<f64>, both: Option<u64>, rules_only: Option<u64>,
        judge_only: Option<u64>,
    }
    Labelling: [Stored] {
        format: u32, version: String, judge: Option<String>, runs: usize, model_calls: u64,
        results: Vec<LabelRow>,
    }
    Measures: [Stored, Default] {
        decisions: u64, outcomes: _, reasons: BTreeMap<String, BTreeMap<String, u64>>,
        violations: BTreeMap<String, u64>, metrics: _, cohorts: BTreeMap<String, _>,
        windows: BTreeMap<String, _>, sliders: BTreeMap<_, _>, harvests: Vec<_>, distributions: _,
    }
    ModelPlan: [Printed, Default] {
        names: BTreeSet<String>, calls: u64, certain_calls: u64, recorded: u64, input_tokens: u64,
        largest_prompt_tokens: u64, output_tokens: u64, measured_replies: u64, cost: Option<f64>,
        seconds: Option<f64>, budgets: Vec<BudgetPlan>, trials: Vec<Trial>,
    }
    MovedMetric: [Stored] { metric: String, baseline: Option<f64>, now: Option<f64> }
    Options: [Clone] {
        sets: Vec<String>, seed: Option<u64>, seeds: Option<u32>, points: Option<u32>,
        judge: Option<String>, variant: Option<String>, out: Option<PathBuf>, jobs: Option<NonZeroUsize>,
        chain: Chain, cross_check: bool, recording: PathBuf, offline: bool,
        on_update: Arc<dyn Fn(Update<'_>) + Send + Sync>,
    }
    Plan: [Printed] {
        variants: Vec<String>, seeds: Vec<u64>, models: BTreeMap<String, ModelPlan>,
        detectable: Vec<DetectableEffect>, refusal: Option<String>,
    }
    PlanQuery: [Clone, Debug, Default] { trial: bool }
    Probe: [Stored] {
        format: u32, version: String, description: Option<String>, points: usize, vaults: usize,
        model_calls: u64, judge: Option<String>, max_invalid_rate: f64, prompts: Vec<ProbedPrompt>,
        results: Vec<Difference>,
    }
    ProbedPrompt: [Stored] {
        name: String, model: String, prompt: String, text: String, rates: Rates,
        examples: BTreeMap<String, Vec<ExampleReply>>,
    }
    PromptDiff: [Printed] {
        variant: String, same_state: bool, bytes: u64, estimated_tokens: u64, diff: String,
    }
    PromptQuery: [Clone, Debug, Default] { vault: Option<String>, at: u32, diff: bool }
    PromptView: [Printed] {
        variant: String, seed: u64, vault: String, time: u32, number: u32, exact: bool,
        stand_ins: Vec<String>, system: Option<String>, user: String, bytes: u64, estimated_tokens: u64,
        request: Value, diffs: Vec<PromptDiff>,
    }
    Rank: [Stored, Copy] { setting: usize, estimate: Estimate, against_first: Option<Estimate> }
    Rates: [Stored] {
        replies: usize, measures: BTreeMap<Measure, Option<f64>>, states: BTreeMap<State, StateRates>,
        sliders: Vec<Gradient>,
    }
    RunEntry: [Stored] {
        variant: String, seed: u64, folder: PathBuf, digest: Option<String>, error: Option<String>,
    }
    ScenarioCheck: [Stored] { scenario: PathBuf, notes: Vec<String>, cases: Vec<CheckCase> }
    Score: [Stored] {
        targets: Targets, act: Option<Gain>, choice: Option<Gain>, size: Option<Gain>,
        act_loss_otherwise: Option<f64>,
    }
    Selection: [Clone, Debug, Default] { only: Vec<usize>, shard: Option<Shard> }
    Setting: [Stored] {
        number: usize, values: Vec<String>, variant: String, agents: BTreeMap<String, AgentSource>,
        refitted: bool, invalid: Option<String>, estimates: BTreeMap<String, Estimate>,
    }
    Shard: [Stored, Copy, Eq] {}
    StateRates: [Stored, Copy] { replies: usize, paralysis: Option<f64> }
    Summary: [Stored] {
        format: u32, version: String, description: Option<String>, variant: String, seed: u64,
        duration: u32, chain: Chain, digest: String, model_calls: u64,
        agents: BTreeMap<String, AgentSource>, measures: Measures, model_latency_seconds: _,
        hourly_digests: Vec<String>,
    }
    Sweep: [Stored] {
        format: u32, version: String, id: String, scenario: PathBuf, sets: Vec<String>,
        description: Option<String>, primary: Metric, cohort: Option<String>, max_invalid_rate: f64,
        axes: Vec<Axis>, variants: Vec<String>, seeds: Vec<u64>, shard: Option<Shard>, chain: Chain,
        cross_checked_runs: usize, model_calls: u64, fits: Vec<FitSummary>, settings: Vec<Setting>,
        order: RankOrder, ranking: Vec<Rank>, runs: Vec<SweepRun>,
    }
    SweepRun: [Stored] {
        setting: usize, seed: u64, folder: PathBuf, status: RunStatus, digest: Option<String>,
        error: Option<String>, decisions: u64, outcomes: _, invalid_replies: BTreeMap<String, [u64; 2]>,
        metrics: _, cohort_metrics: Option<_>,
    }
    TraceRow: [Printed] {
        time: u32, vault: String, number: u32, agent: &'static str, tool: Option<&'static str>,
        token: Option<String>, spend_pct: Option<f64>, content: Option<String>, reasoning: Option<String>,
        strategy: Option<String>, quote: Option<String>, outcome: &'static str,
        reason: Option<&'static str>, ended: u32, eth_wei: String, token_wei: String, eth: f64,
        tokens: f64, fees_eth: f64, order_in_wei: Option<String>, quoted_out_wei: Option<String>,
        cut: Option<&'static str>, labels: Vec<&'static str>, sliders: BTreeMap<&'static str, u8>,
        strategies: Vec<String>, request: Option<Value>, response: Option<Value>,
    }
    Trial: [Printed, Default] {
        name: String, failure: Option<String>, reply: Option<&'static str>, recovered: bool,
        input_tokens: Option<u64>, output_tokens: Option<u64>, seconds: Option<f64>,
    }
    Validation: [Printed] {
        variants: Vec<String>, seeds: u32, duration: u32, tokens: usize,
        agents: BTreeMap<String, AgentSource>, warnings: Vec<String>,
    }
    WeightChange: [Stored] {
        weight: String, baseline: f64, variant: f64, interval: [f64; 2], p_adjusted: f64, differs: bool,
    }
}

enums! {
    Bound: [Named] { MaxIncrease, MaxDecrease, MinIncrease, MinDecrease, Min, Max }
    BudgetOutlook: [Printed, Copy, Eq] { Fits, MayRunOut, SureToRunOut }
    CaseKind: [Named] { Exact, Gate, Prompt, Run }
    CaseOutcome: [Named] { Pass, Updated, Skipped, Fail, Undecided, Error, BadInput }
    Chain: [Stored, Copy, Eq] { Evm, Native }
    ErrorKind: [Clone, Copy, Debug, PartialEq, Eq] { Input, Unfinished, Bug }
    ExportFormat: [Named] { Replies }
    GateVerdict: [Named] { Pass, Fail, Undecided }
    Measure: [Named] {
        Paralysis, BuyRate, SellRate, ImpossibleRate, MeanSpend, MeanSale, InvalidRate, FeeLed,
        InventedRule, HardenedNumber, Cadence, HarvestExit,
    }
    Metric: [Named] {
        Herding, Paralysis, CapitalDeployment, TradeRate, ParalysisOnMoves, HerdingLsv, PeakBuyers,
        PeakBuyersChance, SellCascades, SellCascadesChance, Stampede, StampedeChance, MaxDrawdown,
        TwoSidedShare, HoldingsOverlap, ProfitableShare, MedianReturn, VolumeEth, FeesEth, BuyShare,
        MeanSpend, SettlementRate, InvalidRate, RecoveredRate, UnableShare, TradeRateWhenAble, HoursHeld,
        TokensHeld, DepositedEth, RuleObedience, HoldObedience, FeeLed, InventedRule, HardenedNumber,
        Cadence, HarvestExit, Violations, QuoteSuccess, QuoteExpiredBeforeUse, QuoteRateLimited,
        QuoteScheduledUnavailable, QuoteVersionConflict, QuoteTruncated, QuoteMutated, QuoteWrongValue,
        QuoteMissing, QuoteOther,
    }
    RankOrder: [Named] { LowestFirst, HighestFirst }
    RunStatus: [Named] { Ok, Invalid, Failed }
    State: [Named] { Launch, Harvest, Moving, Calm }
    Targets: [Named] { Replies, LogProbabilities }
    Trend: [Named] { Rises, Falls, Unclear }
    Verdict: [Named] { Invalid, Identical, Equivalent, Higher, Lower, Inconclusive }
}

implements!(Error: Clone, std::error::Error);
implements!(Options: Default);
implements!(Shard: Display, FromStr<Err = Error>, TryFrom<String>, Into<String>);

implements!(CheckMode: Clone, Debug, Default);
const _: fn(PathBuf) -> [CheckMode; 3] = |path| [CheckMode::Own, CheckMode::Against(path), CheckMode::Update];

implements!(Update<'static>: Copy, Debug, Eq);
const _: fn(&'static str, u64) -> [Update<'static>; 4] = |name, steps| {
    [Update::Stage { name, steps }, Update::Advanced(steps), Update::Calls(steps), Update::Warning(name)]
};

/// This is the one enum that a program may match without a wildcard.
const _: fn(RankOrder) = |order| match order {
    RankOrder::LowestFirst | RankOrder::HighestFirst => {}
};
