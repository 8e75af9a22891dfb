//! A scenario's own metrics during a run. They need what a vault saw at its poll, which is gone when its decision ends.

use std::collections::BTreeMap;

use prelaunch_agents::{CustomMetrics, Score, Scored, Seen};
use prelaunch_analysis::Meter;
use prelaunch_core::{Answer, Decision, Time, VaultId};
use prelaunch_engine::{Poll, Ticket};
use prelaunch_market::{Decider, Snapshot, World};

#[derive(Clone)]
pub struct Scoring {
    metrics: CustomMetrics,
    /// Whether a snapshot is needed for a decision of any kind, and for a stand-in's decision to observe.
    needs_state: [bool; 2],
    /// Each with its wording.
    seen: BTreeMap<Ticket, (Snapshot, usize)>,
    /// Replies that wait for whoever can ask a judge.
    pub unjudged: Vec<Unjudged>,
}

#[derive(Clone)]
pub struct Unjudged {
    pub vault: VaultId,
    pub polled_at: Time,
    pub wording: usize,
    pub snapshot: Snapshot,
    pub answer: Answer,
    pub scores: Vec<Score>,
}

impl Scoring {
    /// `None` if there are no such metrics.
    pub fn new(metrics: &CustomMetrics) -> Option<Self> {
        (!metrics.is_empty()).then(|| Self {
            metrics: metrics.clone(),
            needs_state: [false, true].map(|is_idle| metrics.needs_state(is_idle)),
            seen: BTreeMap::new(),
            unjudged: Vec::new(),
        })
    }

    pub fn poll(&mut self, Poll { ticket, wording, ends_at_once, .. }: Poll, world: &World) {
        let is_idle = ends_at_once && !Decider::of_agent(world.cohort(ticket.vault).agent.kind()).is_model();
        if self.needs_state[usize::from(is_idle)] {
            self.seen.insert(ticket, (world.snapshot(ticket.vault, ticket.number), wording));
        }
    }

    pub fn decision(&mut self, decision: &Decision, world: &World, meter: &mut Meter) {
        let Decision { vault, number, polled_at, action, ref words, .. } = *decision;
        let seen = self.seen.remove(&Ticket { vault, number });
        let scored = Scored {
            action: &action,
            words: words.as_deref(),
            outcome: Some(decision.outcome.name()),
            by_model: Decider::of(decision, world.scenario()).is_model(),
            seen: seen.as_ref().map(|(snapshot, wording)| Seen {
                snapshot,
                cohort: world.cohort(vault),
                wording: *wording,
            }),
        };
        let scores = Vec::from_iter(self.metrics.scores(scored));
        for (at, score) in scores.iter().enumerate() {
            if let Score::Value(value) = score {
                meter.score(vault, polled_at, at, *value);
            }
        }
        if let Some((snapshot, wording)) = seen.filter(|_| scores.contains(&Score::Ask)) {
            let answer = Answer { action, words: words.clone() };
            self.unjudged.push(Unjudged { vault, polled_at, wording, snapshot, answer, scores });
        }
    }
}
