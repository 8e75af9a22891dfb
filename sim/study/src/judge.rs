//! The built-in labels, as a judge gives them.

use std::collections::VecDeque;
use std::sync::Arc;

use prelaunch_agents::JudgedNote;
use prelaunch_core::{Answer, Label, TokenId};
use prelaunch_llm::{Client, Identity};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Judge, LlmPolicy, harvest_candidate};

/// One reply to be labelled.
pub(crate) struct Case {
    /// The prompt that it answered, without past decisions.
    pub prompt_text: String,
    /// It is not, for a program.
    pub prompt_is_known: bool,
    pub answer: Answer,
    /// The token that would be harvested, if a harvest is to come.
    pub harvest_candidate: Option<TokenId>,
    /// Of the call that gave the answer.
    pub identity: Identity,
}

impl Case {
    pub fn new(
        policy: &LlmPolicy,
        answer: Answer,
        snapshot: &Snapshot,
        identity: Identity,
    ) -> Result<Self, Error> {
        let prompt_text = policy.text_without_memory(snapshot)?;
        Ok(Self {
            prompt_text,
            prompt_is_known: !policy.is_program(),
            answer,
            harvest_candidate: harvest_candidate(snapshot),
            identity,
        })
    }

    /// Those of `labels` that can be told without more of the prompt than is known.
    pub fn possible(&self, mut labels: Vec<Label>) -> Vec<Label> {
        labels.retain(|label| self.prompt_is_known || !label.needs_prompt());
        labels
    }
}

/// The labels of each case, in order. `None` is unknown: the judge's reply was invalid.
///
/// An answer that is invalid or has no note gets no label, and costs no call.
pub(crate) fn judged_labels(
    judge: &Arc<Judge>,
    cases: &[Case],
    client: &Client,
) -> Result<Vec<Option<Vec<Label>>>, Error> {
    let mut unsent = cases.iter().map(|case| {
        let note = JudgedNote::new(&case.answer, &case.prompt_text, case.harvest_candidate)?;
        Some(judge.ask(note, &case.identity, client))
    });
    let mut open: VecDeque<_> = unsent.by_ref().take(judge.room()).collect();
    let mut labels = Vec::with_capacity(cases.len());
    while let Some(asked) = open.pop_front() {
        let given = asked.map_or(Ok(Some(Vec::new())), |asked| asked.wait().map(|ruling| ruling.labels))?;
        let given = given.map(|names| names.into_iter().filter_map(Label::from_name).collect());
        labels.push(given.map(|given| cases[labels.len()].possible(given)));
        open.extend(unsent.next());
    }
    Ok(labels)
}
