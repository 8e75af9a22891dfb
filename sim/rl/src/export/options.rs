//! What to export.

use prelaunch_core::{Label, Span, named_enum};
use prelaunch_project::Error;
use serde::{Deserialize, Serialize};

use crate::reward::INVALID_PENALTY;

/// Each costs up to four forks.
const PREFERENCE_SAMPLE: u64 = 1_000;

named_enum! {
    pub enum DatasetFormat {
        Transitions = "transitions",
        Sft = "sft",
        Verl = "verl",
        Preference = "preference",
        Trl = "trl",
    }
}

named_enum! {
    /// Where a message has its calls.
    pub enum CallForm {
        /// In `tool_calls`. A chat template that knows no tools renders such a reply as empty.
        Native = "native",
        Text = "text",
    }
}

named_enum! {
    /// As `Outcome::name` gives them.
    pub enum OutcomeKind {
        Observed = "observed",
        Settled = "settled",
        Rejected = "rejected",
        Reverted = "reverted",
        InvalidReply = "invalid_reply",
    }
}

named_enum! {
    pub enum Split {
        Train = "train",
        Test = "test",
    }
}

/// `docs/reference/datasets.md` describes each. An empty list or a `None` takes the format's default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExportOptions {
    pub format: DatasetFormat,
    pub cohorts: Vec<String>,
    pub outcomes: Vec<OutcomeKind>,
    pub labels: Vec<Label>,
    pub keep_observations: f64,
    pub sample: Option<u64>,
    pub horizon: Span,
    /// In ETH.
    pub invalid_penalty: f64,
    pub test_every: u64,
    pub shard_rows: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<CallForm>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tools_in_prompt: bool,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            format: DatasetFormat::Transitions,
            cohorts: Vec::new(),
            outcomes: Vec::new(),
            labels: Vec::new(),
            keep_observations: 1.0,
            sample: None,
            horizon: Span::HOUR,
            invalid_penalty: INVALID_PENALTY,
            test_every: 5,
            shard_rows: None,
            calls: None,
            tools_in_prompt: false,
        }
    }
}

impl DatasetFormat {
    pub(super) fn is_parquet(self) -> bool {
        matches!(self, Self::Transitions | Self::Verl)
    }

    pub(super) fn has_prompts(self) -> bool {
        self != Self::Transitions
    }

    /// Whether a row has the reply that was given, to be learned.
    pub(super) fn imitates(self) -> bool {
        matches!(self, Self::Sft | Self::Trl)
    }
}

impl ExportOptions {
    /// Checked, and with every default that does not depend on the runs.
    pub(super) fn resolved(mut self) -> Result<Self, Error> {
        let faults = [
            (
                !(0.0..=1.0).contains(&self.keep_observations),
                "the share of observations to keep must be from 0 to 1",
            ),
            (
                !(0.0..f64::INFINITY).contains(&self.invalid_penalty),
                "the invalid penalty is a cost: give 0 ETH or more",
            ),
            (self.horizon == Span::ZERO, "the horizon must be a second or more"),
            (self.sample == Some(0), "a sample must have a row or more"),
            (self.shard_rows == Some(0), "a shard must have a row or more"),
            (
                self.calls.is_some() && self.format.is_parquet(),
                "this format has no replies, so it takes no form of calls",
            ),
            (
                self.tools_in_prompt && !self.format.has_prompts(),
                "this format has no prompt to put the tools in",
            ),
        ];
        if let Some((_, fault)) = faults.iter().find(|(found, _)| *found) {
            return Err(Error::input(fault));
        }
        if self.outcomes.is_empty() {
            // A rejected call may name no listed token, or carry a miscopied quote.
            let is_faulty = |kind| matches!(kind, OutcomeKind::InvalidReply | OutcomeKind::Rejected);
            let imitable = |&kind: &OutcomeKind| !self.format.imitates() || !is_faulty(kind);
            self.outcomes = OutcomeKind::ALL.iter().copied().filter(imitable).collect();
        }
        self.sample = self.sample.or((self.format == DatasetFormat::Preference).then_some(PREFERENCE_SAMPLE));
        self.calls = self.calls.or((self.format == DatasetFormat::Trl).then_some(CallForm::Text));
        self.shard_rows.get_or_insert(if self.format.has_prompts() { 50_000 } else { 1_000_000 });
        as_set(&mut self.cohorts);
        as_set(&mut self.outcomes);
        as_set(&mut self.labels);
        Ok(self)
    }

    pub(super) fn thins(&self) -> bool {
        self.keep_observations < 1.0 && self.outcomes.contains(&OutcomeKind::Observed)
    }

    /// Whether the runs must be read to count the rows. No summary counts labels by outcome, and a sample needs the
    /// exact number that it is drawn from.
    pub(super) fn needs_count(&self) -> bool {
        !self.labels.is_empty() || self.thins() && self.sample.is_some()
    }

    /// It depends on the seed alone, so that more seeds, or another export, never move one.
    pub(super) fn split_of(&self, seed: u64) -> Split {
        if self.test_every > 0 && seed.is_multiple_of(self.test_every) { Split::Test } else { Split::Train }
    }
}

fn as_set<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}
