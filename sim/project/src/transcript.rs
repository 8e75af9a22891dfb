//! The one path from a snapshot to a decision's transcript, which runs, probes, plans and trainers all take.
//!
//! It has two steps, so that many decisions can be in flight at once. [`LlmPolicy::submit`] starts a decision, and
//! [`LlmPolicy::transcript`] finishes it. A caller that has the reply already takes only the second step.

use prelaunch_agents::{parse_own_reply, parse_reply, take_quote};
use prelaunch_core::Answer;
use prelaunch_llm::{Call, Client, Conversation, Exchange, LlmError, RecordedReply};
use prelaunch_market::Snapshot;
use prelaunch_wire::{Reply, ReplyRules, Request, program};
use serde_json::Value;

use crate::{Error, LlmPolicy, Scratchpads};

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
    /// Calls that have been submitted to the client.
    Client(Conversation),
    /// The body of the last reply, which a run's folder or a file of samples keeps.
    Stored(Value),
    /// The body that a run's folder keeps, to be read as that run read it. See [`ReplyRules::numbered`].
    Repeated(Value, Option<u32>),
    /// A trainer, which writes in the model's place.
    Supplied(Box<Reply>),
}

impl LlmPolicy<'_> {
    /// Renders the prompt and submits the call, without waiting. Any lookups are answered as they come.
    ///
    /// `seed` and `scratchpads` are those of the run which the snapshot is from.
    pub fn submit(
        &self,
        client: &Client,
        snapshot: &Snapshot,
        scratchpads: &mut Scratchpads,
        seed: u64,
        decision_stream: u64,
    ) -> Result<ReplySource, Error> {
        let call = self.call_with(snapshot, scratchpads.of(&snapshot.vault), seed, decision_stream)?;
        Ok(self.submit_call(client, call, snapshot, scratchpads))
    }

    /// `call` is the first of the decision at this snapshot.
    pub fn submit_call(
        &self,
        client: &Client,
        call: Call,
        snapshot: &Snapshot,
        scratchpads: &mut Scratchpads,
    ) -> ReplySource {
        let (kept, follow) =
            (self.is_program().then(|| scratchpads.next_of(&snapshot.vault)), self.follower(snapshot));
        ReplySource::Client(client.converse(&self.endpoint, call, move |request, reply| {
            if let Some((kept, scratchpad)) = kept.as_ref().zip(program::scratchpad(reply)) {
                _ = kept.send(scratchpad.clone());
            }
            follow(request, reply)
        }))
    }

    /// The last request of a stored decision, from its first and the replies that made lookups.
    pub fn last_request(&self, first: Request, snapshot: &Snapshot, lookups: &[RecordedReply]) -> Request {
        let follow = self.follower(snapshot);
        lookups.iter().fold(first, |request, stored| {
            follow(&request, &self.endpoint.api.decode(stored.response.clone())).unwrap_or(request)
        })
    }

    /// Gives the request that follows a reply, if that made lookups. It keeps the snapshot, so the market stands still.
    fn follower(&self, snapshot: &Snapshot) -> impl Fn(&Request, &Reply) -> Option<Request> + Send + use<> {
        let frozen = self.lookups.map(|lookups| {
            (lookups.clone(), snapshot.clone(), self.cohort.memory, self.wording.vars.clone())
        });
        move |request, reply| {
            let (lookups, snapshot, memory, vars) = frozen.as_ref()?;
            lookups.next_request(request, reply, snapshot, *memory, vars)
        }
    }

    /// Waits for the reply if need be, and reads it. `snapshot` is the one that the model was shown.
    pub fn transcript(&self, snapshot: &Snapshot, source: ReplySource) -> Result<Transcript, LlmError> {
        let api = self.endpoint.api;
        let turns = match source {
            ReplySource::Client(calls) => calls.wait()?.into_iter().map(Turn::Called).collect(),
            ReplySource::Stored(body) => vec![Turn::Given(api.decode(body))],
            ReplySource::Repeated(body, rules) => {
                vec![Turn::Given(api.decode_by(ReplyRules::numbered(rules), body))]
            }
            ReplySource::Supplied(reply) => vec![Turn::Given(*reply)],
        };
        Ok(Transcript { answer: self.read(turns[turns.len() - 1].reply(), snapshot), turns })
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
    pub fn into_records(self, snapshot: &Snapshot) -> impl Iterator<Item = RecordedReply> {
        let last = self.turns.len() - 1;
        self.turns.into_iter().enumerate().filter_map(move |(at, turn)| match turn {
            Turn::Called(exchange) => {
                Some(RecordedReply::new(snapshot.vault.clone(), snapshot.number, exchange, at < last))
            }
            Turn::Given(_) => None,
        })
    }
}

impl Turn {
    fn reply(&self) -> &Reply {
        let (Self::Called(Exchange { reply, .. }) | Self::Given(reply)) = self;
        reply
    }
}
