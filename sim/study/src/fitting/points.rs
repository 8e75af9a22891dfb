//! Freezes decision points from real runs.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_core::{Event, Level, Purpose, Stream, Time, Uniforms};
use prelaunch_drive::{policies, start_engine};
use prelaunch_engine::{Host, Poll};
use prelaunch_fit::State;
use prelaunch_market::{Snapshot, World};
use prelaunch_project::{Chain, Error, Setup};
use prelaunch_scenario::Cohort;

/// One point in so many is taken just after a launch or just before a harvest, where the run has those.
const EVENT_EVERY: usize = 5;

/// Up to `count` polls at which the vault had something to trade with, evenly from the cohorts that `includes` picks.
///
/// They come in random order, so the first few are as fair a sample as all. `setup` must have no external cohort.
pub(crate) fn freeze(
    setup: &Setup,
    includes: fn(&Cohort) -> bool,
    count: usize,
) -> Result<Vec<Snapshot>, Error> {
    let scenario = &setup.scenario;
    let each = count.div_ceil(scenario.cohorts.iter().filter(|cohort| includes(cohort)).count().max(1));
    let strata =
        |cohort| includes(cohort).then(|| [Reservoir::new(each), Reservoir::new(each / EVENT_EVERY)]);
    let draws = Stream::new(scenario.seed, Purpose::Probe, "", 0).uniforms();
    let mut sampler =
        PointSampler { draws, polls: 0, cohorts: scenario.cohorts.iter().map(strata).collect() };
    start_engine(setup, policies(setup), Chain::Native)?
        .advance(&mut sampler, Time::NEVER)
        .map_err(Error::bug)?;
    Ok(in_turn(sampler.cohorts.into_iter().flatten().map(|[any, events]| mix(any, events))))
}

/// Gives a level at random to each slider at which the cohort leaves some level out, so that every gradient shows.
pub(crate) fn spread_sliders(snapshot: &mut Snapshot, cohort: &Cohort, seed: u64) {
    let mut draws = Stream::new(seed, Purpose::Probe, &snapshot.vault, 0).at(snapshot.number);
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

/// The first of each list, then the second of each, and so on.
pub(crate) fn in_turn<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let mut ranked: Vec<(usize, T)> =
        lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

struct PointSampler {
    draws: Uniforms,
    polls: u32,
    /// For each included cohort: of all polls, and of those near an event.
    cohorts: Vec<Option<[Reservoir; 2]>>,
}

impl Host for PointSampler {
    fn event(&mut self, _: &Event, _: &World) {}

    fn poll(&mut self, Poll { ticket, .. }: Poll, world: &World) {
        let Some([any, events]) = &mut self.cohorts[usize::from(world.account(ticket.vault).cohort)] else {
            return;
        };
        self.polls = self.polls.wrapping_add(1);
        let key = (self.draws.at(self.polls).to_bits(), self.polls);
        let near_event = matches!(State::of(world.board()), State::Launch | State::Harvest);
        for reservoir in [Some(any), near_event.then_some(events)]
            .into_iter()
            .flatten()
            .filter(|reservoir| reservoir.wants(key))
        {
            let seen = world.observe(ticket.vault, ticket.number);
            if !seen.buyable.is_empty() || !seen.sellable.is_empty() {
                reservoir.keep(key, world.snapshot(ticket.vault, ticket.number));
            }
        }
    }
}

/// A random number, then the poll's own, which breaks ties.
type Key = (u64, u32);

/// Keeps the snapshots with the lowest keys.
struct Reservoir {
    size: usize,
    kept: BTreeMap<Key, Snapshot>,
    /// The highest key kept, once it is full.
    bar: Key,
}

impl Reservoir {
    fn new(size: usize) -> Self {
        Self { size, kept: BTreeMap::new(), bar: (if size == 0 { 0 } else { u64::MAX }, 0) }
    }

    fn wants(&self, key: Key) -> bool {
        key < self.bar
    }

    fn keep(&mut self, key: Key, snapshot: Snapshot) {
        self.kept.insert(key, snapshot);
        if self.kept.len() > self.size {
            self.bar = self.kept.pop_last().map_or(self.bar, |(key, _)| key);
        }
    }
}

fn mix(any: Reservoir, events: Reservoir) -> Vec<Snapshot> {
    let (size, mut taken, mut mixed) = (any.size, BTreeSet::new(), Vec::new());
    let (mut any, mut events) = (any.kept.into_iter(), events.kept.into_iter());
    while mixed.len() < size {
        let is_new = |(key, _): &(Key, Snapshot)| !taken.contains(key);
        let event = (mixed.len() % EVENT_EVERY == EVENT_EVERY - 1).then(|| events.find(is_new)).flatten();
        let Some((key, snapshot)) = event.or_else(|| any.find(is_new)) else { break };
        taken.insert(key);
        mixed.push(snapshot);
    }
    mixed
}
