//! One run of a spec, a round of polls at a time.

use std::sync::Arc;

use prelaunch_core::{Action, Answer, Digest, Event, EventKind, Time, VaultId};
use prelaunch_drive::{policies, start_engine};
use prelaunch_engine::{Engine, Host, Policy, Poll, Stop, Ticket};
use prelaunch_market::{Status, World};
use prelaunch_project::Error;
use prelaunch_scenario::limits;

use super::EnvSpec;
use super::earnings::Earnings;
use crate::observation::Observer;
use crate::reward::Reward;

/// Plain data: a clone is a snapshot, and goes on to the same events if it is given the same answers.
#[derive(Clone)]
pub struct Episode {
    spec: Arc<EnvSpec>,
    engine: Engine,
    host: LearnerHost,
    observer: Observer,
    /// The number of the polls that it stands before.
    round: u32,
    is_over: bool,
    /// By learner: what it had earned when its last step ended.
    earned: Vec<Reward<f64>>,
}

/// How the last step went for one learner, and how it stands now. Amounts are in ETH.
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
    /// Its next action counts. It is false while its owner is yet to join or has paused it, and at the end.
    pub polled: bool,
    /// Its owner closed it.
    pub terminated: bool,
    /// The scenario's time ran out with the vault still there.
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

/// Hands the engine the learners' answers, and takes down what comes of them.
#[derive(Clone)]
struct LearnerHost {
    first: VaultId,
    /// The number of the polls that `answers` are for.
    answered: u32,
    /// By learner.
    answers: Vec<Option<Answer>>,
    reports: Vec<Report>,
    earnings: Earnings,
    digest: Digest,
}

impl Episode {
    /// It stands at the first round in which a learner is polled, or at the start if there is none.
    pub fn start(spec: &Arc<EnvSpec>, seed: u64) -> Result<Self, Error> {
        if seed > limits::SEED {
            return Err(Error::input(format!("the seed is {seed}, and must be at most {}", limits::SEED)));
        }
        let mut episode = Self::open(spec, seed)?;
        episode.skip_idle_rounds()?;
        if episode.is_over {
            episode = Self::open(spec, seed)?;
        }
        for (vault, report) in spec.learners().zip(&mut episode.host.reports) {
            report.polled = episode.engine.world().is_running(vault);
        }
        episode.observer.look(episode.engine.world().board());
        Ok(episode)
    }

    /// `answers` has an entry for each learner. Those that are polled need an answer, and the others' are ignored.
    ///
    /// Nothing has changed after an error of input.
    pub fn step(&mut self, answers: Vec<Option<Answer>>) -> Result<(), Error> {
        self.check(&answers)?;
        for (report, answer) in self.host.reports.iter_mut().zip(&answers) {
            let action = answer.as_ref().filter(|_| report.polled).map(|answer| answer.action);
            report.outcome = Some(if action.is_some() { "pending" } else { "not_polled" });
            report.reason = None;
            // It is known at once, however long the engine takes to record it.
            let is_invalid = matches!(action, Some(Action::Invalid(_)));
            report.penalty = if is_invalid { 0.0 - self.spec.invalid_penalty } else { 0.0 };
        }
        (self.host.answered, self.host.answers) = (self.round, answers);
        self.go_to(self.round + 1)?;
        self.skip_idle_rounds()?;
        self.close_step();
        Ok(())
    }

    /// By learner.
    pub fn reports(&self) -> &[Report] {
        &self.host.reports
    }

    /// A row for each learner, one after the other.
    pub fn observations(&self) -> Vec<f32> {
        let (width, world) = (self.observer.width(), self.engine.world());
        let mut rows = vec![0.0; width * self.reports().len()];
        for (vault, row) in self.spec.learners().zip(rows.chunks_exact_mut(width)) {
            self.observer.write(&world.observe(vault, self.round), row);
        }
        rows
    }

    /// Every learner is terminated or truncated.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn spec(&self) -> &Arc<EnvSpec> {
        &self.spec
    }

    pub fn world(&self) -> &World {
        self.engine.world()
    }

    pub(super) fn round(&self) -> u32 {
        self.round
    }

    /// Of the events so far. Once time has run out, it is that of a run in which scripts took the same actions.
    pub fn digest(&self) -> String {
        self.host.digest.value()
    }

    fn open(spec: &Arc<EnvSpec>, seed: u64) -> Result<Self, Error> {
        let (setup, learners) = (spec.setup.with_seed(seed), spec.learners().len());
        let mut policies = policies(&setup);
        policies[spec.cohort] = Policy::External;
        let report = Report { took_part: true, ..Report::default() };
        let mut episode = Self {
            spec: Arc::clone(spec),
            engine: start_engine(&setup, policies, spec.chain)?,
            host: LearnerHost {
                first: spec.first,
                answered: 0,
                answers: Vec::new(),
                reports: vec![report; learners],
                earnings: Earnings::new(spec),
                digest: Digest::default(),
            },
            observer: Observer::new(&setup.scenario),
            round: 0,
            is_over: false,
            earned: vec![Reward::default(); learners],
        };
        episode.go_to(0)?;
        episode.host.earnings.value_presales(episode.engine.world());
        Ok(episode)
    }

    fn check(&self, answers: &[Option<Answer>]) -> Result<(), Error> {
        assert_eq!(answers.len(), self.reports().len(), "each learner has an entry");
        if self.is_over {
            return Err(Error::input("the episode is over: call `reset` or `restore`"));
        }
        match self
            .reports()
            .iter()
            .zip(answers)
            .position(|(report, answer)| report.polled && answer.is_none())
        {
            Some(at) => Err(Error::input(format!("`{}` is polled, and has no action", self.spec.name(at)))),
            None => Ok(()),
        }
    }

    /// Runs up to that round's polls, or to the end if there is no such round.
    fn go_to(&mut self, round: u32) -> Result<(), Error> {
        let scenario = self.spec.scenario();
        let at = Time(round * scenario.poll_every.0);
        let stop = match at < scenario.end() {
            true => self.engine.advance_to_polls(&mut self.host, at).map_err(Error::bug)?,
            false => self.engine.advance(&mut self.host, Time::NEVER).map_err(Error::bug)?,
        };
        assert!(!matches!(stop, Stop::Waiting(_)), "each learner that is polled has its answer");
        (self.round, self.is_over) = (round, stop == Stop::Finished);
        Ok(())
    }

    fn skip_idle_rounds(&mut self) -> Result<(), Error> {
        while !self.is_over && !self.spec.learners().any(|vault| self.world().is_running(vault)) {
            if self.spec.learners().all(|vault| self.world().account(vault).status == Status::Closed) {
                self.is_over = true;
            } else {
                self.go_to(self.round + 1)?;
            }
        }
        Ok(())
    }

    fn close_step(&mut self) {
        let world = self.engine.world();
        self.observer.look(world.board());
        self.host.earnings.end_step(world);
        let learners = self.spec.learners().zip(&mut self.host.reports).zip(&mut self.earned);
        for ((vault, report), before) in learners {
            let (earned, status) = (self.host.earnings.earned(world, vault), world.account(vault).status);
            report.took_part = !report.is_done();
            (report.parts, report.profit, *before) = (earned - *before, earned.total(), earned);
            report.polled = status == Status::Running && !self.is_over;
            report.terminated = status == Status::Closed;
            report.truncated = self.is_over && !report.terminated;
        }
    }
}

impl LearnerHost {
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
        if let EventKind::Decision(decision) = &event.kind {
            let place = self.place(decision.vault);
            if let Some(report) = self.reports.get_mut(place).filter(|_| decision.number == self.answered) {
                (report.outcome, report.reason) = (Some(decision.outcome.name()), decision.reason());
            }
        }
    }

    #[inline]
    fn poll(&mut self, _: Poll, _: &World) {}

    #[inline]
    fn ready_answer(&mut self, ticket: Ticket) -> Option<Answer> {
        let place = self.place(ticket.vault);
        self.answers.get_mut(place)?.take()
    }
}
