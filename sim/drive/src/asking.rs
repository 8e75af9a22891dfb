//! A run's calls to models, from the poll until the answer falls due.

use std::collections::BTreeMap;

use prelaunch_engine::{Poll, Ticket};
use prelaunch_llm::{Client, Exchange, Pending};
use prelaunch_market::{Snapshot, World};
use prelaunch_project::{Asker, Error, Setup};
use prelaunch_scenario::Scenario;

use crate::cores::Core;
use crate::simulation::Simulation;

/// The calls of one run.
pub(crate) struct Asking<'a> {
    client: &'a Client,
    /// By cohort, then wording.
    askers: Vec<Vec<Asker<'a>>>,
    pending: BTreeMap<Ticket, Question>,
}

struct Question {
    snapshot: Snapshot,
    wording: usize,
    reply: Pending,
}

impl<'a> Asking<'a> {
    pub fn new(setup: &'a Setup, client: &'a Client) -> Self {
        let askers = (0..setup.agent_files.len()).map(|cohort| Asker::all(setup, cohort)).collect();
        Self { client, askers, pending: BTreeMap::new() }
    }

    /// Sends the request at once. The run goes on while it is in flight.
    pub fn ask(&mut self, poll: Poll, world: &World) -> Result<(), Error> {
        let Ticket { vault, number } = poll.ticket;
        let snapshot = world.snapshot(vault, number);
        let asker = &self.askers[usize::from(snapshot.account.cohort)][poll.wording];
        let Scenario { seed, decision_stream, .. } = **world.scenario();
        let reply = self.client.submit(&asker.endpoint, asker.call(&snapshot, seed, decision_stream)?);
        self.pending.insert(poll.ticket, Question { snapshot, wording: poll.wording, reply });
        Ok(())
    }

    /// Waits for the reply, and gives the simulation its answer.
    pub fn answer(
        &mut self,
        ticket: Ticket,
        simulation: &mut Simulation,
        core: &Core<'_>,
    ) -> Result<Exchange, Error> {
        let Question { snapshot, wording, reply } =
            self.pending.remove(&ticket).expect("the engine waits only for what it asked");
        let exchange = core.lend(|| reply.wait())?;
        let asker = &self.askers[usize::from(snapshot.account.cohort)][wording];
        let answer = asker.read(&exchange.response, &snapshot);
        let labels = asker.labels(&answer, &snapshot)?;
        simulation.meter.label(ticket.vault, snapshot.board.time, &answer.action, &labels);
        simulation.engine.answer(ticket, answer);
        Ok(exchange)
    }
}
