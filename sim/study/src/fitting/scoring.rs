//! A probe's replies, scored on the scenario's own metrics and labels.

use std::collections::VecDeque;

use prelaunch_agents::{CustomMetrics, Score};
use prelaunch_drive::invalid_rulings_warning;
use prelaunch_fit::Measure;
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, Hearing, Panel, Update};
use prelaunch_scenario::CustomMetric;

use super::arm::Arm;
use super::sampler::{Origin, Sampler};
use super::samples::{Point, Reply, Samples};

impl Sampler<'_> {
    /// Gives each reply its scores on the scenario's own metrics. Judges are asked only where models are.
    pub fn score(
        &self,
        samples: &mut Samples,
        arms: &[Arm<'_>],
        custom: &CustomMetrics,
    ) -> Result<(), Error> {
        let replies = samples.points.iter_mut().flat_map(|Point { seed, observation, replies }| {
            let seen = (&*observation, *seed);
            replies.iter_mut().map(move |(&arm, reply)| (&arms[arm], seen, reply))
        });
        self.score_each(replies, custom)
    }

    /// Each reply comes with the snapshot that it answers, and the seed of that snapshot's run.
    pub fn score_each<'b>(
        &self,
        replies: impl Iterator<Item = (&'b Arm<'b>, (&'b Snapshot, u64), &'b mut Reply)>,
        custom: &CustomMetrics,
    ) -> Result<(), Error> {
        let (mut open, mut counts) = (VecDeque::new(), [0; 2]);
        let mut settle = |(hearings, reply): (Vec<Hearing>, &mut Reply)| {
            for hearing in hearings {
                let (values, ruling) = hearing.wait()?;
                values.into_iter().for_each(|(at, value)| reply.scores[at].1 = Some(value));
                ruling.iter().for_each(|ruling| counts[usize::from(ruling.labels.is_none())] += 1);
                self.log(&Vec::from_iter(ruling.map(|ruling| ruling.record)))?;
            }
            Ok::<(), Error>(())
        };
        let mut known_panel = None;
        for (Arm { policy, .. }, seen, reply) in replies.take_while(|_| !custom.is_empty()) {
            let scores = Vec::from_iter(custom.scores(policy.scored(&reply.answer, seen.0, None)));
            let named = |(own, score): (&CustomMetric, &Score)| {
                Some((Measure::named(own.metric.name())?, score.value()))
            };
            reply.scores = policy.scenario.custom.iter().zip(&scores).filter_map(named).collect();
            if let Origin::Models(session) = self.origin {
                let panel = known_panel.get_or_insert_with(|| Panel::of(policy.scenario));
                open.push_back((panel.ask(&scores, policy, &reply.answer, seen, &session.client)?, reply));
                open.drain(..open.len().saturating_sub(panel.room())).try_for_each(&mut settle)?;
            }
        }
        open.into_iter().try_for_each(settle)?;
        if let (Origin::Models(session), Some(warning)) =
            (self.origin, invalid_rulings_warning(counts, "in the probe"))
        {
            session.options.tell(Update::Warning(&warning));
        }
        Ok(())
    }
}
