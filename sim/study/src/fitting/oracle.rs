//! Who answers at frozen points: the arms' models, or in a study, a rule.

use prelaunch_core::Action;
use prelaunch_drive::Session;
use prelaunch_fit::trade_probability;
use prelaunch_llm::{RecordedReply, RepliesWriter};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Update};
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

pub(crate) trait Oracle {
    /// One reply for each question, in order.
    fn ask(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error>;
}

pub(crate) struct Models<'a> {
    session: &'a Session<'a>,
    /// The same for every arm, so that they share their sampling seeds and their noise cancels.
    decision_stream: u64,
    log: Option<RepliesWriter>,
}

impl<'a> Models<'a> {
    pub fn new(session: &'a Session<'a>, decision_stream: u64) -> Self {
        Self { session, decision_stream, log: None }
    }

    /// Whether anything was asked.
    pub fn finish(self) -> Result<bool, Error> {
        Ok(self.log.map(RepliesWriter::finish).transpose()?.is_some())
    }
}

impl Oracle for Models<'_> {
    fn ask(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error> {
        let Session { client, options, .. } = self.session;
        let log = match &mut self.log {
            Some(log) => log,
            none => none.insert(RepliesWriter::create(&self.session.path().join(PROBE_REPLIES))?),
        };
        let submit = |Question { arm, seed, snapshot }: &Question<'_>| {
            Ok(client.submit(&arm.asker.endpoint, arm.asker.call(snapshot, *seed, self.decision_stream)?))
        };
        let pending = questions.iter().map(submit).collect::<Result<Vec<_>, Error>>()?;
        let replies = std::iter::zip(questions, pending).map(|(Question { arm, snapshot, .. }, pending)| {
            let exchange = pending.wait()?;
            let reply = read(arm, snapshot, exchange.response.clone())?;
            log.write(&RecordedReply::new(snapshot.vault.clone(), snapshot.number, exchange))?;
            options.tell(Update::Calls(client.calls_sent()));
            options.tell(Update::Advanced(1));
            Ok(reply)
        });
        replies.collect()
    }
}

/// `snapshot` is adapted to the arm.
pub(crate) fn read(arm: &Arm<'_>, snapshot: &Snapshot, mut response: Value) -> Result<Reply, Error> {
    let answer = arm.asker.read(&response, snapshot);
    let trade_probability = trade_probability(&response, &answer.action);
    response.pointer_mut("/choices/0").and_then(Value::as_object_mut).map(|choice| choice.remove("logprobs"));
    let labels = Some(arm.asker.labels(&answer, snapshot)?);
    Ok(Reply { response, answer, trade_probability, labels })
}

/// A rule over the arm's `vars`, the run's seed and the snapshot.
pub(crate) struct Scripted<F>(pub F);

impl<F: FnMut(&Map<String, Value>, u64, &Snapshot) -> Action> Oracle for Scripted<F> {
    fn ask(&mut self, questions: &[Question<'_>]) -> Result<Vec<Reply>, Error> {
        let reply = |Question { arm, seed, snapshot }: &Question<'_>| {
            let answer = (self.0)(&arm.asker.wording.vars, *seed, snapshot).into();
            Reply { response: Value::Null, answer, trade_probability: None, labels: None }
        };
        Ok(questions.iter().map(reply).collect())
    }
}
