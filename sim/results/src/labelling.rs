//! `labels.json`: how often the rules, and a judge, gave each label.

use std::collections::BTreeMap;

use prelaunch_analysis::LabelCounts;
use prelaunch_core::{Action, Label};
use prelaunch_scenario::CustomMetric;
use serde::{Deserialize, Serialize};

use crate::{Document, VERSION};

/// Each note with its labels, after a header line.
pub const NOTES: &str = "notes.jsonl";

/// The result of `label`, stored as `labels.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Labelling {
    pub format: u32,
    /// Of the prelaunch whose rules were used.
    pub version: String,
    /// The judge's name at its server.
    pub judge: Option<String>,
    pub runs: usize,
    /// In `notes.jsonl`. Earlier releases did not count them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<u64>,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    pub results: Vec<LabelRow>,
}

/// One label, over all the runs of one variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LabelRow {
    pub variant: String,
    pub label: String,
    /// The replies that could get the label.
    pub replies: u64,
    pub rules_rate: Option<f64>,
    /// Those about which the judge gave no valid answer. The next fields leave them out.
    pub unknown: Option<u64>,
    pub judge_rate: Option<f64>,
    /// The share on which the judge and the rules agree. For a rare label, the three counts say more.
    pub agreement: Option<f64>,
    pub both: Option<u64>,
    pub rules_only: Option<u64>,
    pub judge_only: Option<u64>,
}

impl Labelling {
    /// `variants` has a tally for each, by its name.
    #[doc(hidden)]
    pub fn new(
        judge: Option<String>,
        runs: usize,
        model_calls: u64,
        variants: &BTreeMap<String, LabelTally>,
    ) -> Self {
        let results =
            variants.iter().flat_map(|(variant, tally)| tally.rows(variant, judge.is_some())).collect();
        let notes = Some(variants.values().map(|tally| tally.notes).sum());
        Self { format: Self::FORMAT, version: VERSION.to_owned(), judge, runs, notes, model_calls, results }
    }
}

impl Document for Labelling {
    const FILE: &str = "labels.json";
    const FORMAT: u32 = 1;
}

/// The labels of one variant's replies.
#[derive(Default)]
pub struct LabelTally {
    notes: u64,
    rules: LabelCounts,
    /// These three count only the replies on which the judge gave a valid answer.
    rules_where_known: LabelCounts,
    judge: LabelCounts,
    both: LabelCounts,
    /// The scenario's own labels, by their names.
    own: BTreeMap<&'static str, OwnLabel>,
}

#[derive(Default)]
struct OwnLabel {
    by_judge: bool,
    replies: u64,
    known: u64,
    given: u64,
}

impl LabelTally {
    /// For a reply that could get one of the scenario's own labels. `is_given` is `None` if its judge did not say.
    pub fn record_own(&mut self, custom: &CustomMetric, is_given: Option<bool>) {
        let own = self.own.entry(custom.metric.name()).or_default();
        own.by_judge = custom.question().is_some();
        own.replies += 1;
        own.known += u64::from(is_given.is_some());
        own.given += u64::from(is_given == Some(true));
    }

    /// `judged` is `None` if no judge gave a valid answer.
    pub fn record(
        &mut self,
        action: &Action,
        ruled: &[Label],
        judged: Option<&[Label]>,
        prompt_is_known: bool,
    ) {
        self.notes += 1;
        self.rules.record(action, ruled, prompt_is_known);
        if let Some(judged) = judged {
            let both: Vec<Label> = ruled.iter().copied().filter(|label| judged.contains(label)).collect();
            self.rules_where_known.record(action, ruled, prompt_is_known);
            self.judge.record(action, judged, prompt_is_known);
            self.both.record(action, &both, prompt_is_known);
        }
    }

    fn rows(&self, variant: &str, judged: bool) -> Vec<LabelRow> {
        let row = |&label: &Label| {
            let (replies, known, both) =
                (self.rules.eligible(label), self.judge.eligible(label), self.both.given(label));
            let (rules_only, judge_only) =
                (self.rules_where_known.given(label) - both, self.judge.given(label) - both);
            LabelRow {
                variant: variant.to_owned(),
                label: label.to_string(),
                replies,
                rules_rate: self.rules.rate(label),
                unknown: judged.then_some(replies - known),
                judge_rate: self.judge.rate(label),
                agreement: (known > 0).then(|| (known - rules_only - judge_only) as f64 / known as f64),
                both: judged.then_some(both),
                rules_only: judged.then_some(rules_only),
                judge_only: judged.then_some(judge_only),
            }
        };
        let own = |(label, own): (&&str, &OwnLabel)| {
            let rate = (own.known > 0).then(|| own.given as f64 / own.known as f64);
            LabelRow {
                variant: variant.to_owned(),
                label: (*label).to_owned(),
                replies: own.replies,
                rules_rate: rate.filter(|_| !own.by_judge),
                unknown: own.by_judge.then_some(own.replies - own.known),
                judge_rate: rate.filter(|_| own.by_judge),
                agreement: None,
                both: None,
                rules_only: None,
                judge_only: None,
            }
        };
        Label::ALL.iter().map(row).chain(self.own.iter().map(own)).collect()
    }
}
