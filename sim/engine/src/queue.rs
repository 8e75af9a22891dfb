//! What is still to happen, in order. Polls are regular, so they come from the roster instead.

use std::collections::BTreeMap;

use prelaunch_core::{Order, Time, TokenId, VaultId};

use crate::bots::BotTask;
use crate::decisions::Flight;
use crate::owners::OwnerTask;

#[derive(Clone, Debug)]
pub(crate) enum Task {
    /// A token that trades from the start. It comes before owners, who may pick one.
    Opening(TokenId),
    OpenBots,
    Owner(VaultId, OwnerTask),
    /// Before a harvest of the same second, which would otherwise have to cut it short.
    BuybackSlice {
        harvest: usize,
    },
    /// Before a launch of the same second, so that the candidates are the ones announced.
    Harvest {
        harvest: usize,
    },
    Launch(TokenId),
    Answer(Box<Flight>),
    /// At the top of a block.
    Bot(BotTask),
    Mine(Box<(Flight, Order)>),
    /// Of a pool that was pulled without one.
    Halt(TokenId),
    CheckBooks,
}

impl Task {
    fn phase(&self) -> u8 {
        match self {
            Self::Opening(_) | Self::OpenBots => 0,
            Self::Owner(..) => 1,
            Self::BuybackSlice { .. } => 2,
            Self::Harvest { .. } => 3,
            Self::Launch(_) => 4,
            Self::Answer(_) => 5,
            Self::Bot(_) => 6,
            Self::Mine(_) => 7,
            Self::Halt(_) => 8,
            Self::CheckBooks => 9,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    time: Time,
    phase: u8,
    /// An order's place in its block, drawn from the seed.
    place: u64,
    sequence: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Queue {
    tasks: BTreeMap<Key, Task>,
    pushed: u64,
    /// Of the first task. Every poll asks for it.
    next_time: Time,
}

impl Default for Queue {
    fn default() -> Self {
        Self { tasks: BTreeMap::new(), pushed: 0, next_time: Time::NEVER }
    }
}

impl Queue {
    pub fn push(&mut self, time: Time, task: Task) {
        let place = if let Task::Mine(mined) = &task { mined.0.place_in_block } else { 0 };
        self.tasks.insert(Key { time, phase: task.phase(), place, sequence: self.pushed }, task);
        self.pushed += 1;
        self.next_time = self.next_time.min(time);
    }

    /// [`Time::NEVER`] when the queue is empty.
    #[inline]
    pub fn next_time(&self) -> Time {
        self.next_time
    }

    pub fn peek(&self) -> Option<&Task> {
        self.tasks.values().next()
    }

    pub fn pop(&mut self) -> Option<Task> {
        let (_, task) = self.tasks.pop_first()?;
        self.next_time = self.tasks.keys().next().map_or(Time::NEVER, |key| key.time);
        Some(task)
    }
}
