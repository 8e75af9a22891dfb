//! The scenario's own labels on a stored reply: by their patterns, and as the run's judges gave them.

use std::collections::BTreeMap;

use prelaunch_agents::Score;
use prelaunch_core::Answer;
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, LlmPolicy, Panel, Put, Setup};
use prelaunch_scenario::CustomMetric;
use serde_json::Value;

use crate::{Replies, StoredRun};

pub struct OwnLabels {
    pub setup: Setup,
    panel: Panel,
    /// By their keys.
    rulings: BTreeMap<String, Value>,
}

impl OwnLabels {
    pub fn open(run: &StoredRun) -> Result<Self, Error> {
        Ok(Self { setup: run.setup()?, panel: Panel::of(&run.scenario), rulings: Replies::of_judges(run)? })
    }

    /// Each label that the reply could get, and whether it did. That is `None` where a judge's reply was invalid.
    pub fn of(
        &self,
        policy: &LlmPolicy<'_>,
        answer: &Answer,
        snapshot: &Snapshot,
        outcome: &'static str,
    ) -> Result<Vec<(&CustomMetric, Option<bool>)>, Error> {
        let scenario = &self.setup.scenario;
        let mut scores =
            Vec::from_iter(self.setup.custom.scores(policy.scored(answer, snapshot, Some(outcome))));
        let identity = policy.identity(snapshot, scenario.seed, scenario.decision_stream);
        for Put { judge, labels, note } in self.panel.questions(&scores, policy, answer, snapshot)? {
            let given = note.map_or(Some(Vec::new()), |note| {
                let body = self.rulings.get(&judge.call(&note, &identity).key(&judge.endpoint))?;
                note.read(&judge.model, &judge.endpoint.api.decode(body.clone()))
            });
            for (at, name) in labels {
                scores[at] =
                    given.as_ref().map_or(Score::Ask, |given| Score::Value(given.contains(&name).into()));
            }
        }
        let open =
            scenario.custom.iter().zip(scores).filter(|(own, score)| own.is_label() && *score != Score::Out);
        Ok(open.map(|(own, score)| (own, score.value().map(|value| value == 1.0))).collect())
    }
}
