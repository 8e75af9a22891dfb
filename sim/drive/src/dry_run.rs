//! Native runs that call no model and store nothing.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_core::{Answer, Event, Time};
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_llm::{Client, LlmError};
use prelaunch_market::World;
use prelaunch_project::{AgentFiles, Chain, Error, LlmPolicy, Scratchpads, Setup};
use prelaunch_scenario::{AgentKind, Cohort};

use crate::simulation::Simulation;

/// Who answers for the vaults that a model drives.
#[derive(Clone, Copy)]
pub enum AnswerSource<'a> {
    /// The built-in surrogate, for all of them.
    StandIns,
    /// Recorded replies, until one is lacking. A fitted agent that has no weights yet still needs a stand-in.
    Recorded(&'a Client),
}

pub struct DryRun {
    pub simulation: Simulation,
    /// By cohort and wording.
    pub replayed: BTreeMap<(usize, usize), Replayed>,
    pub scratchpads: Scratchpads,
}

/// The decisions that were found in the recording, and the calls that they took.
#[derive(Clone, Copy, Default)]
pub struct Replayed {
    pub decisions: u64,
    pub calls: u64,
}

/// `watch` sees each poll until it asks to stop.
pub fn dry_run(
    setup: &Setup,
    source: AnswerSource<'_>,
    watch: impl FnMut(Poll, &World) -> ControlFlow<()>,
) -> Result<DryRun, Error> {
    let mut simulation = Simulation::new(&source.apply(setup), Chain::Native)?;
    let mut host = DryRunHost {
        source,
        policies: LlmPolicy::by_cohort(setup),
        watch,
        answers: BTreeMap::new(),
        replayed: BTreeMap::new(),
        scratchpads: Scratchpads::default(),
        ended: None,
    };
    let mut until = Time::START;
    while host.ended.is_none() {
        // No judge is asked.
        simulation.scoring.iter_mut().for_each(|scoring| scoring.unjudged.clear());
        match simulation.advance(&mut host, until)? {
            Stop::Reached => until = until + setup.scenario.poll_every,
            Stop::Waiting(ticket) => match host.answers.remove(&ticket) {
                Some(answer) => simulation.engine.answer(ticket, answer),
                None => break,
            },
            Stop::Finished => break,
        }
    }
    host.ended.transpose()?;
    Ok(DryRun { simulation, replayed: host.replayed, scratchpads: host.scratchpads })
}

impl AnswerSource<'_> {
    pub fn stands_in(self, cohort: &Cohort, files: &AgentFiles) -> bool {
        match self {
            Self::StandIns => cohort.agent.model_agent().is_some(),
            Self::Recorded(_) => awaits_fit(cohort, files),
        }
    }

    fn apply(self, setup: &Setup) -> Setup {
        let mut with_stand_ins = setup.clone();
        if setup.calls_policy() {
            with_stand_ins = with_stand_ins.without_policies();
        }
        for (cohort, files) in setup.scenario.cohorts.iter().zip(&mut with_stand_ins.agent_files) {
            if self.stands_in(cohort, files) {
                files.profiles = vec![Arc::new(Profile::built_in())];
            }
        }
        with_stand_ins
    }
}

pub fn awaits_fit(cohort: &Cohort, files: &AgentFiles) -> bool {
    cohort.agent.kind() == AgentKind::Fitted && files.profiles.len() < files.prompts.len()
}

struct DryRunHost<'a, W> {
    source: AnswerSource<'a>,
    /// By cohort, then wording.
    policies: Vec<Vec<LlmPolicy<'a>>>,
    watch: W,
    answers: BTreeMap<Ticket, Answer>,
    replayed: BTreeMap<(usize, usize), Replayed>,
    scratchpads: Scratchpads,
    ended: Option<Result<(), Error>>,
}

impl<W> DryRunHost<'_, W> {
    fn look_up(&mut self, poll: Poll, world: &World, client: &Client) -> Result<(), Error> {
        let snapshot = world.snapshot(poll.ticket.vault, poll.ticket.number);
        let cohort = usize::from(snapshot.account.cohort);
        let policy = &self.policies[cohort][poll.wording];
        let source = policy.submit(
            client,
            &snapshot,
            &mut self.scratchpads,
            policy.scenario.seed,
            policy.scenario.decision_stream,
        )?;
        let transcript = match policy.transcript(&snapshot, source) {
            Err(LlmError::NotRecorded { .. } | LlmError::RecordedOutage { .. }) => return Ok(()),
            found => found?,
        };
        let replayed = self.replayed.entry((cohort, poll.wording)).or_default();
        replayed.decisions += 1;
        replayed.calls += transcript.exchanges().count() as u64;
        self.answers.insert(poll.ticket, transcript.answer);
        Ok(())
    }
}

impl<W: FnMut(Poll, &World) -> ControlFlow<()>> Host for DryRunHost<'_, W> {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, poll: Poll, world: &World) {
        if self.ended.is_some() {
            return;
        }
        if (self.watch)(poll, world).is_break() {
            self.ended = Some(Ok(()));
        } else if let (true, AnswerSource::Recorded(client)) = (poll.external, self.source) {
            self.ended = self.look_up(poll, world, client).err().map(Err);
        }
    }
}
