//! The one path from a snapshot to a decision's transcript, which runs, probes, plans and trainers all take.
//!
//! It has two steps, so that many decisions can be in flight at once. [`LlmPolicy::submit`] starts a decision, and
//! [`LlmPolicy::transcript`] finishes it. A caller that has the reply already takes only the second step.

use prelaunch_agents::{parse_own_reply, parse_reply, take_quote};
use prelaunch_core::Answer;
use prelaunch_llm::{Client, Exchange, LlmError, Pending, RecordedReply};
use prelaunch_market::Snapshot;
use prelaunch_wire::{Reply, ReplyRules};
use serde_json::Value;

use crate::{Error, LlmPolicy};

/// The version of the rules by which replies are read, as a run stores it.
pub const REPLY_RULES: u32 = ReplyRules::LATEST as u32;

/// The raw text of a stored reply, where the answer does not show it: it was `recovered`, or it came as an error.
pub fn raw_text(policy: &LlmPolicy<'_>, body: &Value, recovered: bool) -> Option<String> {
    let reply = policy.endpoint.api.decode(body.clone());
    (recovered || reply.error.is_some()).then(|| reply.raw_text())
}

/// What a model was sent for one decision, what it replied, and the answer that was read from that.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// There is at least one, and the last holds the answer.
    turns: Vec<Turn>,
    pub answer: Answer,
}

/// One request and its reply.
#[derive(Clone, Debug, PartialEq)]
enum Turn {
    /// It went through the client, to a server or to the recording.
    Called(Exchange),
    /// The caller had the reply, so no request was made.
    Given(Reply),
}

/// Where a decision's reply comes from.
#[must_use]
pub enum ReplySource {
    /// A call that has been submitted to the client.
    Client(Pending),
    /// The body that a run's folder or a file of samples keeps.
    Stored(Value),
    /// The body that a run's folder keeps, to be read as that run read it. See [`ReplyRules::numbered`].
    Repeated(Value, Option<u32>),
    /// A trainer, which writes in the model's place.
    Supplied(Box<Reply>),
}

impl LlmPolicy<'_> {
    /// Renders the prompt and submits the call, without waiting. `seed` is that of the run which the snapshot is from.
    pub fn submit(
        &self,
        client: &Client,
        snapshot: &Snapshot,
        seed: u64,
        decision_stream: u64,
    ) -> Result<ReplySource, Error> {
        Ok(ReplySource::Client(client.submit(&self.endpoint, self.call(snapshot, seed, decision_stream)?)))
    }

    /// Waits for the reply if need be, and reads it. `snapshot` is the one that the model was shown.
    pub fn transcript(&self, snapshot: &Snapshot, source: ReplySource) -> Result<Transcript, LlmError> {
        let turn = match source {
            ReplySource::Client(pending) => Turn::Called(pending.wait()?),
            ReplySource::Stored(body) => Turn::Given(self.endpoint.api.decode(body)),
            ReplySource::Repeated(body, rules) => {
                Turn::Given(self.endpoint.api.decode_by(ReplyRules::numbered(rules), body))
            }
            ReplySource::Supplied(reply) => Turn::Given(*reply),
        };
        Ok(Transcript { answer: self.read(turn.reply(), snapshot), turns: vec![turn] })
    }

    fn read(&self, reply: &Reply, snapshot: &Snapshot) -> Answer {
        let find_token = |symbol: &str| self.scenario.market.find(symbol);
        let mut answer = match &self.model.tools {
            Some(own) => parse_own_reply(reply, own, snapshot, find_token),
            None => parse_reply(reply, self.model.reply, find_token),
        };
        if let Some(sheet) = &snapshot.quotes {
            take_quote(&mut answer, reply, self.model, &sheet.argument);
        }
        answer
    }
}

impl Transcript {
    /// The one that the answer was read from.
    pub fn reply(&self) -> &Reply {
        self.turns.last().expect("a transcript has a turn").reply()
    }

    /// The turns that went through the client, in order.
    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.turns.iter().filter_map(|turn| match turn {
            Turn::Called(exchange) => Some(exchange),
            Turn::Given(_) => None,
        })
    }

    /// What a file of replies needs to replay the decision that was made at this snapshot.
    pub fn records(&self, snapshot: &Snapshot) -> impl Iterator<Item = RecordedReply> {
        self.exchanges().map(|exchange| RecordedReply::new(snapshot.vault.clone(), snapshot.number, exchange))
    }
}

impl Turn {
    fn reply(&self) -> &Reply {
        let (Self::Called(Exchange { reply, .. }) | Self::Given(reply)) = self;
        reply
    }
}
