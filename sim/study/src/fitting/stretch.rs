//! One run of the fitted market, in which a model takes over a few vaults at each scene.
//!
//! Each prompt gets a copy of the market there, so all start from the same state and none disturbs the run. A vault
//! asks one question at a time, so many stretches are under way at once to keep the server busy.

use std::collections::{BTreeMap, VecDeque};

use prelaunch_agents::rules::Recent;
use prelaunch_core::{Action, Event, Level, Purpose, Stream, Time, VaultId};
use prelaunch_drive::{Core, NoHost, policies, start_engine};
use prelaunch_engine::{Engine, Host, Policy, Poll, Stop, Ticket};
use prelaunch_fit::Notebook;
use prelaunch_market::{Snapshot, World};
use prelaunch_project::{Chain, Error, ReplySource, Scratchpads, Setup};
use prelaunch_scenario::{Cohort, MemoryFilter};

use super::arm::Arm;
use super::sampler::{Sampled, Sampler};
use super::scenes::{Scene, poll_rounds};

/// A scene with its place in the round, and the replies that each arm is to get there.
pub(crate) struct Booking {
    pub rank: usize,
    pub scene: Scene,
    pub calls: Vec<u32>,
}

pub(crate) struct Stage<'a> {
    /// With a stand-in in every model's place.
    pub setup: &'a Setup,
    pub arms: &'a [Arm<'a>],
    /// By arm.
    pub notebooks: &'a [Notebook],
    pub sampler: &'a Sampler<'a>,
    /// See [`spread_sliders`].
    pub spreads_sliders: bool,
    /// It starts new stretches while fewer calls than this are in flight.
    pub window: usize,
}

/// A reply, with the rank of its scene.
pub(crate) type Answered = (usize, Sampled);

struct Stretch {
    /// Dropped once the last question is asked.
    engine: Option<Engine>,
    rank: usize,
    arm: usize,
    calls_left: u32,
    from: Time,
    until: Time,
    /// What each vault's stand-in remembered when the model took over.
    recent: BTreeMap<VaultId, Recent>,
    /// They start empty, since a stand-in keeps none.
    scratchpads: Scratchpads,
}

struct Question {
    stretch: usize,
    ticket: Ticket,
    snapshot: Snapshot,
    source: ReplySource,
}

#[derive(Default)]
struct Progress {
    stretches: Vec<Stretch>,
    /// In the order in which they were sent.
    in_flight: VecDeque<Question>,
    answered: Vec<Answered>,
}

impl Stage<'_> {
    pub fn play(&self, bookings: &[Booking], core: &Core<'_>) -> Result<Vec<Answered>, Error> {
        let scenario = &self.setup.scenario;
        let mut waiting = Vec::from_iter(bookings);
        waiting.sort_by_key(|booking| (booking.scene.start, booking.rank));
        let mut waiting = VecDeque::from(waiting);
        let mut engine = start_engine(self.setup, policies(self.setup), Chain::Native)?;
        let (mut progress, mut taken) = (Progress::default(), BTreeMap::new());
        for round in 0..poll_rounds(scenario) {
            if waiting.iter().all(|booking| booking.calls.iter().all(|&calls| calls == 0)) {
                break;
            }
            engine.advance_to_polls(&mut NoHost, Time(round * scenario.poll_every.0)).map_err(Error::bug)?;
            // Scenes that the budget does not reach are cast too, so that it changes no other's vaults.
            for _ in 0..waiting.len() {
                let booking = waiting.pop_front().expect("it was counted");
                match (booking.scene.start <= round)
                    .then(|| booking.scene.cast(&engine, round, &mut taken))
                    .flatten()
                {
                    Some(vaults) => self.start(booking, &vaults, &engine, &mut progress, core)?,
                    None => waiting.push_back(booking),
                }
            }
        }
        while !progress.in_flight.is_empty() {
            self.answer_oldest(&mut progress, core)?;
        }
        Ok(progress.answered)
    }

    fn start(
        &self,
        booking: &Booking,
        vaults: &[VaultId],
        engine: &Engine,
        progress: &mut Progress,
        core: &Core<'_>,
    ) -> Result<(), Error> {
        for (arm, &calls) in
            booking.calls.iter().enumerate().filter(|&(_, &calls)| calls > 0 && !vaults.is_empty())
        {
            while progress.in_flight.len() >= self.window {
                self.answer_oldest(progress, core)?;
            }
            let (mut own, from) = (engine.clone(), engine.now());
            vaults.iter().for_each(|&vault| own.take_over(vault, Some(Policy::External)));
            progress.stretches.push(Stretch {
                engine: Some(own),
                rank: booking.rank,
                arm,
                calls_left: calls.min(booking.scene.polls * vaults.len() as u32),
                from,
                until: Time(from.0 + booking.scene.polls * self.setup.scenario.poll_every.0),
                recent: vaults
                    .iter()
                    .filter_map(|&vault| Some((vault, engine.recent(vault)?.clone())))
                    .collect(),
                scratchpads: Scratchpads::default(),
            });
            self.go_on(progress.stretches.len() - 1, progress)?;
        }
        Ok(())
    }

    /// Runs a stretch until it needs an answer, and sends the questions that it meets.
    fn go_on(&self, at: usize, progress: &mut Progress) -> Result<(), Error> {
        let (stretch, seed) = (&mut progress.stretches[at], self.setup.scenario.seed);
        let Some(engine) = &mut stretch.engine else { return Ok(()) };
        let mut polled = Polled { most: stretch.calls_left as usize, polls: Vec::new() };
        let stop = engine.advance(&mut polled, stretch.until).map_err(Error::bug)?;
        stretch.calls_left -= polled.polls.len() as u32;
        if stretch.calls_left == 0 || !matches!(stop, Stop::Waiting(_)) {
            stretch.engine = None;
        }
        for (ticket, mut snapshot) in polled.polls {
            let (arm, cohort) =
                (&self.arms[stretch.arm], &self.setup.scenario.cohorts[usize::from(snapshot.account.cohort)]);
            if self.spreads_sliders {
                spread_sliders(&mut snapshot, cohort, seed);
            }
            if arm.shows_notes() {
                self.fill_notes(&mut snapshot, stretch, ticket.vault, cohort);
            }
            let snapshot = arm.adapt(&snapshot, seed);
            let source = self.sampler.submit(arm, &snapshot, &mut stretch.scratchpads, seed)?;
            progress.in_flight.push_back(Question { stretch: at, ticket, snapshot, source });
        }
        Ok(())
    }

    fn answer_oldest(&self, progress: &mut Progress, core: &Core<'_>) -> Result<(), Error> {
        let Some(Question { stretch: at, ticket, snapshot, source }) = progress.in_flight.pop_front() else {
            return Ok(());
        };
        let (stretch, seed) = (&mut progress.stretches[at], self.setup.scenario.seed);
        let Some(sampled) = self.sampler.read(self.arms, stretch.arm, seed, snapshot, source, core)? else {
            stretch.engine = None;
            return Ok(());
        };
        stretch.engine.iter_mut().for_each(|engine| engine.answer(ticket, sampled.reply.answer.clone()));
        progress.answered.push((stretch.rank, sampled));
        self.go_on(at, progress)
    }

    /// Gives each decision that the stand-in made a real note of this arm's, of the kind that the stand-in drew.
    fn fill_notes(&self, snapshot: &mut Snapshot, stretch: &Stretch, vault: VaultId, cohort: &Cohort) {
        let mut draws = Stream::new(self.setup.scenario.seed, Purpose::Probe, &snapshot.vault, 1).uniforms();
        let mut back = 0;
        for past in snapshot.memory.iter_mut().rev().filter(|past| past.polled_at < stretch.from) {
            let is_remembered = cohort.memory.filter == MemoryFilter::All || past.action != Action::Observe;
            let kind =
                stretch.recent.get(&vault).filter(|_| is_remembered).map_or(0, |recent| recent.kind(back));
            back += usize::from(is_remembered);
            let note = self.notebooks[stretch.arm].borrow(&past.action, kind, draws.at(past.polled_at.0));
            past.content = note.map(str::to_owned);
        }
    }
}

/// The polls of the vaults that a model has taken over.
struct Polled {
    most: usize,
    polls: Vec<(Ticket, Snapshot)>,
}

impl Host for Polled {
    fn event(&mut self, _: &Event, _: &World) {}

    #[inline]
    fn poll(&mut self, Poll { ticket, external, .. }: Poll, world: &World) {
        if external && self.polls.len() < self.most {
            self.polls.push((ticket, world.snapshot(ticket.vault, ticket.number)));
        }
    }
}

/// Gives the vault a level at random on each slider at which its cohort leaves some level out, so that every gradient shows.
fn spread_sliders(snapshot: &mut Snapshot, cohort: &Cohort, seed: u64) {
    let mut draws = Stream::new(seed, Purpose::Probe, &snapshot.vault, 0).at(0);
    for (level, weights) in snapshot.account.sliders.0.iter_mut().zip(cohort.sliders) {
        if weights.contains(&0.0) {
            *level = Level::ALL[draws.below(5) as usize];
        }
    }
}

/// Whether [`spread_sliders`] changes anything.
pub(crate) fn is_spread(cohort: &Cohort) -> bool {
    cohort.sliders.as_flattened().contains(&0.0)
}
