//! The polls at which every version of the prompt is asked. They come from runs on stand-ins, and cost no call.

use std::ops::ControlFlow;
use std::sync::Arc;

use prelaunch_core::{Purpose, Stream, Time};
use prelaunch_drive::{AnswerSource, Session, dry_run, stopped};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Setup, Update};

use crate::fitting::arm::Arm;
use crate::fitting::scenes::{Events, poll_rounds};

/// There are so many runs that a vault is asked about only a few times, within these bounds.
const POINTS_OF_A_VAULT: usize = 5;
const RUNS: [usize; 2] = [4, 32];
/// Runs are added in batches of as many again, while they fall short.
const MOST_BATCHES: usize = 8;

pub(super) struct Point {
    pub snapshot: Snapshot,
    /// Of its run.
    pub seed: u64,
    /// Points of one scene are polls of different vaults, one just after another.
    pub scene: usize,
}

/// About `wanted`, at which the vault has something to trade. The scenes are in random order.
pub(super) fn draw(
    variant: &Setup,
    arms: &[Arm<'_>; 2],
    wanted: usize,
    scene_size: usize,
    seed: u64,
    session: &Session<'_>,
) -> Result<Vec<Point>, Error> {
    let (cohort, mut source) = (arms[1].policy.cohort, variant.measuring(None));
    let longest = arms.iter().map(|arm| arm.policy.cohort.memory.length).max().unwrap_or(0);
    Arc::make_mut(&mut source.scenario).cohorts.iter_mut().for_each(|cohort| cohort.memory.length = longest);
    let each_vault = POINTS_OF_A_VAULT.min(poll_rounds(&source.scenario) as usize);
    let runs = wanted.div_ceil(cohort.vaults as usize * each_vault).clamp(RUNS[0], RUNS[1]);
    let stream = Stream::new(seed, Purpose::Why, "points", 0);
    session.options.tell(Update::Stage { name: "choosing polls", steps: runs as u64 });
    let mut scenes: Vec<(u64, Vec<Snapshot>)> = Vec::new();
    for batch in 0..MOST_BATCHES {
        let lacking = wanted.saturating_sub(scenes.iter().map(|(_, scene)| scene.len()).sum());
        if lacking == 0 || batch > 0 && scenes.is_empty() {
            break;
        }
        let numbers = Vec::from_iter((batch * runs..(batch + 1) * runs).map(|number| number as u32 + 1));
        let found = session.cores.map(&numbers, 0, |&number, _| {
            stopped(session.options)?;
            let count = lacking.div_ceil(runs * scene_size);
            let found = scenes_of_run(&source, &cohort.name, [count, scene_size], stream, number);
            session.options.tell(Update::Advanced(1));
            found
        });
        scenes.extend(found.into_iter().collect::<Result<Vec<_>, Error>>()?.into_iter().flatten());
    }
    if scenes.is_empty() {
        return Err(Error::input(format!(
            "there is no decision to ask the model about: no vault of `{}` is ever polled with something to trade",
            cohort.name
        )));
    }
    stream.at(0).shuffle(&mut scenes);
    let points = scenes.into_iter().enumerate().flat_map(|(scene, (seed, snapshots))| {
        snapshots.into_iter().map(move |snapshot| Point { snapshot, seed, scene })
    });
    Ok(points.collect())
}

/// Each with the run's seed.
fn scenes_of_run(
    source: &Setup,
    cohort: &str,
    [count, size]: [usize; 2],
    stream: Stream,
    number: u32,
) -> Result<Vec<(u64, Vec<Snapshot>)>, Error> {
    let (mut draws, events) = (stream.at(number), Events::of(&source.scenario, false));
    // Far from any experiment's own seeds, and small enough for any reader of JSON.
    let seed = draws.bits() >> 12;
    let moment = |place| {
        events.moment(place, &mut draws).unwrap_or_else(|| Time(draws.below(source.scenario.duration.0)))
    };
    let mut starts = Vec::from_iter((0..count).map(moment));
    starts.sort_unstable();
    let mut scenes: Vec<Vec<Snapshot>> = Vec::new();
    dry_run(&source.with_seed(seed), AnswerSource::StandIns, |poll, world| {
        let (vault, number) = (poll.ticket.vault, poll.ticket.number);
        let is_filling =
            scenes.last().is_some_and(|scene| scene.len() < size.min(world.cohort(vault).vaults as usize));
        if world.cohort(vault).name != cohort {
            return ControlFlow::Continue(());
        }
        match starts.get(scenes.len()) {
            None if !is_filling => return ControlFlow::Break(()),
            Some(&start) if !is_filling && world.board().time < start => {}
            _ if !world.observe(vault, number).has_means() => {}
            _ => {
                scenes.extend((!is_filling).then(Vec::new));
                scenes.last_mut().into_iter().for_each(|scene| scene.push(world.snapshot(vault, number)));
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(scenes.into_iter().map(|scene| (seed, scene)).collect())
}
