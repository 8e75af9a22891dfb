//! A run's whole state: the engine, and the folds over its events.

use prelaunch_analysis::Meter;
use prelaunch_core::{Answer, Digest, Event, EventKind, Time};
use prelaunch_engine::{Engine, Host, Poll, Stop, Ticket};
use prelaunch_market::World;
use prelaunch_project::{Chain, Error, Setup};

use crate::batches::Batches;
use crate::engine::{policies, start_engine};
use crate::scoring::Scoring;

/// Plain `Clone + Send` data, with sinks and clients outside it. A clone finishes with the same digest.
#[derive(Clone)]
pub struct Simulation {
    pub engine: Engine,
    pub digest: Digest,
    pub meter: Meter,
    /// If the scenario has metrics of its own.
    pub scoring: Option<Scoring>,
    batches: Batches,
}

impl Simulation {
    pub fn new(setup: &Setup, chain: Chain) -> Result<Self, Error> {
        let engine = start_engine(setup, policies(setup), chain)?;
        Ok(Self {
            engine,
            digest: Digest::default(),
            meter: Meter::new(&setup.scenario),
            scoring: Scoring::new(&setup.custom),
            batches: Batches::new(setup),
        })
    }

    /// As [`Engine::advance`].
    pub fn advance(&mut self, host: &mut impl Host, until: Time) -> Result<Stop, Error> {
        let Self { engine, digest, meter, scoring, batches } = self;
        let stop =
            engine.advance(&mut Folds { digest, meter, scoring: scoring.as_mut(), batches, host }, until);
        batches.check().and(stop.map_err(Error::bug))
    }
}

/// For a run that stores nothing and asks nobody.
pub struct NoHost;

impl Host for NoHost {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, _: Poll, _: &World) {}
}

struct Folds<'a, H> {
    digest: &'a mut Digest,
    meter: &'a mut Meter,
    scoring: Option<&'a mut Scoring>,
    batches: &'a mut Batches,
    host: &'a mut H,
}

impl<H: Host> Host for Folds<'_, H> {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        self.digest.record(event);
        self.meter.record(event, world);
        if let (Some(scoring), EventKind::Decision(decision)) = (&mut self.scoring, &event.kind) {
            scoring.decision(decision, world, self.meter);
        }
        self.host.event(event, world);
    }

    #[inline]
    fn poll(&mut self, poll: Poll, world: &World) {
        if let Some(scoring) = &mut self.scoring {
            scoring.poll(poll, world);
        }
        self.host.poll(poll, world);
    }

    #[inline]
    fn ready_answer(&mut self, ticket: Ticket, world: &World) -> Option<Answer> {
        self.batches.answer(ticket, world).or_else(|| self.host.ready_answer(ticket, world))
    }
}
