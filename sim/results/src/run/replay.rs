//! Rebuilds what each vault saw from a run's events, without the engine.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use prelaunch_core::{Decision, Event, EventKind, Span, Time, VaultId};
use prelaunch_market::World;
use prelaunch_project::Error;
use prelaunch_scenario::Scenario;
use prelaunch_store::StoreError;

/// Gives the decisions in the order of their polls. A decision is stored when it ends, so this reads a little ahead.
pub struct Replay {
    events: std::iter::Fuse<Box<dyn Iterator<Item = Result<Event, Error>>>>,
    world: World,
    /// No decision takes longer from its poll to its end.
    longest_flight: Span,
    /// Read, and not yet applied.
    ahead: VecDeque<Event>,
    read_to: Time,
    /// With the time at which each ended.
    by_poll: BTreeMap<(Time, VaultId), (Decision, Time)>,
}

impl Replay {
    pub fn new(
        scenario: Arc<Scenario>,
        events: impl Iterator<Item = Result<Event, StoreError>> + 'static,
    ) -> Self {
        Self::of(scenario, Box::new(events.map(|event| Ok(event?))))
    }

    /// Of events that need not come from a file.
    pub fn of(scenario: Arc<Scenario>, events: Box<dyn Iterator<Item = Result<Event, Error>>>) -> Self {
        Self {
            events: events.fuse(),
            longest_flight: scenario.timing.longest_flight(),
            world: World::new(scenario),
            ahead: VecDeque::new(),
            read_to: Time::START,
            by_poll: BTreeMap::new(),
        }
    }

    /// The next decision and the time at which it ended. [`Replay::world`] is then as it was at that poll.
    pub fn next_decision(&mut self) -> Result<Option<(Decision, Time)>, Error> {
        self.next_decision_by(|world, event| {
            world.apply(event);
            Ok(())
        })
    }

    /// As [`Replay::next_decision`], for a caller with folds of its own. `apply` must apply each event to the world.
    pub fn next_decision_by(
        &mut self,
        mut apply: impl FnMut(&mut World, &Event) -> Result<(), Error>,
    ) -> Result<Option<(Decision, Time)>, Error> {
        while self.by_poll.keys().next().is_none_or(|&(poll, _)| self.read_to <= poll + self.longest_flight) {
            let Some(event) = self.events.next().transpose()? else { break };
            if let EventKind::Decision(decision) = &event.kind {
                self.by_poll.insert((decision.polled_at, decision.vault), (decision.clone(), event.time));
            }
            self.read_to = event.time;
            self.ahead.push_back(event);
        }
        let next = self.by_poll.pop_first();
        let poll = next.as_ref().map_or(Time::NEVER, |((poll, _), _)| *poll);
        while let Some(event) = self.ahead.pop_front_if(|event| precedes_poll(event, poll)) {
            apply(&mut self.world, &event)?;
        }
        Ok(next.map(|(_, next)| {
            self.world.advance(poll);
            next
        }))
    }

    /// After the last decision, the world at the end of the run.
    pub fn world(&self) -> &World {
        &self.world
    }
}

fn precedes_poll(event: &Event, poll: Time) -> bool {
    event.time <= poll && !matches!(&event.kind, EventKind::Decision(decision) if decision.polled_at == poll)
}
