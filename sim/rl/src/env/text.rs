//! An episode for a language model: the requests that a run would send, and replies read as a run reads them.

use prelaunch_core::{Answer, VaultId};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, wording_at};
use prelaunch_wire::chat_completions::trainer;
use serde_json::Value;

use super::Episode;
use crate::chat::supplied;

/// These need a spec in [`super::Mode::Text`].
impl Episode {
    /// By learner. A vault that is not running is asked nothing, so it has no messages.
    pub fn requests(&self) -> Result<Vec<Value>, Error> {
        let (policies, scenario) = (self.policies(), self.world().scenario());
        let request = |vault: VaultId| {
            if !self.world().is_running(vault) {
                return Ok(trainer::prompt(None));
            }
            let (policy, snapshot) = self.question(&policies, vault);
            let call = policy.call(&snapshot, scenario.seed, scenario.decision_stream)?;
            Ok(trainer::prompt(Some(&call.request)))
        };
        self.spec().learners().map(request).collect()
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
            let (policy, snapshot) = self.question(&policies, vault);
            Ok(Some(policy.transcript(&snapshot, source)?.answer))
        };
        self.spec().learners().zip(completions).enumerate().map(read).collect()
    }

    /// By wording.
    fn policies(&self) -> Vec<LlmPolicy<'_>> {
        LlmPolicy::all(&self.spec().setup, self.spec().cohort)
    }

    fn question<'a>(&self, policies: &'a [LlmPolicy<'a>], vault: VaultId) -> (&'a LlmPolicy<'a>, Snapshot) {
        let snapshot = self.world().snapshot(vault, self.round());
        (&policies[wording_at(self.world().scenario(), vault, snapshot.board.time)], snapshot)
    }
}
