//! A run's whole state: the engine, and the folds over its events.

use prelaunch_analysis::Meter;
use prelaunch_core::{Answer, Digest, Event, Time};
use prelaunch_engine::{Engine, Host, Poll, Stop, Ticket};
use prelaunch_market::World;
use prelaunch_project::{Chain, Error, Setup};

use crate::engine::{policies, start_engine};

/// Plain `Clone + Send` data, with sinks and clients outside it. A clone finishes with the same digest.
#[derive(Clone)]
pub struct Simulation {
    pub engine: Engine,
    pub digest: Digest,
    pub meter: Meter,
}

impl Simulation {
    pub fn new(setup: &Setup, chain: Chain) -> Result<Self, Error> {
        let engine = start_engine(setup, policies(setup), chain)?;
        Ok(Self { engine, digest: Digest::default(), meter: Meter::new(&setup.scenario) })
    }

    /// As [`Engine::advance`].
    pub fn advance(&mut self, host: &mut impl Host, until: Time) -> Result<Stop, Error> {
        let mut folds = Folds { digest: &mut self.digest, meter: &mut self.meter, host };
        self.engine.advance(&mut folds, until).map_err(Error::bug)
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
    host: &'a mut H,
}

impl<H: Host> Host for Folds<'_, H> {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        self.digest.record(event);
        self.meter.record(event, world);
        self.host.event(event, world);
    }

    #[inline]
    fn poll(&mut self, poll: Poll, world: &World) {
        self.host.poll(poll, world);
    }

    #[inline]
    fn ready_answer(&mut self, ticket: Ticket) -> Option<Answer> {
        self.host.ready_answer(ticket)
    }
}
