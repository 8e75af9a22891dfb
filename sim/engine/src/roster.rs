//! The timetable of polls: every vault once a round, at its own offset.

use prelaunch_core::{Purpose, Span, Stream, Time, VaultId};
use prelaunch_scenario::{PollOffset, Scenario};

use crate::Ticket;

#[derive(Clone, Debug)]
pub(crate) struct Roster {
    /// By offset.
    slots: Vec<(Span, VaultId)>,
    cursor: usize,
    round: u32,
    round_start: Time,
    every: Span,
    end: Time,
}

/// How far into each round the vault at this index of a cohort is polled.
pub fn poll_offset(scenario: &Scenario, cohort: usize, index: u32) -> Span {
    let cohort = &scenario.cohorts[cohort];
    Span(match cohort.poll_offset {
        PollOffset::Aligned => 0,
        PollOffset::Spread => Stream::new(scenario.seed, Purpose::PollOffset, &cohort.name, index)
            .at(0)
            .below(scenario.poll_every.0),
    })
}

impl Roster {
    pub fn new(scenario: &Scenario) -> Self {
        let slot =
            |(vault, cohort, index): (VaultId, usize, u32)| (poll_offset(scenario, cohort, index), vault);
        let mut slots: Vec<_> = scenario.vaults().map(slot).collect();
        slots.sort_unstable();
        Self {
            slots,
            cursor: 0,
            round: 0,
            round_start: Time::START,
            every: scenario.poll_every,
            end: scenario.end(),
        }
    }

    /// [`Time::NEVER`] once polls have stopped.
    #[inline]
    pub fn next_time(&self) -> Time {
        let time = self.round_start + self.slots[self.cursor].0;
        if time < self.end { time } else { Time::NEVER }
    }

    pub fn order(&self) -> impl Iterator<Item = VaultId> {
        self.slots.iter().map(|&(_, vault)| vault)
    }

    /// Whose turn comes so many slots later in this round.
    #[inline]
    pub fn ahead(&self, slots: usize) -> Option<VaultId> {
        self.slots.get(self.cursor + slots).map(|&(_, vault)| vault)
    }

    #[inline]
    pub fn pop(&mut self) -> Ticket {
        let ticket = Ticket { vault: self.slots[self.cursor].1, number: self.round };
        self.cursor += 1;
        if self.cursor == self.slots.len() {
            (self.cursor, self.round, self.round_start) = (0, self.round + 1, self.round_start + self.every);
        }
        ticket
    }
}
