//! A run's decisions that wait for a model, from the poll until the answer falls due.

use std::collections::BTreeMap;

use prelaunch_agents::is_readable;
use prelaunch_engine::{Poll, Ticket};
use prelaunch_llm::Client;
use prelaunch_market::{Snapshot, World};
use prelaunch_project::{Error, LlmPolicy, ReplySource, Scratchpads, Setup, Transcript};
use prelaunch_scenario::Scenario;

use crate::cores::Core;
use crate::simulation::Simulation;

pub(crate) struct InFlight<'a> {
    client: &'a Client,
    /// By cohort, then wording.
    policies: Vec<Vec<LlmPolicy<'a>>>,
    pending: BTreeMap<Ticket, PendingDecision>,
    scratchpads: Scratchpads,
}

struct PendingDecision {
    snapshot: Snapshot,
    wording: usize,
    source: ReplySource,
}

impl<'a> InFlight<'a> {
    pub fn new(setup: &'a Setup, client: &'a Client) -> Self {
        Self {
            client,
            policies: LlmPolicy::by_cohort(setup),
            pending: BTreeMap::new(),
            scratchpads: Scratchpads::default(),
        }
    }

    /// Sends the request at once. The run goes on while it is in flight.
    pub fn submit(&mut self, poll: Poll, world: &World) -> Result<(), Error> {
        let Ticket { vault, number } = poll.ticket;
        let snapshot = world.snapshot(vault, number);
        let policy = &self.policies[usize::from(snapshot.account.cohort)][poll.wording];
        let Scenario { seed, decision_stream, .. } = **world.scenario();
        let source = policy.submit(self.client, &snapshot, &mut self.scratchpads, seed, decision_stream)?;
        self.pending.insert(poll.ticket, PendingDecision { snapshot, wording: poll.wording, source });
        Ok(())
    }

    /// Waits for the reply, and gives the simulation its answer. Returns what the model saw and said.
    pub fn answer(
        &mut self,
        ticket: Ticket,
        simulation: &mut Simulation,
        core: &Core<'_>,
    ) -> Result<(Snapshot, Transcript), Error> {
        let PendingDecision { snapshot, wording, source } =
            self.pending.remove(&ticket).expect("the engine waits only for what it asked");
        let policy = &self.policies[usize::from(snapshot.account.cohort)][wording];
        let transcript = core.lend(|| policy.transcript(&snapshot, source))?;
        let answer = transcript.answer.clone();
        let labels = policy.labels(&answer, &snapshot)?;
        simulation.meter.label(
            ticket.vault,
            snapshot.board.time,
            &answer.action,
            &labels,
            !policy.is_program(),
        );
        is_readable(&answer).into_iter().for_each(|is| simulation.meter.note(ticket.vault, is));
        simulation.engine.answer(ticket, answer);
        Ok((snapshot, transcript))
    }
}
