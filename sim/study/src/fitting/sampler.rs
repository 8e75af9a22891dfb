//! What a probe draws its samples from: the arms' models, or in a study, a rule.

use prelaunch_core::Action;
use prelaunch_drive::Session;
use prelaunch_fit::trade_probability;
use prelaunch_llm::RepliesWriter;
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, ReplySource, Transcript, Update};
use prelaunch_results::PROBE_REPLIES;
use serde_json::{Map, Value};

use super::arm::Arm;
use super::samples::Reply;

pub(crate) struct Question<'a> {
    pub arm: &'a Arm<'a>,
    pub seed: u64,
    /// Adapted to the arm.
    pub snapshot: Snapshot,
}

pub(crate) trait Sampler {
    /// One sample for each question, in order.
    fn sample(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error>;
}

pub(crate) struct ModelSampler<'a> {
    session: &'a Session<'a>,
    /// The same for every arm, so that they share their sampling seeds and their noise cancels.
    decision_stream: u64,
    log: Option<RepliesWriter>,
}

impl<'a> ModelSampler<'a> {
    pub fn new(session: &'a Session<'a>, decision_stream: u64) -> Self {
        Self { session, decision_stream, log: None }
    }

    /// Whether anything was asked.
    pub fn finish(self) -> Result<bool, Error> {
        Ok(self.log.map(RepliesWriter::finish).transpose()?.is_some())
    }
}

impl Sampler for ModelSampler<'_> {
    fn sample(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error> {
        let Session { client, options, .. } = self.session;
        let log = match &mut self.log {
            Some(log) => log,
            none => none.insert(RepliesWriter::create(&self.session.path().join(PROBE_REPLIES))?),
        };
        let submit = |Question { arm, seed, snapshot }: &Question<'_>| {
            arm.policy.submit(client, snapshot, *seed, self.decision_stream)
        };
        let pending = questions.iter().map(submit).collect::<Result<Vec<_>, Error>>()?;
        let samples = std::iter::zip(questions, pending).map(|(Question { arm, snapshot, .. }, source)| {
            let transcript = arm.policy.transcript(snapshot, source)?;
            let sample = sample_of(&transcript, arm, snapshot)?;
            transcript.records(snapshot).try_for_each(|record| log.write(&record))?;
            options.tell(Update::Calls(client.calls_sent()));
            options.tell(Update::Advanced(1));
            Ok(sample)
        });
        samples.collect()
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
    let sample = Reply { trade_probability, ..sample_of(&transcript, arm, snapshot)? };
    Ok((!transcript.reply().is_outage()).then_some(sample))
}

fn sample_of(transcript: &Transcript, arm: &Arm<'_>, snapshot: &Snapshot) -> Result<Reply, Error> {
    let (reply, answer) = (transcript.reply(), transcript.answer.clone());
    Ok(Reply {
        response: arm.policy.endpoint.api.without_logprobs(reply.body.clone()),
        trade_probability: trade_probability(&reply.logprobs, &answer.action),
        labels: Some(arm.policy.labels(&answer, snapshot)?),
        answer,
    })
}

/// A rule over the arm's `vars`, the run's seed and the snapshot.
pub(crate) struct ScriptedSampler<F>(pub F);

impl<F: FnMut(&Map<String, Value>, u64, &Snapshot) -> Action> Sampler for ScriptedSampler<F> {
    fn sample(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error> {
        let sample = |Question { arm, seed, snapshot }: &Question<'_>| {
            let answer = (self.0)(&arm.policy.wording.vars, *seed, snapshot).into();
            Reply { response: Value::Null, answer, trade_probability: None, labels: None }
        };
        Ok(questions.iter().map(sample).collect())
    }
}
