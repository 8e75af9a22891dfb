//! The questions that a run's own labels put to their judges. The run goes on while they are in flight.

use std::collections::VecDeque;

use prelaunch_analysis::Meter;
use prelaunch_core::{Time, VaultId};
use prelaunch_llm::Client;
use prelaunch_project::{Error, Hearing, LlmPolicy, Panel, Ruling, Setup};

use crate::cores::Core;
use crate::scoring::Scoring;

pub struct Judging<'a> {
    setup: &'a Setup,
    client: &'a Client,
    panel: Panel,
    open: VecDeque<(VaultId, Time, Hearing)>,
    /// The judges' replies that were valid, and those that were not.
    replies: [u64; 2],
}

impl<'a> Judging<'a> {
    pub fn new(setup: &'a Setup, client: &'a Client) -> Self {
        Self { setup, client, panel: Panel::of(&setup.scenario), open: VecDeque::new(), replies: [0; 2] }
    }

    /// Asks about the replies that wait, and counts the oldest answers: all of them if it `is_last`.
    pub fn catch_up(
        &mut self,
        scoring: &mut Scoring,
        meter: &mut Meter,
        is_last: bool,
        core: &Core<'_>,
    ) -> Result<Vec<Ruling>, Error> {
        for reply in scoring.unjudged.drain(..) {
            let policy = &LlmPolicy::all(self.setup, reply.snapshot.account.cohort.into())[reply.wording];
            let seen = (&reply.snapshot, self.setup.scenario.seed);
            let hearings = self.panel.ask(&reply.scores, policy, &reply.answer, seen, self.client)?;
            self.open.extend(hearings.into_iter().map(|hearing| (reply.vault, reply.polled_at, hearing)));
        }
        let due = self.open.len().saturating_sub(if is_last { 0 } else { self.panel.room() });
        let mut rulings = Vec::new();
        for (vault, polled_at, hearing) in self.open.drain(..due) {
            let (values, ruling) = core.lend(|| hearing.wait())?;
            values.into_iter().for_each(|(at, value)| meter.score(vault, polled_at, at, value));
            ruling.iter().for_each(|ruling| self.replies[usize::from(ruling.labels.is_none())] += 1);
            rulings.extend(ruling);
        }
        Ok(rulings)
    }

    pub fn warning(&self) -> Option<String> {
        invalid_rulings_warning(self.replies, &format!("in a run of `{}`", self.setup.variant))
    }
}

/// From the judges' replies that were valid, and those that were not.
pub fn invalid_rulings_warning([valid, invalid]: [u64; 2], place: &str) -> Option<String> {
    (10 * invalid > valid + invalid).then(|| {
        format!(
            "{place}, over a tenth of a judge's replies were invalid, and its labels leave those notes out. Raise \
             its `max_tokens`, or give it `reply = \"json\"`"
        )
    })
}
