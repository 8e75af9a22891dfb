//! How far the error of the fits moves each metric: the market, run natively on fits to resamples of the replies.
//!
//! These runs are not stored and call no model. In them, the default surrogate takes the place of any `llm` cohort.

use std::sync::Arc;

use prelaunch_agents::Profile;
use prelaunch_analysis::{Measures, Refits};
use prelaunch_core::{Purpose, Stream, Time};
use prelaunch_drive::{Core, Cores, NoHost, Simulation, stopped};
use prelaunch_project::{Chain, Error, Options, Setup, Update};

use super::fits::Fits;
use super::scenes::poll_rounds;

pub const RESAMPLES: usize = 16;
/// A resample gets one run for so many seeds of the experiment, and in a small market up to four times that.
const SEEDS_FOR_A_RUN: usize = 8;
const SMALL_MARKET_RUNS: u64 = 4;
/// The polls that one run of every variant may add up to, in a market that counts as small.
const SMALL_MARKET_POLLS: u64 = 100_000;

impl Fits {
    /// For the `wanted` positions in `setups`, in an experiment on so many seeds. A setup without a fit has none.
    pub fn refits(
        &self,
        setups: &[Setup],
        wanted: &[usize],
        seeds: usize,
        options: &Options,
        cores: &Cores,
    ) -> Result<Vec<Option<Refits>>, Error> {
        let is_measured = |at: &usize| seeds > 1 && self.supports_verdicts(&setups[*at]);
        let measured = Vec::from_iter(wanted.iter().copied().filter(is_measured));
        if measured.is_empty() {
            return Ok(vec![None; wanted.len()]);
        }
        let polls =
            |setup: &Setup| u64::from(setup.scenario.vault_count()) * u64::from(poll_rounds(&setup.scenario));
        let small =
            (SMALL_MARKET_POLLS / setups.iter().map(polls).sum::<u64>().max(1)).clamp(1, SMALL_MARKET_RUNS);
        let runs_each = (seeds.div_ceil(SEEDS_FOR_A_RUN) * small as usize).min(seeds);
        options.tell(Update::Stage {
            name: "measuring the fit's error",
            steps: (measured.len() * RESAMPLES * runs_each) as u64,
        });

        let stream = Stream::new(self.seed, Purpose::Resample, "runs", 0);
        let resamples = Vec::from_iter(0..RESAMPLES);
        let profiles =
            cores.map(&resamples, 0, |&resample, _| self.resampled(stream.at(resample as u32).bits()));
        let default = Arc::new(Profile::built_in());
        let of_setup = |at: &usize| {
            let of_resample = |&resample: &usize, _: &Core<'_>| {
                let setup = self
                    .with(&setups[*at], &profiles[resample])
                    .with_profiles(|_| Some(Arc::clone(&default)));
                let mut seeds = stream.branch(1).at(resample as u32);
                (0..runs_each)
                    .map(|_| measure(&setup.with_seed(seeds.bits() >> 12), options))
                    .collect::<Result<Vec<_>, _>>()
            };
            let runs =
                || cores.map(&resamples, 0, of_resample).into_iter().collect::<Result<Vec<_>, Error>>();
            measured.contains(at).then(|| Ok(Refits::of(&runs()?))).transpose()
        };
        wanted.iter().map(of_setup).collect()
    }
}

/// One native run, which stores nothing.
pub(crate) fn measure(setup: &Setup, options: &Options) -> Result<Measures, Error> {
    stopped(options)?;
    let mut simulation = Simulation::new(setup, Chain::Native)?;
    simulation.advance(&mut NoHost, Time::NEVER)?;
    options.tell(Update::Advanced(1));
    Ok(simulation.meter.measures())
}
