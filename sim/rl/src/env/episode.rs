//! One run of a spec, a round of polls at a time.

use std::sync::Arc;

use prelaunch_agents::policy::Observer;
use prelaunch_core::{Action, Answer, Time};
use prelaunch_drive::{policies, start_engine};
use prelaunch_engine::{Engine, Policy, Stop};
use prelaunch_market::{Status, World};
use prelaunch_project::Error;
use prelaunch_scenario::{Scenario, limits};
use serde_json::{Map, Value};

use super::conversation::Conversation;
use super::host::LearnerHost;
use super::{EnvSpec, Report};
use crate::conduct::Conduct;
use crate::reward::Reward;

/// Plain data: a clone is a snapshot, and goes on to the same events if it is given the same answers.
#[derive(Clone)]
pub struct Episode {
    spec: Arc<EnvSpec>,
    engine: Engine,
    pub(super) host: LearnerHost,
    pub(super) observer: Observer,
    /// The number of the polls that it stands before.
    round: u32,
    is_over: bool,
    /// The engine has reached the scenario's end.
    pub(super) ran_to_end: bool,
    /// The round of polls that `start_at` asked for.
    pub(super) first_round: u32,
    steps_left: Option<u32>,
    /// By learner.
    marks: Vec<Marks>,
    /// By learner, in that mode.
    pub(super) conversations: Vec<Conversation>,
    /// What was drawn or given for this episode alone, by dotted key.
    pub settings: Map<String, Value>,
    /// Of its [`super::EnvSource`].
    pub(super) origin: Arc<str>,
}

/// Which part of the market's run an episode covers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// Until the first round of polls from then on, the learners observe and earn no reward.
    pub start_at: Option<Time>,
    pub max_steps: Option<u32>,
}

/// What one learner's rewards are measured from.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// What it had earned in the episode when its last step ended, in the rewards' unit.
    reported: Reward<f64>,
    earned_at_start: Reward<f64>,
    /// Its value at the start, less what its owner had put in by then.
    size_beyond_put_in: f64,
}

impl Extent {
    pub(super) fn first_round(start_at: Time, scenario: &Scenario) -> Result<u32, Error> {
        let every = scenario.poll_every.0;
        let (round, last) = (start_at.0.div_ceil(every), (scenario.duration.0 - 1) / every);
        if round > last {
            return Err(Error::input(format!(
                "`start_at` is {start_at}, and the last poll is at {}. Start earlier, or lengthen `duration`",
                Time(last * every)
            )));
        }
        Ok(round)
    }
}

impl Episode {
    pub fn start(spec: &Arc<EnvSpec>, seed: u64) -> Result<Self, Error> {
        Self::start_within(spec, seed, Extent::default())
    }

    /// It stands at the first round in which a learner is polled, or at the start if there is none.
    pub fn start_within(spec: &Arc<EnvSpec>, seed: u64, extent: Extent) -> Result<Self, Error> {
        if seed > limits::SEED {
            return Err(Error::input(format!("the seed is {seed}, and must be at most {}", limits::SEED)));
        }
        let mut episode = Self::open(spec, seed, extent)?;
        episode.skip_idle_rounds()?;
        if episode.is_over {
            episode = Self::open(spec, seed, extent)?;
        }
        for (vault, report) in spec.learners().zip(&mut episode.host.reports) {
            report.polled = episode.engine.world().is_running(vault);
        }
        episode.observer.look(episode.engine.world().board());
        episode.converse(&[])?;
        Ok(episode)
    }

    /// `answers` has an entry for each learner. Those that are polled need an answer, and the others' are ignored.
    ///
    /// Nothing has changed after a fault in `answers`.
    pub fn step(&mut self, answers: Vec<Option<Answer>>) -> Result<(), Error> {
        self.check(&answers)?;
        self.take_proposals(&answers);
        let written = self.written(&answers);
        (self.host.answered, self.host.answers) = (Some(self.round), answers);
        self.go_to(self.round + 1)?;
        self.skip_idle_rounds()?;
        self.steps_left = self.steps_left.map(|steps| steps - 1);
        self.is_over |= self.steps_left == Some(0);
        self.close_step();
        self.label(&written)
    }

    /// By learner.
    pub fn reports(&self) -> &[Report] {
        &self.host.reports
    }

    /// A row for each learner, one after the other.
    pub fn observations(&self) -> Vec<f32> {
        self.observer.rows(self.spec.learners().map(|vault| self.world().observe(vault, self.round)))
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

    fn open(spec: &Arc<EnvSpec>, seed: u64, Extent { start_at, max_steps }: Extent) -> Result<Self, Error> {
        let setup = spec.setup.with_seed(seed);
        let mut policies = policies(&setup);
        policies[spec.cohort] = Policy::External;
        let mut episode = Self {
            spec: Arc::clone(spec),
            engine: start_engine(&setup, policies, spec.chain)?,
            host: LearnerHost::new(spec, &setup),
            observer: Observer::new(&setup.scenario),
            round: 0,
            is_over: false,
            ran_to_end: false,
            first_round: Extent::first_round(start_at.unwrap_or(Time::START), &setup.scenario)?,
            steps_left: max_steps,
            marks: Vec::new(),
            conversations: spec
                .learners()
                .filter_map(|_| spec.turn.as_ref())
                .map(|_| Conversation::default())
                .collect(),
            settings: Map::new(),
            origin: Arc::default(),
        };
        episode.go_to(0)?;
        episode.host.earnings.value_presales(episode.engine.world());
        episode.go_to(episode.first_round)?;
        episode.set_marks();
        Ok(episode)
    }

    fn set_marks(&mut self) {
        let (world, earnings) = (self.engine.world(), &mut self.host.earnings);
        earnings.end_step(world);
        let marks = |vault| {
            // At the very start it has earned nothing, whatever the rounding says.
            let earned = if self.round == 0 { Reward::default() } else { earnings.earned(world, vault) };
            let size_beyond_put_in = earnings.value(world, vault) - world.account(vault).put_in.to_f64();
            Marks { reported: Reward::default(), earned_at_start: earned, size_beyond_put_in }
        };
        self.marks = self.spec.learners().map(marks).collect();
    }

    /// What is known of a step at its poll, however long the engine takes to record it.
    fn take_proposals(&mut self, answers: &[Option<Answer>]) {
        let world = self.engine.world();
        for ((vault, report), answer) in self.spec.learners().zip(&mut self.host.reports).zip(answers) {
            let action = answer.as_ref().filter(|_| report.polled).map(|answer| &answer.action);
            report.outcome = Some(if action.is_some() { "pending" } else { "not_polled" });
            (report.reason, report.conduct, report.penalty) = (None, Conduct::default(), 0.0);
            let may_offend =
                |action: &&Action| **action != Action::Observe || !world.account(vault).strategies.is_empty();
            if let Some(action) = action.filter(may_offend) {
                report.conduct = Conduct::of(&world.observe(vault, self.round), action);
                report.penalty -= self.spec.penalties.of_proposal(action, report.conduct);
            }
        }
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
        self.ran_to_end = stop == Stop::Finished;
        // After an opponent's fault the market has gone on without it.
        let opponents = self.host.opponents.check();
        (self.round, self.is_over) = (round, self.ran_to_end || opponents.is_err());
        opponents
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
        let learners = self.spec.learners().zip(&mut self.host.reports).zip(&mut self.marks);
        for ((vault, report), marks) in learners {
            let (earned, status) = (self.host.earnings.earned(world, vault), world.account(vault).status);
            report.took_part = !report.is_done();
            // A deposit rescales what was earned before it, so that the rewards add up to a share of one size.
            let size = marks.size_beyond_put_in + world.account(vault).put_in.to_f64();
            let per_eth = self.spec.unit.per_eth(size);
            let so_far = Reward::from((earned - marks.earned_at_start).parts().map(|part| part * per_eth));
            report.parts = so_far - std::mem::replace(&mut marks.reported, so_far);
            report.profit = so_far.total();
            report.polled = status == Status::Running && !self.is_over;
            report.terminated = status == Status::Closed;
            report.truncated = self.is_over && !report.terminated;
        }
    }
}
