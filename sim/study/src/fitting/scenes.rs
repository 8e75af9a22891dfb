//! When and where a model takes over vaults. Nothing here depends on the budget, or on the model's replies in this round.

use std::collections::BTreeMap;

use prelaunch_core::{Draws, Span, Time, VaultId};
use prelaunch_engine::Engine;
use prelaunch_scenario::{Agent, Cohort, Scenario};

/// How many polls in a row the model answers for a vault. The first round has fewer, so that even a small budget
/// meets enough vaults.
pub(crate) const POLLS: u32 = 5;
const FIRST_POLLS: u32 = 2;
/// One scene in so many is just after a launch or just before a harvest, where the run has those.
const EVENT_EVERY: usize = 5;
/// Where the events are what is being searched, they get half of the scenes, and scripts' trades count too.
const WATCHED_EVENT_EVERY: usize = 2;
const AFTER_SCRIPT: Span = Span::minutes(30);
const AFTER_LAUNCH: Span = Span::HOUR;
const BEFORE_HARVEST: Span = Span::hours(3);
/// One scene in so many takes the owners' texts in turn, so that a rare text gets replies too.
const TEXT_EVERY: usize = 3;

/// A few vaults of one cohort, from one round of polls on.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    /// Which round of the market's polls it starts at.
    pub start: u32,
    pub polls: u32,
    pub vaults: u32,
    cohort: usize,
    /// Vaults that have this strategy of the cohort are preferred.
    strategy: Option<u8>,
    /// From 0 to 1: which vaults.
    pick: f64,
}

impl Scene {
    /// The scene at this place in a round of the probe, which is its number and the replies that it asks for.
    pub fn new(
        scenario: &Scenario,
        cohort: usize,
        place: usize,
        (round, round_size): (u32, usize),
        events: &Events,
        draws: &mut Draws,
    ) -> Self {
        let polls = if round == 0 { FIRST_POLLS } else { POLLS };
        let (every, own) = (scenario.poll_every.0, &scenario.cohorts[cohort]);
        let rounds = poll_rounds(scenario);
        // Stretches that hang over either end are cut short, so that every poll is as likely to be asked about.
        let mut last = draws.below(rounds + polls - 1);
        if let Some(time) = events.moment(place, draws) {
            last = time.0 / every + polls / 2;
        }
        let start = (last + 1).saturating_sub(polls).min(rounds - 1);
        let worded =
            Vec::from_iter((0..).zip(&own.strategies).filter(|(_, strategy)| strategy.text.is_some()));
        let turn = (place % TEXT_EVERY == 1).then(|| draws.below(worded.len() as u32) as usize);
        Self {
            start,
            polls: (last + 1).min(rounds) - start,
            vaults: vaults_at_once(scenario, own, round_size),
            cohort,
            strategy: turn.and_then(|turn| Some(worded.get(turn)?.0)),
            pick: draws.uniform(),
        }
    }

    /// The most replies that it can give.
    pub fn capacity(&self) -> u32 {
        self.polls * self.vaults
    }

    /// Vaults that have something to trade with, and that are polled one after another, so that their calls overlap.
    ///
    /// `taken` has the round of polls until which each vault is in another scene. `None` if no vault can trade yet.
    pub fn cast(
        &self,
        engine: &Engine,
        round: u32,
        taken: &mut BTreeMap<VaultId, u32>,
    ) -> Option<Vec<VaultId>> {
        let world = engine.world();
        let can_trade = |vault: &VaultId| world.observe(*vault, round).has_means();
        let is_own = |vault: &VaultId| {
            world.is_running(*vault) && usize::from(world.account(*vault).cohort) == self.cohort
        };
        let mut free = Some(Vec::from_iter(engine.poll_order().filter(is_own).filter(can_trade)))
            .filter(|able| !able.is_empty())?;
        free.retain(|vault| taken.get(vault).is_none_or(|&until| until <= round));
        let has_text = |vault: &VaultId| {
            self.strategy.is_some()
                && world.account(*vault).strategies.iter().any(|standing| standing.index == self.strategy)
        };
        if free.iter().filter(|vault| has_text(vault)).count() >= self.vaults as usize {
            free.retain(has_text);
        }
        let first = (self.pick * free.len() as f64) as usize;
        let cast = Vec::from_iter(
            free.iter().cycle().skip(first).take(free.len().min(self.vaults as usize)).copied(),
        );
        taken.extend(cast.iter().map(|&vault| (vault, round + self.polls)));
        Some(cast)
    }
}

/// How many times a vault that is there throughout is polled.
pub(crate) fn poll_rounds(scenario: &Scenario) -> u32 {
    scenario.duration.0.div_ceil(scenario.poll_every.0)
}

/// Few, so that the replies cover many states of the market. But each scene copies the market, so a large one takes
/// more. With at least two, the check can tell whether vaults agree.
fn vaults_at_once(scenario: &Scenario, cohort: &Cohort, round_size: usize) -> u32 {
    let most = (scenario.vault_count() / 400).clamp(4, 16);
    (round_size as u32 / 100).clamp(2, most).min(cohort.vaults)
}

/// The stretches of a run in which more is at stake, and that get more than their share of the scenes.
pub(crate) struct Events {
    spans: Vec<[Time; 2]>,
    /// One scene in so many is in one of them.
    every: usize,
}

impl Events {
    pub fn of(scenario: &Scenario, watches_scripts: bool) -> Self {
        let launches = scenario
            .market
            .tokens
            .iter()
            .filter_map(|token| token.launch_at)
            .map(|at| [at, at + AFTER_LAUNCH]);
        let harvests = scenario.harvest.at.iter().map(|&at| [at.back(BEFORE_HARVEST), at]);
        let steps =
            scenario.cohorts.iter().filter(|_| watches_scripts).flat_map(|cohort| match &cohort.agent {
                Agent::Script(steps) => &steps[..],
                _ => &[],
            });
        let trades = steps.map(|step| [step.at, step.at + AFTER_SCRIPT]);
        let within = launches.chain(harvests).chain(trades).filter(|[from, _]| *from < scenario.end());
        let every = if watches_scripts { WATCHED_EVENT_EVERY } else { EVENT_EVERY };
        Self { spans: within.map(|[from, to]| [from, to.min(scenario.end())]).collect(), every }
    }

    /// A moment of one of them, if it is the turn of the scene at this place.
    pub fn moment(&self, place: usize, draws: &mut Draws) -> Option<Time> {
        (place % self.every == self.every - 1 && !self.spans.is_empty()).then(|| {
            let [from, to] = self.spans[draws.below(self.spans.len() as u32) as usize];
            Time(draws.between(from.0, to.0))
        })
    }
}
