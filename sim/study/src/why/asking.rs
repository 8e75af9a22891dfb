//! The model's replies at each site, with some of the changes undone. No request is made twice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use prelaunch_agents::labels;
use prelaunch_drive::Cores;
use prelaunch_fit::{QuotedReply, Reading};
use prelaunch_project::{Error, Setup, harvest_candidate};

use super::changes::{Changes, Set};
use super::gauge::{Gauge, Observed};
use crate::fitting::arm::Arm;
use crate::fitting::sampler::Sampler;

/// Requests waiting for each one in flight.
const QUEUE_DEPTH: usize = 4;

/// A site's position, and the changes that are undone there.
pub(super) type Question = (usize, Set);

pub(super) struct Asking<'a> {
    pub changes: &'a Changes,
    pub gauge: Gauge,
    /// The variant's alone.
    arms: &'a [Arm<'a>],
    setup: &'a Setup,
    sampler: &'a Sampler<'a>,
    cores: &'a Cores,
    /// By site: the unit whose replies are alike. That is its vault or, where vaults are compared, its scene.
    clusters: Vec<usize>,
    replies: BTreeMap<Question, (Observed, QuotedReply)>,
}

impl<'a> Asking<'a> {
    pub fn new(
        changes: &'a Changes,
        arms: &'a [Arm<'a>],
        setup: &'a Setup,
        gauge: Gauge,
        sampler: &'a Sampler<'a>,
        cores: &'a Cores,
    ) -> Self {
        let mut vaults = BTreeMap::new();
        let clusters = changes.sites.iter().map(|site| {
            let next = vaults.len();
            let vault = *vaults.entry((site.point.seed, &site.point.snapshot.vault)).or_insert(next);
            if gauge == Gauge::Agreement { site.point.scene } else { vault }
        });
        Self {
            changes,
            gauge,
            arms,
            setup,
            sampler,
            cores,
            clusters: clusters.collect(),
            replies: BTreeMap::new(),
        }
    }

    pub fn ask(&mut self, questions: impl Iterator<Item = Question>) -> Result<(), Error> {
        let new =
            questions.map(|question| self.as_asked(question)).filter(|it| !self.replies.contains_key(it));
        let (arm, sites, core) = (&self.arms[0], &self.changes.sites, self.cores.core());
        let mut unsent = BTreeSet::from_iter(new).into_iter().map(|(at, undone)| {
            let (point, text) = (&sites[at].point, sites[at].prompt(undone));
            ((at, undone), text.text(), self.sampler.submit_text(arm, text, &point.snapshot, point.seed))
        });
        let mut open =
            VecDeque::from_iter(unsent.by_ref().take(QUEUE_DEPTH * self.sampler.concurrency(self.arms)));
        let mut answered = Vec::new();
        while let Some((question, text, source)) = open.pop_front() {
            let point = &sites[question.0].point;
            let sampled =
                self.sampler.read(self.arms, 0, point.seed, point.snapshot.clone(), source, &core)?;
            let mut sampled = sampled.expect("only a sampler of the recording alone runs out");
            self.sampler.log(&sampled.records)?;
            // A note is compared with the text that it answers, which is not the variant's.
            sampled.reply.labels =
                Some(labels(&sampled.reply.answer, &text, harvest_candidate(&point.snapshot)));
            answered.push((question, sampled.reply));
            open.extend(unsent.next());
        }
        let seen = |at: usize| (&sites[at].point.snapshot, sites[at].point.seed);
        self.sampler.score_each(
            answered.iter_mut().map(|((at, _), reply)| (arm, seen(*at), reply)),
            &self.setup.custom,
        )?;
        for ((at, undone), reply) in answered {
            let (snapshot, action) = (seen(at).0, &reply.answer.action);
            let mut reading = Reading::new(
                at,
                self.clusters[at],
                &snapshot.observation(),
                action,
                reply.labels.as_deref(),
                true,
            );
            reading.values.extend(reply.scores);
            let observed = self.gauge.observe(reading, action, snapshot, sites[at].point.scene);
            self.replies.insert((at, undone), (observed, QuotedReply::new(snapshot, &reply.answer)));
        }
        Ok(())
    }

    /// Beside the questions, which have been asked: each reply's cluster and value, if it counts.
    pub fn values(&self, questions: &[Question]) -> Vec<Option<(usize, f64)>> {
        let replies =
            Vec::from_iter(questions.iter().map(|&question| &self.replies[&self.as_asked(question)].0));
        replies
            .iter()
            .zip(self.gauge.values(&replies))
            .map(|(reply, value)| Some((reply.cluster(), value?)))
            .collect()
    }

    pub fn quoted(&self, question: Question) -> QuotedReply {
        self.replies[&self.as_asked(question)].1.clone()
    }

    pub fn count(&self) -> usize {
        self.replies.len()
    }

    pub fn invalid_rate(&self) -> f64 {
        self.replies.values().filter(|(reply, _)| reply.is_invalid()).count() as f64
            / self.count().max(1) as f64
    }

    /// Undoing a change that does not show at a site changes nothing there.
    fn as_asked(&self, (site, undone): Question) -> Question {
        (site, undone & self.changes.sites[site].present())
    }
}
