//! Returns over a horizon.

use std::sync::Arc;

use prelaunch_core::{Decision, Span};
use prelaunch_market::World;
use prelaunch_project::Error;

use super::row::Row;
use super::walk::Pass;
use crate::fork::horizon_end;
use crate::rerun::{Events, events};
use crate::reward::profit;

/// A second fold that runs a horizon ahead of the polls, so that no row has to wait in memory for its return.
pub(super) struct Lookahead {
    events: std::iter::Peekable<Events>,
    world: World,
    horizon: Span,
}

/// A vault's profit over the horizon.
#[derive(Clone, Copy)]
pub(super) struct HorizonReturn {
    wei: i128,
    elapsed: Span,
}

impl Lookahead {
    pub fn new(pass: &Pass<'_>) -> Result<Self, Error> {
        Ok(Self {
            events: events(&pass.run, &pass.setup)?.peekable(),
            world: World::new(Arc::clone(&pass.run.scenario)),
            horizon: pass.options.horizon,
        })
    }

    /// Ask in the order of the polls. `at_poll` is the world then.
    pub fn after(&mut self, decision: &Decision, at_poll: &World) -> Result<HorizonReturn, Error> {
        let (until, elapsed) = horizon_end(self.world.scenario(), decision.polled_at, self.horizon);
        while let Some(event) =
            self.events.next_if(|event| event.as_ref().map_or(true, |event| event.time < until))
        {
            self.world.apply(&event?);
        }
        Ok(HorizonReturn {
            wei: profit(&self.world, decision.vault) - profit(at_poll, decision.vault),
            elapsed,
        })
    }
}

impl HorizonReturn {
    pub fn describe(self, row: &mut Row<'_>) {
        row.amount(["horizon_return", "horizon_return_wei"], self.wei).put("horizon_elapsed", self.elapsed.0);
    }
}
