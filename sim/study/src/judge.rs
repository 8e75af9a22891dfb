//! Labels from a judge model, through the recording and the budgets.

use std::collections::VecDeque;
use std::sync::Arc;

use prelaunch_agents::JudgedNote;
use prelaunch_core::{Answer, Label, Purpose, Stream, TokenId};
use prelaunch_llm::{Call, Client, Endpoint, Identity, Pending};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, endpoint, harvest_candidate, set_flag};
use prelaunch_scenario::{Model, Scenario, suggestion};

/// Requests waiting for each one in flight, so that one slow reply does not leave the server idle.
const QUEUE_DEPTH: usize = 4;

pub(crate) struct Judge {
    pub model: Model,
    endpoint: Arc<Endpoint>,
}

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

impl Judge {
    /// The scenario's `[model.NAME]`.
    pub fn named(name: &str, scenario: &Scenario) -> Result<Self, Error> {
        let model = scenario.models.get(name).ok_or_else(|| {
            Error::input(format!(
                "there is no model `{name}` to be the judge; {}\nTo add one: {} {}",
                suggestion(name, scenario.models.keys().map(String::as_str)),
                set_flag(&["model", name, "url"], "URL"),
                set_flag(&["model", name, "name"], "NAME"),
            ))
        })?;
        if model.program.is_some() {
            return Err(Error::input(format!(
                "the model `{name}` is a program, which decides and cannot judge. Name a model that has a `url`"
            )));
        }
        Ok(Self { model: model.clone(), endpoint: Arc::new(endpoint(name, model)) })
    }

    /// The labels of each case, in order. `None` is unknown: the judge's reply was invalid.
    ///
    /// An answer that is invalid or has no note gets no label, and costs no call.
    pub fn labels(&self, cases: &[Case], client: &Client) -> Result<Vec<Option<Vec<Label>>>, Error> {
        let mut unsent = cases.iter().map(|case| self.ask(case, client));
        let mut open: VecDeque<_> = unsent.by_ref().take(QUEUE_DEPTH * self.model.concurrency).collect();
        let mut labels = Vec::with_capacity(cases.len());
        while let Some(asked) = open.pop_front() {
            let given = match asked {
                Some((note, pending)) => note.read(&self.model, &pending.wait()?.reply),
                None => Some(Vec::new()),
            };
            labels.push(given.map(|given| cases[labels.len()].possible(given)));
            open.extend(unsent.next());
        }
        Ok(labels)
    }

    fn ask(&self, case: &Case, client: &Client) -> Option<(JudgedNote, Pending)> {
        let note = JudgedNote::new(&case.answer, &case.prompt_text, case.harvest_candidate)?;
        let Identity { seed, vault, number, .. } = &case.identity;
        let request = note
            .request(&self.model, Stream::new(*seed, Purpose::Sampling, vault, 0).at(*number).below(1 << 31));
        // Under another name, a plan does not take these for recorded decisions.
        let identity = Identity { vault: format!("{vault} judged"), ..case.identity.clone() };
        Some((note, client.submit(&self.endpoint, Call { request, identity })))
    }
}
