//! Where each fitted prompt's replies come from: a file of samples, or so many calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use prelaunch_core::key_part;
use prelaunch_drive::Cores;
use prelaunch_project::{Error, LlmPolicy, Setup, set_flag};
use prelaunch_scenario::{AgentKind, Cohort};

use super::arm::Arm;
use super::probing::Probing;
use super::sampler::{self, Sampler};
use super::samples::{ArmHeader, Point, Samples};

pub(crate) struct SamplingPlan<'a> {
    setups: Vec<&'a Setup>,
    pub arms: Vec<Arm<'a>>,
    /// The calls for each arm: none where its file has the replies.
    pub wanted: Vec<u32>,
}

impl<'a> SamplingPlan<'a> {
    pub fn of(setups: &[&'a Setup]) -> Result<Self, Error> {
        let arms = Arm::all(setups, needs_fit);
        let files: BTreeSet<&Path> = arms.iter().filter_map(|arm| arm.from).collect();
        let headers = files.into_iter().map(|path| Ok((path, Samples::read_arms(path)?)));
        let headers = headers.collect::<Result<_, Error>>()?;
        let wanted = arms.iter().map(|arm| wanted_calls(arm, &headers)).collect::<Result<_, _>>()?;
        Ok(Self { setups: setups.to_vec(), arms, wanted })
    }

    pub fn collect(self, seed: u64, cores: &Cores, sampler: &Sampler<'_>) -> Result<Samples, Error> {
        let (mut samples, Self { setups, arms, wanted }) = (self.stored()?, &self);
        Probing::new(setups, needs_fit, arms, seed, cores, sampler).extend(&mut samples, wanted.clone())?;
        sampler.score(&mut samples, arms, &setups[0].custom).map(|()| samples)
    }

    /// The replies that the arms' files have.
    pub fn stored(&self) -> Result<Samples, Error> {
        let Self { arms, wanted, .. } = self;
        let mut samples =
            Samples { arms: arms.iter().map(|arm| arm.header.clone()).collect(), points: Vec::new() };
        let stored = arms.iter().zip(wanted).filter_map(|(arm, &calls)| arm.from.filter(|_| calls == 0));
        for path in stored.collect::<BTreeSet<_>>() {
            take_stored(path, arms, &mut samples)?;
        }
        Ok(samples)
    }
}

/// For each distinct prompt of the fitted cohorts that has no stored samples, the calls that probing would make.
pub fn planned_calls<'a>(setups: &[&'a Setup]) -> Result<Vec<(LlmPolicy<'a>, u32)>, Error> {
    let SamplingPlan { arms, wanted, .. } = SamplingPlan::of(setups)?;
    Ok(arms.into_iter().map(|arm| arm.policy).zip(wanted).filter(|(_, calls)| *calls > 0).collect())
}

/// Whether fitting these setups asks a model, and so leaves the files of a probe.
pub(crate) fn needs_probe(setups: &[Setup]) -> Result<bool, Error> {
    Ok(!planned_calls(&Vec::from_iter(setups))?.is_empty())
}

/// A fitted cohort that names no `profile`.
pub fn needs_fit(cohort: &Cohort) -> bool {
    cohort.agent.kind() == AgentKind::Fitted
        && cohort.agent.model_agent().is_some_and(|agent| agent.wording.profile.is_none())
}

fn wanted_calls(arm: &Arm<'_>, headers: &BTreeMap<&Path, Vec<ArmHeader>>) -> Result<u32, Error> {
    let Some(path) = arm.from else { return Ok(arm.calls.unwrap_or(0)) };
    if headers[path].iter().any(|stored| stored.asks_as(&arm.header)) {
        return Ok(0);
    }
    arm.calls.ok_or_else(|| {
        let cohort = &arm.policy.cohort.name;
        let allow = match arm.policy.is_program() {
            true => "Allow calls to the program".to_owned(),
            false => format!("Start the model at {}, and allow calls to it", arm.policy.model.url),
        };
        Error::input(format!(
            "`{}` needs a model: {} holds no replies to its prompt. The prompt, its variables, the memory, the row order, \
             the token names, the owners' texts or the model's settings have changed since they were recorded, and stale \
             replies are never reused.\n{allow} with `samples` in [cohort.{}], or: {}",
            arm.header.name,
            path.display(),
            key_part(cohort),
            set_flag(&["cohort", cohort, "samples"], "200"),
        ))
    })
}

/// Adds the file's replies to the arms that name it. They are read and labelled again, by today's rules.
fn take_stored(path: &Path, arms: &[Arm<'_>], samples: &mut Samples) -> Result<(), Error> {
    let file = Samples::read(path)?;
    let source = |arm: &Arm<'_>| file.arm_for(&arm.header).filter(|_| arm.from == Some(path));
    let sources = Vec::from_iter(arms.iter().map(source));
    for Point { seed, observation, replies } in file.points {
        let takers = |(stored, reply)| {
            let takers = (0..arms.len()).filter(|&at| sources[at] == Some(stored));
            Vec::from_iter(takers.zip(std::iter::repeat(reply)))
        };
        for (at, reply) in replies.into_iter().flat_map(takers) {
            let snapshot = arms[at].adapt(&observation, seed);
            if let Some(reply) = sampler::read_again(reply, &arms[at], &snapshot)? {
                samples.add(seed, snapshot, at, reply);
            }
        }
    }
    Ok(())
}
