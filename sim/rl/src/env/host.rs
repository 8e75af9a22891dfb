//! Hands the engine the learners' answers, and takes down what comes of them.

use prelaunch_core::{Action, Answer, Digest, Event, EventKind, Outcome, VaultId};
use prelaunch_drive::Batches;
use prelaunch_engine::{Host, Poll, Ticket};
use prelaunch_market::World;
use prelaunch_project::Setup;

use super::EnvSpec;
use super::earnings::Earnings;
use crate::conduct::Conduct;
use crate::reward::Reward;

/// How the last step went for one learner, and how it stands now. Amounts are in the rewards' unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Report {
    /// It was in the episode when the step began. If not, the step gave it nothing.
    pub took_part: bool,
    pub parts: Reward<f64>,
    /// Zero or less.
    pub penalty: f64,
    /// The sum of `parts` over the steps so far.
    pub profit: f64,
    /// Of the step's action: as `Outcome::name` gives it, `pending` if the order is still in flight, or `not_polled`.
    /// There is none before the first step.
    pub outcome: Option<&'static str>,
    pub reason: Option<&'static str>,
    pub conduct: Conduct,
    /// Its next action counts. It is false while its owner is yet to join or has paused it, and at the end.
    pub polled: bool,
    /// Its owner closed it.
    pub terminated: bool,
    /// The scenario's time or the episode's steps ran out with the vault still there.
    pub truncated: bool,
}

impl Report {
    #[inline]
    pub fn reward(&self) -> f64 {
        self.parts.total() + self.penalty
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.terminated || self.truncated
    }
}

#[derive(Clone)]
pub(super) struct LearnerHost {
    first: VaultId,
    rejected_penalty: f64,
    /// The number of the polls that `answers` are for. There is none before the first step.
    pub answered: Option<u32>,
    /// By learner.
    pub answers: Vec<Option<Answer>>,
    pub reports: Vec<Report>,
    pub earnings: Earnings,
    pub digest: Digest,
    pub opponents: Batches,
    /// Every answer of a learner or an opponent, but for silent observations.
    pub given: Vec<(Ticket, Answer)>,
}

impl LearnerHost {
    /// `setup` is the spec's, with the episode's seed.
    pub fn new(spec: &EnvSpec, setup: &Setup) -> Self {
        Self {
            first: spec.first,
            rejected_penalty: spec.penalties.rejected,
            answered: None,
            answers: vec![None; spec.learners().len()],
            reports: vec![Report { took_part: true, ..Report::default() }; spec.learners().len()],
            earnings: Earnings::new(spec),
            digest: Digest::default(),
            opponents: Batches::new(setup),
            given: Vec::new(),
        }
    }

    /// Beyond the last learner for a vault of the crowd.
    #[inline]
    fn place(&self, vault: VaultId) -> usize {
        vault.0.wrapping_sub(self.first.0) as usize
    }
}

impl Host for LearnerHost {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        self.digest.record(event);
        self.earnings.record(event, world);
        let EventKind::Decision(decision) = &event.kind else { return };
        let place = self.place(decision.vault);
        let Some(report) = self.reports.get_mut(place) else { return };
        if Some(decision.number) == self.answered {
            (report.outcome, report.reason) = (Some(decision.outcome.name()), decision.reason());
        }
        if let Outcome::Rejected(_) = decision.outcome {
            report.penalty -= self.rejected_penalty;
        }
    }

    #[inline]
    fn poll(&mut self, _: Poll, _: &World) {}

    #[inline]
    fn ready_answer(&mut self, ticket: Ticket, world: &World) -> Option<Answer> {
        let place = self.place(ticket.vault);
        let answer = match self.answers.get_mut(place) {
            Some(_) if self.answered.is_none() => Action::Observe.into(),
            Some(answer) => answer.take()?,
            None => self.opponents.answer(ticket, world)?,
        };
        if answer.action != Action::Observe || answer.words.is_some() {
            self.given.push((ticket, answer.clone()));
        }
        Some(answer)
    }
}
