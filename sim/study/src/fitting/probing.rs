//! Asks every arm in the same scenes, in rounds that follow where the fitted market goes.
//!
//! The first round's market is the default crowd, and each later round's runs on the fit so far. A round's scenes do not
//! depend on the budget, so a larger budget asks the same questions and then more.

use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_core::{Purpose, Stream};
use prelaunch_drive::Cores;
use prelaunch_fit::Notebook;
use prelaunch_project::{Error, LlmPolicy, Scratchpads, Setup, prompt_identity};
use prelaunch_scenario::Cohort;

use super::arm::Arm;
use super::sampler::{Sampled, Sampler};
use super::samples::Samples;
use super::scenes::{Events, Scene, poll_rounds};
use super::stretch::{Booking, Stage};

/// The first two rounds ask this many questions of each arm, and each after that as many as all before it.
const FIRST_ROUND: usize = 100;
/// So many rounds are asked at a file's own points, where some arms have their replies from one.
const STORED_ROUNDS: u32 = 2;
/// A round draws on at least two runs and on every setup, within this bound.
const MOST_SETUPS: usize = 12;
/// Each run takes a course of its own, so a round has more of them while they cost fewer polls than this for a reply.
const POLLS_FOR_A_REPLY: u64 = 30;
/// At most one poll in so many of a run is asked about, or scenes would seldom find their vaults free.
const ASKED_EVERY: u64 = 4;
/// Runs that are under way at once hold up to so many vaults between them.
const VAULTS_AT_ONCE: u32 = 20_000;
const MOST_RUNS_AT_ONCE: usize = 32;
/// Each stretch under way holds a copy of its market.
const MOST_IN_FLIGHT: usize = 512;

pub(crate) struct Probing<'a> {
    pub setups: &'a [&'a Setup],
    /// Which cohorts are probed.
    pub includes: fn(&Cohort) -> bool,
    pub arms: &'a [Arm<'a>],
    pub seed: u64,
    pub spreads_sliders: bool,
    /// Some scenes are just after a script's trade, such as a whale's.
    pub watches_scripts: bool,
    pub cores: &'a Cores,
    pub sampler: &'a Sampler<'a>,
}

/// The markets of one round.
struct Round {
    number: u32,
    size: usize,
    /// The setups with a stand-in in every model's place.
    sources: Vec<Setup>,
    /// By arm.
    notebooks: Vec<Notebook>,
}

impl<'a> Probing<'a> {
    pub fn new(
        setups: &'a [&'a Setup],
        includes: fn(&Cohort) -> bool,
        arms: &'a [Arm<'a>],
        seed: u64,
        cores: &'a Cores,
        sampler: &'a Sampler<'a>,
    ) -> Self {
        Self { setups, includes, arms, seed, spreads_sliders: false, watches_scripts: false, cores, sampler }
    }

    /// Adds exactly `wanted` replies for each arm, unless the sampler runs out.
    pub fn extend(&self, samples: &mut Samples, mut wanted: Vec<u32>) -> Result<(), Error> {
        self.ask_at_stored_points(samples, &mut wanted)?;
        self.ask_in_new_scenes(samples, wanted)
    }

    /// The same, for arms that need no replies paired with those that there are.
    pub fn ask_in_new_scenes(&self, samples: &mut Samples, mut wanted: Vec<u32>) -> Result<(), Error> {
        let first_round = if samples.points.is_empty() { 0 } else { STORED_ROUNDS };
        for number in first_round.. {
            if wanted.iter().all(|&calls| calls == 0) || self.sampler.has_run_out() {
                break;
            }
            let round = self.round(number, samples);
            let mut lacking = Vec::from_iter(wanted.iter().map(|&calls| calls.min(round.size as u32)));
            wanted.iter_mut().zip(&lacking).for_each(|(wanted, lacking)| *wanted -= lacking);
            // A scene falls short where a vault pauses or closes. Further attempts make that up, in other runs.
            let mut fruitless = 0;
            for attempt in (0..).take_while(|_| !self.sampler.has_run_out()) {
                if lacking.iter().all(|&calls| calls == 0) {
                    break;
                }
                let replies = self.attempt(&round, attempt, &lacking)?;
                fruitless = if replies.is_empty() { fruitless + 1 } else { 0 };
                if fruitless > 2 + round.sources.len() && !self.sampler.has_run_out() {
                    return Err(Error::input(
                        "there is no decision to ask the model about: no vault that reads a prompt is ever polled with \
                         something to trade. Give such a cohort a deposit, and owners who join before the end",
                    ));
                }
                replies.iter().for_each(|sampled| lacking[sampled.arm] -= 1);
                self.keep(replies, samples)?;
            }
        }
        Ok(())
    }

    /// So that the new arms' replies are paired with some of the stored ones.
    fn ask_at_stored_points(&self, samples: &mut Samples, wanted: &mut [u32]) -> Result<(), Error> {
        let mut questions = Vec::new();
        for (at, (arm, wanted)) in self.arms.iter().zip(wanted).enumerate() {
            let suited = samples.distinct_points().filter(|point| arm.suits(&point.observation));
            for point in suited.take((FIRST_ROUND << (STORED_ROUNDS - 1)).min(*wanted as usize)) {
                let snapshot = arm.adapt(&point.observation, point.seed);
                let source = self.sampler.submit(arm, &snapshot, &mut Scratchpads::default(), point.seed)?;
                questions.push((at, point.seed, source, snapshot));
                *wanted -= 1;
            }
        }
        let core = self.cores.core();
        let read = |(arm, seed, source, snapshot)| {
            self.sampler.read(self.arms, arm, seed, snapshot, source, &core).transpose()
        };
        self.keep(questions.into_iter().filter_map(read).collect::<Result<_, _>>()?, samples)
    }

    fn keep(&self, replies: Vec<Sampled>, samples: &mut Samples) -> Result<(), Error> {
        for Sampled { arm, seed, snapshot, reply, records } in replies {
            self.sampler.log(&records)?;
            samples.add(seed, snapshot, arm, reply);
        }
        Ok(())
    }

    fn round(&self, number: u32, samples: &Samples) -> Round {
        let (fit, default) = (samples.fit(), Arc::new(Profile::built_in()));
        let fitted = fit.profiles().into_iter().enumerate();
        let fitted = Vec::from_iter(
            fitted.map(|(arm, profile)| (fit.support(arm).replies > 0).then(|| Arc::new(profile))),
        );
        let profile = |policy: &LlmPolicy<'_>| {
            let prompt = prompt_identity(policy);
            let arm = self.arms.iter().position(|arm| arm.header.prompt == prompt);
            Arc::clone(arm.and_then(|arm| fitted[arm].as_ref()).unwrap_or(&default))
        };
        let longest_memory = self.arms.iter().map(|arm| arm.policy.cohort.memory.length).max().unwrap_or(0);
        let probed = self.setups.iter().filter(|setup| setup.scenario.cohorts.iter().any(self.includes));
        let source = |setup: &&Setup| {
            let mut source = setup.with_profiles(|policy| Some(profile(policy))).without_policies();
            Arc::make_mut(&mut source.scenario)
                .cohorts
                .iter_mut()
                .for_each(|cohort| cohort.memory.length = longest_memory);
            source
        };
        Round {
            number,
            size: FIRST_ROUND << number.saturating_sub(1),
            sources: probed.map(source).collect(),
            notebooks: (0..self.arms.len()).map(|arm| fit.notebook(arm)).collect(),
        }
    }

    /// Up to `calls` replies for each arm, scene by scene. The scenes are in random order, so the first are a fair sample.
    fn attempt(&self, round: &Round, attempt: u32, calls: &[u32]) -> Result<Vec<Sampled>, Error> {
        let stream = Stream::new(self.seed, Purpose::Probe, "rounds", round.number).branch(attempt.into());
        let count = self.run_count(round);
        let run = |at: usize| {
            let source =
                &round.sources[((round.number + attempt) as usize * count + at) % round.sources.len()];
            // Far from any experiment's own seeds, and small enough for any reader of JSON.
            (source.with_seed(stream.at(at as u32 + 1).bits() >> 12), Vec::new())
        };
        let mut runs: Vec<(Setup, Vec<Booking>)> = (0..count).map(run).collect();
        let (mut draws, mut left, mut capacity) = (stream.at(0), calls.to_vec(), 0);
        for rank in 0.. {
            if capacity >= round.size {
                break;
            }
            let (setup, bookings) = &mut runs[rank % count];
            let cohorts = Vec::from_iter(
                (0..setup.agent_files.len()).filter(|&at| (self.includes)(&setup.scenario.cohorts[at])),
            );
            let cohort = cohorts[(rank / count + rank % count) % cohorts.len()];
            let events = Events::of(&setup.scenario, self.watches_scripts);
            let scene =
                Scene::new(&setup.scenario, cohort, rank, (round.number, round.size), &events, &mut draws);
            let book = |(arm, left): (&Arm<'_>, &mut u32)| {
                let booked = if arm.header.symbols.len() == setup.scenario.market.tokens.len() {
                    scene.capacity().min(*left)
                } else {
                    0
                };
                *left -= booked;
                booked
            };
            let calls = self.arms.iter().zip(&mut left).map(book).collect();
            capacity += scene.capacity() as usize;
            bookings.push(Booking { rank, scene, calls });
        }
        runs.retain(|(_, bookings)| {
            bookings.iter().flat_map(|booking| &booking.calls).any(|&calls| calls > 0)
        });

        let concurrency = self.sampler.concurrency(self.arms);
        let largest = round.sources.iter().map(|setup| setup.scenario.vault_count()).max().unwrap_or(1);
        let at_once = ((VAULTS_AT_ONCE / largest) as usize)
            .clamp(2, MOST_RUNS_AT_ONCE)
            .min(runs.len())
            .min(concurrency)
            .max(1);
        let window = (3 * concurrency).min(MOST_IN_FLIGHT).div_ceil(at_once);
        let played = self.cores.map(&runs, at_once, |(setup, bookings), core| {
            let Self { arms, sampler, spreads_sliders, .. } = *self;
            Stage { setup, arms, notebooks: &round.notebooks, sampler, spreads_sliders, window }
                .play(bookings, core)
        });
        let mut replies =
            played.into_iter().collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect::<Vec<_>>();
        replies.sort_by_cached_key(|(rank, sampled)| {
            (*rank, sampled.snapshot.board.time, sampled.snapshot.vault.clone(), sampled.arm)
        });
        Ok(replies.into_iter().map(|(_, sampled)| sampled).collect())
    }

    fn run_count(&self, round: &Round) -> usize {
        let polls = |setup: &Setup, is_counted: &dyn Fn(&Cohort) -> bool| {
            let vaults: u32 = setup
                .scenario
                .cohorts
                .iter()
                .filter(|cohort| is_counted(cohort))
                .map(|cohort| cohort.vaults)
                .sum();
            (u64::from(vaults) * u64::from(poll_rounds(&setup.scenario))).max(1)
        };
        let each = |is_counted: &dyn Fn(&Cohort) -> bool| {
            Vec::from_iter(round.sources.iter().map(|setup| polls(setup, is_counted)))
        };
        let (size, dearest) = (round.size as u64, each(&|_| true).into_iter().max().unwrap_or(1));
        let needed =
            (ASKED_EVERY * size).div_ceil(each(&self.includes).into_iter().min().unwrap_or(1)).min(size);
        let affordable = (POLLS_FOR_A_REPLY * size / dearest).min(size / 25);
        (needed.max(affordable) as usize).max(round.sources.len().clamp(2, MOST_SETUPS))
    }
}
