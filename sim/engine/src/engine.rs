//! A run's state, and the loop that moves it on.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_agents::policy::Answers;
use prelaunch_agents::rules::Recent;
use prelaunch_chain::{Backend, Chain, ChainError, Op, Receipt};
use prelaunch_core::{Answer, Event, EventKind, Span, Time, VaultId};
use prelaunch_market::World;
use prelaunch_scenario::{Scenario, ScriptStep};

use crate::books::Books;
use crate::bots::Bots;
use crate::bug::{Broken, Bug};
use crate::decisions::Trader;
use crate::harvests::Harvests;
use crate::owners::Owner;
use crate::queue::{Queue, Task};
use crate::roster::Roster;

/// Plain data: a clone taken at any stop goes on to the same events.
#[derive(Clone)]
pub struct Engine {
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) world: World,
    /// Beside a user's hook, the world has the chain.
    chain: Option<Chain>,
    pub(crate) queue: Queue,
    pub(crate) roster: Roster,
    /// By cohort.
    pub(crate) policies: Vec<Policy>,
    /// By vault.
    pub(crate) traders: Vec<Trader>,
    pub(crate) owners: Vec<Owner>,
    /// Given, and not yet due.
    pub(crate) answers: BTreeMap<Ticket, Answer>,
    pub(crate) harvests: Harvests,
    pub(crate) bots: Bots,
    pub(crate) books: Books,
    finished: bool,
}

/// Who answers a cohort's polls.
#[derive(Clone, Debug)]
pub enum Policy {
    /// The profile before a rollout reaches a vault, and after.
    Surrogate([Arc<Profile>; 2]),
    Script(Arc<[ScriptStep]>),
    /// What a user's policy answered in a stored run.
    Repeated(Arc<Answers>),
    /// The caller, through [`Engine::answer`].
    External,
}

/// What stands outside a run's state: sinks, and clients of models.
pub trait Host {
    /// `world` is as it was before the event.
    fn event(&mut self, event: &Event, world: &World);

    /// Called at every poll, with the world as the vault sees it.
    fn poll(&mut self, poll: Poll, world: &World);

    /// The answer to an external poll, where the host has it already. The engine then need not stop for it.
    #[inline]
    fn ready_answer(&mut self, _: Ticket, _: &World) -> Option<Answer> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Poll {
    pub ticket: Ticket,
    /// 0 for the cohort's own wording, and 1 once a rollout has reached the vault.
    pub wording: usize,
    /// The engine will want an answer to this one from [`Engine::answer`].
    pub external: bool,
    /// The agent has chosen to observe already, so the next event is this decision, and the world is as it is now.
    pub ends_at_once: bool,
}

/// Names one decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    pub vault: VaultId,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// This answer is due, and has not been given.
    Waiting(Ticket),
    /// All that comes before the time asked for has happened.
    Reached,
    Finished,
}

impl Engine {
    /// `policies` has one entry for each of the scenario's cohorts. A user's hook runs on the EVM whatever `backend` is.
    pub fn new(scenario: Arc<Scenario>, policies: Vec<Policy>, backend: Backend) -> Result<Self, Bug> {
        assert_eq!(policies.len(), scenario.cohorts.len(), "each cohort needs one policy");
        let own = scenario.market.hook.is_none().then(|| Chain::new(backend, &scenario.genesis()));
        let chain = own.transpose().map_err(|error| Bug::of(&scenario, Time::START, error.into()))?;
        let mut engine = Self {
            world: World::new(Arc::clone(&scenario)),
            chain,
            queue: Queue::default(),
            roster: Roster::new(&scenario),
            policies,
            traders: scenario
                .vaults()
                .map(|(_, cohort, index)| Trader::new(&scenario, cohort, index))
                .collect(),
            owners: Vec::new(),
            answers: BTreeMap::new(),
            harvests: Harvests::default(),
            bots: Bots::new(&scenario),
            books: Books::default(),
            finished: false,
            scenario,
        };
        engine.schedule_market();
        engine.schedule_owners();
        Ok(engine)
    }

    /// Carries out everything before `until`, or up to an answer that it lacks. [`Time::NEVER`] runs to the end.
    pub fn advance(&mut self, host: &mut impl Host, until: Time) -> Result<Stop, Bug> {
        self.run_guarded(host, until, false)
    }

    /// As [`Engine::advance`], and on through the second `at` up to its polls: the world is then as they will see it.
    /// `at` is before the scenario's end.
    pub fn advance_to_polls(&mut self, host: &mut impl Host, at: Time) -> Result<Stop, Bug> {
        self.run_guarded(host, at, true)
    }

    fn run_guarded(&mut self, host: &mut impl Host, until: Time, to_polls: bool) -> Result<Stop, Bug> {
        // A failed assertion is a broken invariant too, and needs the seed just as much.
        let stop = catch_unwind(AssertUnwindSafe(|| self.run(host, until, to_polls)));
        let stop = stop.unwrap_or_else(|panic| Err(Broken::from_panic(&*panic)));
        stop.map_err(|broken| Bug::of(&self.scenario, self.now(), broken))
    }

    /// Answers may come in any order, and at any time before they are due.
    pub fn answer(&mut self, ticket: Ticket, answer: Answer) {
        self.answers.insert(ticket, answer);
    }

    /// From its next poll on, `policy` answers for this vault. `None` gives it back to its cohort's.
    pub fn take_over(&mut self, vault: VaultId, policy: Option<Policy>) {
        self.traders[vault.index()].policy = policy.map(Box::new);
    }

    /// Every vault, in the order of their polls within a round.
    pub fn poll_order(&self) -> impl Iterator<Item = VaultId> {
        self.roster.order()
    }

    /// What the vault's stand-in remembers, if it has followed fitted rules.
    pub fn recent(&self, vault: VaultId) -> Option<&Recent> {
        self.traders[vault.index()].surrogate.recent()
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.world.board().time
    }

    fn run(&mut self, host: &mut impl Host, until: Time, to_polls: bool) -> Result<Stop, Broken> {
        while !self.finished {
            let (task_at, poll_at) = (self.queue.next_time(), self.roster.next_time());
            let now = task_at.min(poll_at);
            if now == Time::NEVER && until >= self.scenario.end() {
                self.finish(host)?;
            } else if now >= until && !(to_polls && task_at == until) {
                if to_polls {
                    self.world.advance(until);
                }
                return Ok(Stop::Reached);
            } else if poll_at < task_at {
                let ticket = self.roster.pop();
                self.prepare_polls();
                self.poll(host, ticket, now);
            } else if let Some(ticket) = self.lacking_answer() {
                return Ok(Stop::Waiting(ticket));
            } else if let Some(task) = self.queue.pop() {
                self.world.advance(now);
                self.carry_out(host, task)?;
            }
        }
        Ok(Stop::Finished)
    }

    fn lacking_answer(&self) -> Option<Ticket> {
        let Some(Task::Answer(flight)) = self.queue.peek() else { return None };
        (flight.answer.is_none() && !self.answers.contains_key(&flight.ticket)).then_some(flight.ticket)
    }

    fn carry_out(&mut self, host: &mut impl Host, task: Task) -> Result<(), Broken> {
        match task {
            Task::Opening(token) => self.transact(host, EventKind::Launch { token }),
            Task::Launch(token) => {
                self.alert_snipers(token, u64::MAX);
                self.transact(host, EventKind::Launch { token })
            }
            Task::OpenBots => self.open_bots(host),
            Task::Bot(task) => self.bot_task(host, task),
            Task::Owner(vault, task) => self.owner_acts(host, vault, task),
            Task::BuybackSlice { harvest } => self.scheduled_slice(host, harvest),
            Task::Harvest { harvest } => self.harvest(host, harvest),
            Task::Answer(flight) => self.answer_falls_due(host, *flight),
            Task::Mine(mined) => self.mine(host, mined.0, mined.1),
            Task::Halt(token) => self.halt(token),
            Task::CheckBooks => {
                self.schedule(self.now() + Span::HOUR, Task::CheckBooks);
                self.with_chain(|chain| self.books.check_totals(&self.world, chain))
            }
        }
    }

    fn finish(&mut self, host: &mut impl Host) -> Result<(), Broken> {
        self.world.advance(self.now().max(self.scenario.end()));
        // Vaults are valued by what the pools would pay, and a pool cannot pay the same ETH to bots too.
        self.scenario.market.ids().try_for_each(|token| self.bots_leave(host, token))?;
        self.with_chain(|chain| self.books.check_totals(&self.world, chain))?;
        self.with_chain(|chain| Books::check_each_vault(&self.world, chain))?;
        self.emit(host, EventKind::End);
        self.finished = true;
        Ok(())
    }

    fn schedule_market(&mut self) {
        let scenario = Arc::clone(&self.scenario);
        for token in scenario.market.ids() {
            match scenario.market.token(token).launch_at {
                None => self.schedule(Time::START, Task::Opening(token)),
                Some(time) => self.schedule(time, Task::Launch(token)),
            }
        }
        for (harvest, &time) in scenario.harvest.at.iter().enumerate() {
            self.schedule(time, Task::Harvest { harvest });
        }
        self.schedule(Time::START, Task::OpenBots);
        self.schedule(Time::START, Task::CheckBooks);
    }

    /// Queues a task, unless the run ends first.
    pub(crate) fn schedule(&mut self, time: Time, task: Task) {
        if time < self.scenario.end() {
            self.queue.push(time, task);
        }
    }

    #[inline]
    pub(crate) fn emit(&mut self, host: &mut impl Host, kind: EventKind) {
        self.record(host, &Event { time: self.now(), kind });
    }

    /// Its event must be emitted before the next operation. Beside a user's hook, only that makes it count.
    #[inline]
    pub(crate) fn execute(&mut self, op: &Op) -> Result<Receipt, ChainError> {
        let now = self.now();
        if let Some(chain) = &mut self.chain {
            chain.advance(now);
            return chain.execute(op);
        }
        let mut chain = self.world.hooked_chain().expect("one of the two has the chain");
        chain.advance(now);
        chain.rehearse(op)
    }

    fn with_chain<T>(&self, read: impl FnOnce(&Chain) -> T) -> T {
        read(
            self.chain
                .as_ref()
                .or(self.world.hooked_chain().as_deref())
                .expect("one of the two has the chain"),
        )
    }

    /// For an event that is known in full before the chain has carried it out.
    pub(crate) fn transact(&mut self, host: &mut impl Host, kind: EventKind) -> Result<(), Broken> {
        let event = Event { time: self.now(), kind };
        if let Some(op) = Op::of(&event) {
            self.execute(&op)?;
        }
        self.record(host, &event);
        Ok(())
    }

    #[inline]
    fn record(&mut self, host: &mut impl Host, event: &Event) {
        host.event(event, &self.world);
        self.books.record(event, &self.world);
        self.world.apply(event);
    }
}
