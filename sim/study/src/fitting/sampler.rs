//! Where a probe's replies come from: the arms' models, the recording alone, or in a study, a script.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use prelaunch_agents::Rendered;
use prelaunch_drive::{Core, Session};
use prelaunch_fit::trade_probability;
use prelaunch_llm::{Call, Client, LlmError, RecordedReply, RepliesWriter};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, ReplySource, Scratchpads, Transcript, Update};
use prelaunch_results::PROBE_REPLIES;
use prelaunch_wire::Request;
use serde_json::Value;

use super::arm::Arm;
use super::samples::Reply;

/// Answers a request in a model's place.
pub type Script<'a> = &'a (dyn Fn(&Request) -> prelaunch_wire::Reply + Sync);

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Models(&'a Session<'a>),
    /// An offline client. The probe ends with the first round that it cannot finish.
    Recording(&'a Client),
    Script(Script<'a>),
}

pub(crate) struct Sampler<'a> {
    pub(super) origin: Origin<'a>,
    /// The same for every arm, so that they share their sampling seeds and their noise cancels.
    decision_stream: u64,
    log: Mutex<Option<RepliesWriter>>,
    has_run_out: AtomicBool,
}

/// A reply with what it answers.
pub(crate) struct Sampled {
    pub arm: usize,
    /// Of the run.
    pub seed: u64,
    /// As the arm was shown it.
    pub snapshot: Snapshot,
    pub reply: Reply,
    pub records: Vec<RecordedReply>,
}

impl<'a> Sampler<'a> {
    pub fn new(origin: Origin<'a>, decision_stream: u64) -> Self {
        Self { origin, decision_stream, log: Mutex::default(), has_run_out: AtomicBool::default() }
    }

    /// Sends the question, without waiting. `snapshot` is adapted to the arm.
    pub fn submit(
        &self,
        arm: &Arm<'_>,
        snapshot: &Snapshot,
        scratchpads: &mut Scratchpads,
        seed: u64,
    ) -> Result<ReplySource, Error> {
        let call =
            arm.policy.call_with(snapshot, scratchpads.of(&snapshot.vault), seed, self.decision_stream)?;
        Ok(self.send(arm, call, snapshot, scratchpads))
    }

    /// As [`Sampler::submit`], with this text in place of the arm's prompt.
    pub fn submit_text(&self, arm: &Arm<'_>, text: Rendered, snapshot: &Snapshot, seed: u64) -> ReplySource {
        let call = arm.policy.call_of(text, snapshot, &Value::Null, seed, self.decision_stream);
        self.send(arm, call, snapshot, &mut Scratchpads::default())
    }

    fn send(
        &self,
        arm: &Arm<'_>,
        call: Call,
        snapshot: &Snapshot,
        scratchpads: &mut Scratchpads,
    ) -> ReplySource {
        match self.origin {
            Origin::Models(Session { client, .. }) | Origin::Recording(client) => {
                arm.policy.submit_call(client, call, snapshot, scratchpads)
            }
            Origin::Script(script) => ReplySource::Supplied(Box::new(script(&call.request))),
        }
    }

    /// Waits for the reply. `None` if the recording is all that there is, and lacks it.
    pub fn read(
        &self,
        arms: &[Arm<'_>],
        arm: usize,
        seed: u64,
        snapshot: Snapshot,
        source: ReplySource,
        core: &Core<'_>,
    ) -> Result<Option<Sampled>, Error> {
        let transcript = match (core.lend(|| arms[arm].policy.transcript(&snapshot, source)), self.origin) {
            (Err(LlmError::NotRecorded { .. } | LlmError::RecordedOutage { .. }), Origin::Recording(_)) => {
                self.has_run_out.store(true, Ordering::Relaxed);
                return Ok(None);
            }
            (transcript, _) => transcript?,
        };
        let mut reply = sample_of(&transcript, &arms[arm]);
        if let Origin::Models(Session { client, options, .. }) = self.origin {
            reply.labels = Some(arms[arm].policy.labels(&reply.answer, &snapshot)?);
            options.tell(Update::Calls(client.calls_sent()));
            options.tell(Update::Advanced(1));
        }
        Ok(Some(Sampled {
            arm,
            seed,
            records: transcript.into_records(&snapshot).collect(),
            snapshot,
            reply,
        }))
    }

    pub fn has_run_out(&self) -> bool {
        self.has_run_out.load(Ordering::Relaxed)
    }

    /// How many calls are worth having in flight.
    pub fn concurrency(&self, arms: &[Arm<'_>]) -> usize {
        let is_live = matches!(self.origin, Origin::Models(session) if !session.options.offline);
        arms.iter().map(|arm| arm.policy.model.concurrency).max().filter(|_| is_live).unwrap_or(1)
    }

    /// Adds to the command's file of replies.
    pub fn log(&self, records: &[RecordedReply]) -> Result<(), Error> {
        let Origin::Models(session) = self.origin else { return Ok(()) };
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        let log = match &mut *log {
            Some(log) => log,
            none => none.insert(RepliesWriter::create(&session.path().join(PROBE_REPLIES))?),
        };
        Ok(records.iter().try_for_each(|record| log.write(record))?)
    }

    /// Whether a model was asked anything.
    pub fn finish(self) -> Result<bool, Error> {
        let log = self.log.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(log.map(RepliesWriter::finish).transpose()?.is_some())
    }
}

/// A stored sample, read and labelled again by today's rules. `snapshot` is adapted to the arm.
///
/// `None` for an outage that an earlier version kept as a reply.
pub(crate) fn read_again(stored: Reply, arm: &Arm<'_>, snapshot: &Snapshot) -> Result<Option<Reply>, Error> {
    let transcript = arm.policy.transcript(snapshot, ReplySource::Stored(stored.response))?;
    // The log-probabilities that gave it were not stored, and it is of the call that was read from them.
    let same_tool = transcript.answer.action.tool() == stored.answer.action.tool();
    let trade_probability = stored.trade_probability.filter(|_| same_tool);
    let labels = Some(arm.policy.labels(&transcript.answer, snapshot)?);
    let sample = Reply { trade_probability, labels, ..sample_of(&transcript, arm) };
    Ok((!transcript.reply().is_outage()).then_some(sample))
}

/// It has no labels yet.
fn sample_of(transcript: &Transcript, arm: &Arm<'_>) -> Reply {
    let (reply, answer) = (transcript.reply(), transcript.answer.clone());
    Reply {
        response: arm.policy.endpoint.api.without_logprobs(reply.body.clone()),
        trade_probability: trade_probability(&reply.logprobs, &answer.action),
        labels: None,
        scores: Vec::new(),
        answer,
    }
}
