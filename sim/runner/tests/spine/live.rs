//! Drives a simulation by hand, and keeps all that it shows.

use std::collections::BTreeMap;

use prelaunch_core::{Answer, Draws, Event, Time};
use prelaunch_drive::Simulation;
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_market::{Snapshot, World};
use prelaunch_project::Setup;
use prelaunch_runner::Chain;

pub type Answers = BTreeMap<Ticket, Answer>;

#[derive(Clone)]
pub struct Live {
    pub simulation: Simulation,
    pub log: Log,
}

#[derive(Clone, Default)]
pub struct Log {
    pub events: Vec<Event>,
    pub seen: BTreeMap<Ticket, Snapshot>,
    pub unanswered: Vec<Ticket>,
}

impl Live {
    pub fn new(setup: &Setup, chain: Chain) -> Self {
        Self { simulation: Simulation::new(setup, chain).expect("the chain starts"), log: Log::default() }
    }

    /// Whenever the engine waits, it gets one of the answers that are out, picked by `draws`.
    pub fn advance(&mut self, until: Time, answers: &Answers, draws: &mut Draws) {
        while let Stop::Waiting(_) =
            self.simulation.advance(&mut self.log, until).expect("no invariant breaks")
        {
            let out = &mut self.log.unanswered;
            let ticket = out.swap_remove(draws.below(out.len() as u32) as usize);
            self.simulation.engine.answer(ticket, answers[&ticket].clone());
        }
    }

    pub fn digest(&self) -> String {
        self.simulation.digest.value()
    }
}

impl Host for Log {
    fn event(&mut self, event: &Event, _: &World) {
        self.events.push(event.clone());
    }

    fn poll(&mut self, Poll { ticket, external, .. }: Poll, world: &World) {
        assert!(self.seen.insert(ticket, world.snapshot(ticket.vault, ticket.number)).is_none());
        self.unanswered.extend(external.then_some(ticket));
    }
}
