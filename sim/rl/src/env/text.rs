//! An episode for a language model: the requests that a run would send, and replies read as a run reads them.

use prelaunch_core::{Answer, VaultId};
use prelaunch_market::Snapshot;
use prelaunch_project::{Asker, Error};
use serde_json::{Map, Value, json};

use super::Episode;
use crate::chat::as_response;

/// The fields of a request that say what is asked. The rest choose a model and how it samples.
const SHOWN: [&str; 3] = ["messages", "tools", "response_format"];

/// These need an arena in [`super::Mode::Text`].
impl Episode {
    /// By learner. A vault that is not running is asked nothing, so it has no messages.
    pub fn requests(&self) -> Result<Vec<Value>, Error> {
        let (askers, scenario) = (self.askers(), self.world().scenario());
        let request = |vault: VaultId| {
            if !self.world().is_running(vault) {
                return Ok(json!({"messages": []}));
            }
            let (asker, snapshot) = self.question(&askers, vault);
            let mut body = asker.call(&snapshot, scenario.seed, scenario.decision_stream)?.body;
            let shown = SHOWN.into_iter().filter_map(|key| Some((key.to_owned(), body.get_mut(key)?.take())));
            Ok(Map::from_iter(shown).into())
        };
        self.arena().learners().map(request).collect()
    }

    /// The answers for [`Episode::step`]. `completions` has an entry for each learner.
    pub fn read(&self, completions: &[Option<Value>]) -> Result<Vec<Option<Answer>>, Error> {
        let askers = self.askers();
        let read = |(at, (vault, completion)): (usize, (VaultId, &Option<Value>))| {
            let Some(completion) = completion.as_ref().filter(|_| self.reports()[at].polled) else {
                return Ok(None);
            };
            let response = as_response(completion).map_err(|error| {
                Error::input(format!("the action of `{}`: {error}", self.arena().name(at)))
            })?;
            let (asker, snapshot) = self.question(&askers, vault);
            Ok(Some(asker.read(&response, &snapshot)))
        };
        self.arena().learners().zip(completions).enumerate().map(read).collect()
    }

    /// By wording.
    fn askers(&self) -> Vec<Asker<'_>> {
        Asker::all(&self.arena().setup, self.arena().cohort)
    }

    fn question<'a>(&self, askers: &'a [Asker<'a>], vault: VaultId) -> (&'a Asker<'a>, Snapshot) {
        let snapshot = self.world().snapshot(vault, self.round());
        let agent = self.world().cohort(vault).agent.model_agent().expect("the learners read prompts");
        let (cohort, index) = snapshot.place();
        let rolled_out =
            snapshot.board.time >= agent.rolled_out_at(self.world().scenario().seed, cohort, index);
        (&askers[usize::from(rolled_out)], snapshot)
    }
}
