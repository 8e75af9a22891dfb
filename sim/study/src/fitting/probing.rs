//! Asks every arm at the same points, in rounds that follow where the fitted market goes.
//!
//! The first round's points come from the default crowd, and each later round's from markets run on the fit so
//! far. A round's size does not depend on the budget, so a larger budget asks the same questions and then more.

use std::collections::BTreeSet;
use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_core::{Purpose, Stream};
use prelaunch_drive::Cores;
use prelaunch_fit::{Targets, fit};
use prelaunch_project::{Error, LlmPolicy, Setup, prompt_identity};
use prelaunch_scenario::{Cohort, Scenario};

use super::arm::Arm;
use super::points::{freeze, in_turn, spread_sliders};
use super::sampler::{Question, Sampler};
use super::samples::{Point, Samples};

/// The first two rounds have this many points, and each after that as many as all before it.
const FIRST_ROUND: usize = 100;
const MOST_ROUNDS: u32 = 16;
/// A round draws on at least two runs and on every setup, within this bound.
const MOST_RUNS_AT_ONCE: usize = 12;
/// A cohort with few polls needs many runs to fill a round.
const MOST_RUNS_IN_A_ROUND: usize = 2000;
/// Points whose prompts are in memory at once.
const BATCH: usize = 400;

pub(crate) struct Probing<'a> {
    pub setups: &'a [&'a Setup],
    /// Which cohorts are probed.
    pub includes: fn(&Cohort) -> bool,
    pub arms: &'a [Arm<'a>],
    pub seed: u64,
    /// See [`spread_sliders`].
    pub spreads_sliders: bool,
    pub cores: &'a Cores,
}

impl Probing<'_> {
    /// Adds `wanted` replies for each arm, at the points that `samples` has already and then at new ones.
    pub fn extend(
        &self,
        samples: &mut Samples,
        mut wanted: Vec<u32>,
        sampler: &mut dyn Sampler,
    ) -> Result<(), Error> {
        self.ask(&mut samples.points, &mut wanted, sampler)?;
        for round in 0..MOST_ROUNDS {
            if wanted.iter().all(|&calls| calls == 0) {
                break;
            }
            let mut points = self.round(round, samples)?;
            self.ask(&mut points, &mut wanted, sampler)?;
            samples.points.extend(points.into_iter().filter(|point| !point.replies.is_empty()));
        }
        Ok(())
    }

    /// Arm by arm within a batch, so that a server can keep a prompt's prefix cached.
    fn ask(&self, points: &mut [Point], wanted: &mut [u32], sampler: &mut dyn Sampler) -> Result<(), Error> {
        for batch in points.chunks_mut(BATCH) {
            let mut places = Vec::new();
            for (at, (arm, wanted)) in self.arms.iter().zip(&mut *wanted).enumerate() {
                let suited = (0..batch.len()).filter(|&point| arm.suits(&batch[point].observation));
                let asked = places.len();
                places.extend(suited.take(*wanted as usize).map(|point| (at, point)));
                *wanted -= (places.len() - asked) as u32;
            }
            let question = |&(arm, point): &(usize, usize)| {
                let (arm, Point { seed, observation, .. }) = (&self.arms[arm], &batch[point]);
                Question { arm, seed: *seed, snapshot: arm.adapt(observation, *seed) }
            };
            let questions: Vec<Question<'_>> = places.iter().map(question).collect();
            let replies = if questions.is_empty() { Vec::new() } else { sampler.sample(&questions)? };
            for ((arm, point), reply) in places.into_iter().zip(replies) {
                batch[point].replies.insert(arm, reply);
            }
        }
        Ok(())
    }

    fn round(&self, round: u32, samples: &Samples) -> Result<Vec<Point>, Error> {
        let size = FIRST_ROUND << round.saturating_sub(1);
        let sources = self.sources(samples);
        let at_once = sources.len().clamp(2, MOST_RUNS_AT_ONCE);
        let mut points = Vec::new();
        for first in (0..MOST_RUNS_IN_A_ROUND).step_by(at_once) {
            let frozen = self.cores.map(&Vec::from_iter(first..first + at_once), 0, |&run, _| {
                let source = &sources[(round as usize * at_once + run) % sources.len()];
                // Far from any experiment's own seeds, and small enough for any reader of JSON.
                let seed = Stream::new(self.seed, Purpose::Probe, "runs", round).at(run as u32).bits() >> 12;
                self.freeze(&source.with_seed(seed), size.div_ceil(at_once))
            });
            points.extend(in_turn(frozen.into_iter().collect::<Result<Vec<_>, Error>>()?));
            if points.len() >= size || points.is_empty() {
                break;
            }
        }
        if points.is_empty() {
            return Err(Error::input(
                "there is no decision to ask the model about: no vault that reads a prompt is ever polled with \
                 something to trade. Give such a cohort a deposit, and owners who join before the end",
            ));
        }
        points.truncate(size);
        let place = |point: &Point| (point.seed, point.observation.vault.clone(), point.observation.number);
        let known: BTreeSet<_> = samples.points.iter().map(place).collect();
        points.retain(|point| !known.contains(&place(point)));
        Ok(points)
    }

    fn freeze(&self, setup: &Setup, count: usize) -> Result<Vec<Point>, Error> {
        let Scenario { seed, ref cohorts, .. } = *setup.scenario;
        let mut snapshots = freeze(setup, self.includes, count)?;
        for snapshot in snapshots.iter_mut().filter(|_| self.spreads_sliders) {
            spread_sliders(snapshot, &cohorts[usize::from(snapshot.account.cohort)], seed);
        }
        Ok(snapshots
            .into_iter()
            .map(|observation| Point { seed, observation, replies: Default::default() })
            .collect())
    }

    /// The setups with a surrogate in every model's place: the fit so far, or else the default crowd.
    fn sources(&self, samples: &Samples) -> Vec<Setup> {
        let default = Arc::new(Profile::built_in());
        let fitted = self.cores.map(&Vec::from_iter(0..self.arms.len()), 0, |&arm, _| {
            let examples = samples.examples(arm);
            (!examples.is_empty()).then(|| Arc::new(fit(&examples, |_| 1.0, Targets::Replies)))
        });
        let profile = |policy: &LlmPolicy<'_>| {
            let prompt = prompt_identity(policy);
            let arm = self.arms.iter().position(|arm| arm.header.prompt == prompt);
            Arc::clone(arm.and_then(|arm| fitted[arm].as_ref()).unwrap_or(&default))
        };
        let longest_memory = self.arms.iter().map(|arm| arm.policy.cohort.memory.length).max().unwrap_or(0);
        let probed = self.setups.iter().filter(|setup| setup.scenario.cohorts.iter().any(self.includes));
        let source = |setup: &&Setup| {
            let mut source = setup.with_profiles(|policy| Some(profile(policy)));
            Arc::make_mut(&mut source.scenario)
                .cohorts
                .iter_mut()
                .for_each(|cohort| cohort.memory.length = longest_memory);
            source
        };
        probed.map(source).collect()
    }
}
