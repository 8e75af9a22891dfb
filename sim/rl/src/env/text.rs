//! An episode for a language model: the requests that a run would send, and replies read as a run reads them.

use std::sync::Arc;

use prelaunch_core::{Answer, VaultId};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, wording_at};
use prelaunch_wire::chat_completions::trainer;
use serde_json::Value;

use super::Episode;
use crate::chat::supplied;
use crate::conduct::Labels;

/// A reply that waits for its labels, since one of the scenario's own may depend on the outcome.
pub(super) struct Written {
    learner: usize,
    wording: usize,
    answer: Answer,
    snapshot: Snapshot,
}

/// The public ones need a mode that has words.
impl Episode {
    /// By learner. A vault that is not running is asked nothing, so it has no messages.
    pub fn requests(&self) -> Result<Vec<Value>, Error> {
        let policies = self.policies();
        let request = |(at, vault): (usize, VaultId)| {
            if !self.world().is_running(vault) {
                return Ok(trainer::prompt(None));
            }
            if let Some(conversation) = self.conversations.get(at) {
                return Ok(conversation.request.clone());
            }
            let (wording, snapshot) = self.question(vault);
            first_request(&policies[wording], &snapshot)
        };
        self.spec().learners().enumerate().map(request).collect()
    }

    /// As [`Episode::step`]. `completions` has an entry for each learner.
    pub fn step_with_words(&mut self, completions: &[Option<Value>]) -> Result<(), Error> {
        let answers = self.read(completions)?;
        let replies = completions.iter().zip(&answers);
        let replies = Vec::from_iter(
            replies.map(|(completion, answer)| Some((completion.as_ref()?, answer.as_ref()?.action))),
        );
        self.step(answers)?;
        self.converse(&replies)
    }

    /// The answers for [`Episode::step`]. `completions` has an entry for each learner.
    pub fn read(&self, completions: &[Option<Value>]) -> Result<Vec<Option<Answer>>, Error> {
        let policies = self.policies();
        let read = |(at, (vault, completion)): (usize, (VaultId, &Option<Value>))| {
            let Some(completion) = completion.as_ref().filter(|_| self.reports()[at].polled) else {
                return Ok(None);
            };
            let source = supplied(completion).map_err(|error| {
                Error::input(format!("the action of `{}`: {error}", self.spec().name(at)))
            })?;
            let (wording, snapshot) = self.question(vault);
            Ok(Some(policies[wording].transcript(&snapshot, source)?.answer))
        };
        self.spec().learners().zip(completions).enumerate().map(read).collect()
    }

    /// Call it before the step. It is empty in a mode without words.
    pub(super) fn written(&self, answers: &[Option<Answer>]) -> Vec<Written> {
        let learners =
            self.spec().learners().zip(answers).enumerate().take_while(|_| self.spec().mode().has_words());
        let written = learners.filter_map(|(learner, (vault, answer))| {
            let answer = answer.clone().filter(|_| self.reports()[learner].polled)?;
            let (wording, snapshot) = self.question(vault);
            Some(Written { learner, wording, answer, snapshot })
        });
        written.collect()
    }

    pub(super) fn label(&mut self, written: &[Written]) -> Result<(), Error> {
        if written.is_empty() {
            return Ok(());
        }
        let spec = Arc::clone(self.spec());
        let policies = LlmPolicy::all(&spec.setup, spec.cohort);
        for Written { learner, wording, answer, snapshot } in written {
            let report = &mut self.host.reports[*learner];
            let outcome = report.outcome.filter(|&outcome| outcome != "pending");
            report.conduct.labels =
                Labels::of(&spec.setup, &policies[*wording], (answer, snapshot), outcome)?;
            report.penalty -= spec.penalties.of_labels(report.conduct.labels);
        }
        Ok(())
    }

    /// By wording.
    fn policies(&self) -> Vec<LlmPolicy<'_>> {
        LlmPolicy::all(&self.spec().setup, self.spec().cohort)
    }

    /// The vault's wording, and what it sees.
    pub(super) fn question(&self, vault: VaultId) -> (usize, Snapshot) {
        let snapshot = self.world().snapshot(vault, self.round());
        (wording_at(self.world().scenario(), vault, snapshot.board.time), snapshot)
    }
}

/// The seed goes only into fields that a trainer is not given.
pub(super) fn first_request(policy: &LlmPolicy<'_>, snapshot: &Snapshot) -> Result<Value, Error> {
    Ok(trainer::prompt(Some(&policy.call(snapshot, 0, 0)?.request)))
}
