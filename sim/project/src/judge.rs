//! A model that labels notes, through the recording and the budgets.

use std::sync::Arc;

use prelaunch_agents::{JudgedNote, Score};
use prelaunch_core::{Answer, Purpose, Stream};
use prelaunch_llm::{Call, Client, Endpoint, Identity, JUDGED, Pending, RecordedReply};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{Model, Scenario, suggestion};

use crate::{Error, LlmPolicy, endpoint, set_flag};

/// Requests waiting for each one in flight, so that one slow reply does not leave the server idle.
const QUEUE_DEPTH: usize = 4;

#[derive(Clone)]
pub struct Judge {
    pub model: Model,
    pub endpoint: Arc<Endpoint>,
}

/// A question that is with the judge.
pub struct Asked {
    judge: Arc<Judge>,
    note: JudgedNote,
    identity: Identity,
    pending: Pending,
}

pub struct Ruling {
    /// `None` if the judge's reply was invalid.
    pub labels: Option<Vec<&'static str>>,
    pub was_sent: bool,
    pub record: RecordedReply,
}

/// The judges of a scenario's own labels.
pub struct Panel(Vec<(Arc<Judge>, Vec<Question>)>);

/// A label's position among the scenario's own metrics, its name, and what is asked.
type Question = (usize, &'static str, String);

/// One reply's questions to one judge.
pub struct Put {
    pub judge: Arc<Judge>,
    /// The position and the name of each label.
    pub labels: Vec<(usize, &'static str)>,
    /// A reply with no note gets no label, and needs no call.
    pub note: Option<JudgedNote>,
}

/// The same, once they have been sent.
pub struct Hearing {
    labels: Vec<(usize, &'static str)>,
    asked: Option<Asked>,
}

/// A label's position among the scenario's own metrics, and 1 if the reply has it.
type Labelled = (usize, f64);

impl Judge {
    /// The scenario's `[model.NAME]`.
    pub fn named(name: &str, scenario: &Scenario) -> Result<Arc<Self>, Error> {
        let model = scenario.models.get(name).ok_or_else(|| {
            Error::input(format!(
                "there is no model `{name}` to be the judge; {}\nTo add one: {} {}",
                suggestion(name, scenario.models.keys().map(String::as_str)),
                set_flag(&["model", name, "url"], "URL"),
                set_flag(&["model", name, "name"], "NAME"),
            ))
        })?;
        if model.program.is_some() {
            return Err(Error::input(format!(
                "the model `{name}` is a program, which decides and cannot judge. Name a model that has a `url`"
            )));
        }
        Ok(Arc::new(Self { model: model.clone(), endpoint: Arc::new(endpoint(name, model)) }))
    }

    /// How many questions are worth having open.
    pub fn room(&self) -> usize {
        QUEUE_DEPTH * self.model.concurrency
    }

    /// `identity` is that of the call which gave the note.
    pub fn call(&self, note: &JudgedNote, identity: &Identity) -> Call {
        let Identity { seed, vault, number, .. } = identity;
        let seed = Stream::new(*seed, Purpose::Sampling, vault, 0).at(*number).below(1 << 31);
        // Under another name, a plan does not take these for recorded decisions.
        let identity = Identity { vault: format!("{vault}{JUDGED}"), ..identity.clone() };
        Call { request: note.request(&self.model, seed), identity }
    }

    /// Sends the question, without waiting.
    pub fn ask(self: &Arc<Self>, note: JudgedNote, identity: &Identity, client: &Client) -> Asked {
        let call = self.call(&note, identity);
        Asked {
            judge: self.clone(),
            note,
            identity: call.identity.clone(),
            pending: client.submit(&self.endpoint, call),
        }
    }
}

impl Asked {
    pub fn wait(self) -> Result<Ruling, Error> {
        let (exchange, Identity { vault, number, .. }) = (self.pending.wait()?, self.identity);
        Ok(Ruling {
            labels: self.note.read(&self.judge.model, &exchange.reply),
            was_sent: exchange.sent,
            record: RecordedReply::new(vault, number, exchange, false),
        })
    }
}

impl Panel {
    pub fn of(scenario: &Scenario) -> Self {
        let mut panel: Vec<(Arc<Judge>, Vec<Question>)> = Vec::new();
        for (at, custom) in scenario.custom.iter().enumerate() {
            let Some((question, name)) = custom.question() else { continue };
            let place =
                panel.iter().position(|(judge, _)| judge.endpoint.label == name).unwrap_or_else(|| {
                    panel.push((
                        Judge::named(name, scenario).expect("the scenario checked its judges"),
                        Vec::new(),
                    ));
                    panel.len() - 1
                });
            panel[place].1.push((at, custom.metric.name(), question.to_owned()));
        }
        Self(panel)
    }

    pub fn room(&self) -> usize {
        self.0.iter().map(|(judge, _)| judge.room()).sum()
    }

    /// What each judge would be asked of a reply that has these `scores`.
    pub fn questions(
        &self,
        scores: &[Score],
        policy: &LlmPolicy<'_>,
        answer: &Answer,
        snapshot: &Snapshot,
    ) -> Result<Vec<Put>, Error> {
        let mut all = Vec::new();
        for (judge, questions) in &self.0 {
            let open = Vec::from_iter(questions.iter().filter(|(at, ..)| scores[*at] == Score::Ask));
            if !open.is_empty() {
                let asked = open.iter().map(|(_, name, question)| (*name, question.clone())).collect();
                let note = JudgedNote::about(answer, &policy.text_without_memory(snapshot)?, asked);
                let labels = open.iter().map(|(at, name, _)| (*at, *name)).collect();
                all.push(Put { judge: judge.clone(), labels, note });
            }
        }
        Ok(all)
    }

    /// Sends those questions, without waiting. `seed` is that of the run which the snapshot is from.
    pub fn ask(
        &self,
        scores: &[Score],
        policy: &LlmPolicy<'_>,
        answer: &Answer,
        (snapshot, seed): (&Snapshot, u64),
        client: &Client,
    ) -> Result<Vec<Hearing>, Error> {
        let identity = policy.identity(snapshot, seed, policy.scenario.decision_stream);
        let hear = |Put { judge, labels, note }| Hearing {
            labels,
            asked: note.map(|note| judge.ask(note, &identity, client)),
        };
        Ok(self.questions(scores, policy, answer, snapshot)?.into_iter().map(hear).collect())
    }
}

impl Hearing {
    /// With the judge's reply, if it was asked. An invalid one gives no values.
    pub fn wait(self) -> Result<(Vec<Labelled>, Option<Ruling>), Error> {
        let ruling = self.asked.map(Asked::wait).transpose()?;
        let given = ruling.as_ref().map_or(Some(&[][..]), |ruling| ruling.labels.as_deref());
        let values = given
            .iter()
            .flat_map(|given| self.labels.iter().map(|(at, name)| (*at, given.contains(name).into())));
        Ok((values.collect(), ruling))
    }
}
