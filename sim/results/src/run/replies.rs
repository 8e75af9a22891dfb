//! A run's recorded replies, found by vault and decision.

use std::collections::BTreeMap;

use prelaunch_core::VaultId;
use prelaunch_llm::{LlmError, RecordedReply, read_replies};
use prelaunch_project::Error;
use prelaunch_scenario::Scenario;
use serde_json::Value;

use crate::{REPLIES, StoredRun, has_model_decisions};

/// They are stored as they fell due, which is nearly the order of the polls.
pub struct Replies {
    unread: Box<dyn Iterator<Item = Result<RecordedReply, LlmError>> + Send>,
    ahead: BTreeMap<(u32, String), StoredTurns>,
}

/// The replies of one decision.
pub struct StoredTurns {
    /// The earlier ones, in order.
    pub lookups: Vec<RecordedReply>,
    pub last: RecordedReply,
}

impl Replies {
    pub fn open(run: &StoredRun) -> Result<Self, Error> {
        let replies = has_model_decisions(&run.scenario)
            .then(|| read_replies(&run.folder.join(REPLIES)))
            .transpose()?;
        Ok(Self { unread: Box::new(replies.into_iter().flatten()), ahead: BTreeMap::new() })
    }

    /// The replies of the judges of the run's own labels, by their keys.
    pub fn of_judges(run: &StoredRun) -> Result<BTreeMap<String, Value>, Error> {
        let has_any = has_model_decisions(&run.scenario) && run.scenario.judges().next().is_some();
        let mut judged = BTreeMap::new();
        for reply in
            has_any.then(|| read_replies(&run.folder.join(REPLIES))).transpose()?.into_iter().flatten()
        {
            judged.extend(
                Some(reply?).filter(|it| it.judged_vault().is_some()).map(|it| (it.key, it.response)),
            );
        }
        Ok(judged)
    }

    /// Ask in the order of the polls, or in that in which the answers fell due.
    pub fn take(&mut self, scenario: &Scenario, vault: VaultId, number: u32) -> Result<StoredTurns, Error> {
        let mut lookups = Vec::new();
        let wanted = (number, scenario.vault_name(vault).unwrap_or_default());
        loop {
            // Earlier rounds are past: what is left of them belongs to decisions that the trace did not keep.
            while self
                .ahead
                .first_entry()
                .filter(|first| first.key().0 < wanted.0)
                .map(|first| first.remove())
                .is_some()
            {}
            if let Some(reply) = self.ahead.remove(&wanted) {
                return Ok(reply);
            }
            let reply = self.unread.next().transpose()?.ok_or_else(|| {
                Error::unfinished(format!(
                    "{REPLIES} is damaged: it lacks decision {} of {}",
                    wanted.0, wanted.1
                ))
            })?;
            if reply.judged_vault().is_some() {
                continue;
            }
            if reply.lookup {
                lookups.push(reply);
            } else {
                let place = (reply.number, reply.vault.clone());
                self.ahead.insert(place, StoredTurns { lookups: std::mem::take(&mut lookups), last: reply });
            }
        }
    }
}
