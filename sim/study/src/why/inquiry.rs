//! Which changes are undone where, and what the replies then say of each.
//!
//! The screening asks twice at each site: with half of the changes undone, and with the other half. Every call then
//! tells about every change. The rest of the budget goes to the suspects that are left, each undone alone at new sites.

use std::ops::Range;

use prelaunch_core::{Purpose, Stream};
use prelaunch_project::Error;
use prelaunch_results::{Change, Estimate, Together, TogetherKind, Why};
use prelaunch_stats::{IntervalEstimate, clustered, mean, unseen_rate};

use super::asking::{Asking, Question};
use super::changes::Set;
use super::gauge::Gauge;

/// With no more changes than this, all are suspects.
const MOST_SUSPECTS: usize = 3;
const SCREENING_SHARE: f64 = 0.45;
/// Besides the clearest change, a suspect has this p-value at most, and this share of the clearest one's effect.
const SUSPECT_P: f64 = 0.1;
const SUSPECT_SHARE: f64 = 0.35;
/// The chance of naming an innocent change, and of naming an innocent pair.
const CHANGES_ALPHA: f64 = 0.04;
const PAIRS_ALPHA: f64 = 0.01;
const QUOTED_PAIRS: usize = 2;
const ALL: Set = Set::MAX;

/// At the same sites: the questions without something, and those with it.
type Sides = [Vec<Question>; 2];

/// Fills in the changes, the pairs and the whole difference, with at most `budget` replies.
pub(super) fn inquire(asking: &mut Asking<'_>, budget: usize, seed: u64, why: &mut Why) -> Result<(), Error> {
    let (count, sites) = (asking.changes.all.len(), asking.changes.sites.len());
    let screened = if count > MOST_SUSPECTS {
        ((SCREENING_SHARE * budget as f64 / 2.0) as usize).min(sites / 2)
    } else {
        0
    };
    let halves = halves(asking, screened, seed);
    asking.ask(halves.iter().flat_map(|&(site, undone)| [(site, undone), (site, !undone)]))?;
    let screening = |change: usize| -> Sides {
        let with = |(site, undone): Question, has: bool| {
            (site, if (undone >> change & 1 == 0) == has { undone } else { !undone })
        };
        [false, true].map(|has| halves.iter().map(|&half| with(half, has)).collect())
    };
    let suspects = match screened {
        0 => Vec::from_iter(0..count.min(MOST_SUSPECTS)),
        _ => {
            suspects(&Vec::from_iter((0..count).map(|change| estimate(asking, &[(1.0, &screening(change))]))))
        }
    };

    // After a screening, only the two likeliest are undone together, since each pair costs as much as a suspect.
    let mut pairs = Vec::from_iter(
        suspects.iter().enumerate().flat_map(|(at, &b)| suspects[..at].iter().map(move |&a| [a, b])),
    );
    pairs.truncate(if screened > 0 { 1 } else { usize::MAX });
    let mut versions = Vec::from_iter(
        [0, ALL]
            .into_iter()
            .chain(suspects.iter().map(|it| 1 << it))
            .chain(pairs.iter().map(|[a, b]| 1 << a | 1 << b)),
    );
    versions.iter_mut().for_each(|version| *version &= ALL >> (Set::BITS as usize - count));
    versions.sort_unstable();
    versions.dedup();
    let tested = screened..sites.min(screened + (budget - asking.count()) / versions.len());
    asking.ask(tested.clone().flat_map(|site| versions.iter().map(move |&undone| (site, undone))))?;

    let trial = Trial { asking, sites: tested.clone(), is_share: why.is_share };
    let alpha = CHANGES_ALPHA / count as f64;
    let found =
        Vec::from_iter(pairs.iter().filter_map(|&pair| {
            Some((pair, trial.together(pair, alpha, PAIRS_ALPHA / pairs.len() as f64)?))
        }));
    for (change, (kind, text)) in asking.changes.all.iter().enumerate() {
        let (alone, mixed) =
            (suspects.contains(&change).then(|| trial.undoing(1 << change, 0)), screening(change));
        // Where two changes interact, the screening shows only half of what undoing one does.
        let is_mixed = screened > 0 && found.iter().all(|(pair, _)| !pair.contains(&change));
        let stages = Vec::from_iter(alone.iter().chain(is_mixed.then_some(&mixed)));
        let effect = trial.effect(&stages, alpha);
        // In the screening, a pair of replies would show the other changes' effects too.
        let replies = alone
            .iter()
            .flat_map(|sides| quoted_pairs(asking, sides, effect.map_or(0.0, |effect| effect.mean)))
            .collect();
        why.changes.push(Change::new(*kind, text.clone(), effect, alone.is_some(), replies));
    }
    let texts = |pair: [usize; 2]| pair.map(|change| asking.changes.all[change].1.clone());
    why.together =
        found.iter().map(|&(pair, (kind, effect))| Together::new(texts(pair), kind, effect)).collect();
    let size = |change: &Change| change.effect.map_or(-1.0, f64::abs);
    why.changes.sort_by(|a, b| size(b).total_cmp(&size(a)).then(b.undone_alone.cmp(&a.undone_alone)));
    let whole = trial.undoing(ALL, 0);
    why.means =
        whole.each_ref().map(|side| mean(asking.values(side).into_iter().flatten().map(|(_, value)| value)));
    why.difference = trial.effect(&[&whole], prelaunch_stats::ALPHA);
    (why.points, why.replies) = (tested.end, asking.count());
    Ok(())
}

/// For each of the first sites, the changes that are undone in one of its two questions.
///
/// Within each block of sites the halves are the rows of a Hadamard matrix, so that no change's effect leaks into
/// another's. Vaults that are compared with each other must have the same prompt, so there a scene counts as one site.
fn halves(asking: &Asking<'_>, sites: usize, seed: u64) -> Vec<Question> {
    let (count, stream) = (asking.changes.all.len(), Stream::new(seed, Purpose::Why, "halves", 0));
    let (block, mut scenes) =
        (count.next_power_of_two(), Vec::from_iter(asking.changes.sites.iter().map(|site| site.point.scene)));
    scenes.dedup();
    let half = |site: usize| {
        let scene = asking.changes.sites[site].point.scene;
        let unit = if asking.gauge == Gauge::Agreement {
            scenes.partition_point(|&other| other < scene)
        } else {
            site
        };
        let (mut draws, mut columns) = (stream.at((unit / block) as u32), Vec::from_iter(0..block));
        draws.shuffle(&mut columns);
        let row = (0..count).fold(0, |set, change| {
            set | Set::from(((unit % block) & columns[change]).count_ones() % 2) << change
        });
        (site, row ^ draws.bits())
    };
    (0..sites).map(half).collect()
}

/// The likeliest first. There is always one.
fn suspects(screened: &[Option<IntervalEstimate>]) -> Vec<usize> {
    let size = |change: &usize| screened[*change].map_or(0.0, |estimate| estimate.value.abs());
    let mut ranked = Vec::from_iter(0..screened.len());
    ranked.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let is_likely = |change: &usize| {
        screened[*change].is_some_and(|it| it.p < SUSPECT_P)
            && size(change) >= SUSPECT_SHARE * size(&ranked[0])
    };
    [ranked[0]].into_iter().chain(ranked[1..].iter().copied().filter(is_likely)).take(MOST_SUSPECTS).collect()
}

/// The weighted sum of each pair of sides' difference.
fn estimate(asking: &Asking<'_>, terms: &[(f64, &Sides)]) -> Option<IntervalEstimate> {
    let counted = |side: &Vec<Question>| Vec::from_iter(asking.values(side).into_iter().flatten());
    let sides = Vec::from_iter(
        terms
            .iter()
            .flat_map(|&(weight, [without, with])| [(-weight, counted(without)), (weight, counted(with))]),
    );
    clustered::contrast(&Vec::from_iter(sides.iter().map(|(sign, values)| (*sign, &values[..]))))
}

/// Polls at which the change made the difference that it makes on average.
fn quoted_pairs(
    asking: &Asking<'_>,
    sides @ [without, with]: &Sides,
    effect: f64,
) -> Vec<[prelaunch_fit::QuotedReply; 2]> {
    let [before, after] = sides.each_ref().map(|side| asking.values(side));
    let value = |counted: Option<(usize, f64)>| counted.map(|(_, value)| value);
    let mut gaps =
        Vec::from_iter((0..with.len()).filter_map(|at| match (value(before[at]), value(after[at])) {
            (None, None) => None,
            // A reply that does not count may still show the change, but less plainly.
            (before, after) => Some((
                before.and(after).is_some(),
                (after.unwrap_or(0.0) - before.unwrap_or(0.0)) * effect,
                at,
            )),
        }));
    gaps.retain(|(_, gap, _)| *gap > 0.0);
    gaps.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    gaps.iter()
        .take(QUOTED_PAIRS)
        .map(|&(.., at)| [without[at], with[at]].map(|it| asking.quoted(it)))
        .collect()
}

/// The second stage, in which every version of the prompt is asked at the same sites.
struct Trial<'a> {
    asking: &'a Asking<'a>,
    sites: Range<usize>,
    is_share: bool,
}

impl Trial<'_> {
    /// Without `changes` and with them, where the `others` are undone in both.
    fn undoing(&self, changes: Set, others: Set) -> Sides {
        [changes | others, others].map(|undone| self.sites.clone().map(|site| (site, undone)).collect())
    }

    /// Pooled over these stages, by their sites.
    fn effect(&self, stages: &[&Sides], alpha: f64) -> Option<Estimate> {
        let sites: usize = stages.iter().map(|stage| stage[0].len()).sum();
        let terms = Vec::from_iter(stages.iter().map(|&stage| (stage[0].len() as f64 / sites as f64, stage)));
        if let Some(estimate) = estimate(self.asking, &terms) {
            return Some(Estimate::new(estimate.value, Some(estimate.interval_at(alpha))));
        }
        let values = |side: usize| {
            Vec::from_iter(
                stages.iter().flat_map(|it| self.asking.values(&it[side])).flatten().map(|(_, value)| value),
            )
        };
        let [without, with] = [0, 1].map(values);
        let difference = mean(with.iter().copied())? - mean(without.iter().copied())?;
        // Replies that never differed leave room only for a difference that is too rare to have shown.
        let is_even = difference.abs() < 1e-12;
        let unseen = (self.is_share && is_even).then(|| unseen_rate(with.len()).min(1.0));
        Some(Estimate::new(if is_even { 0.0 } else { difference }, unseen.map(|most| [-most, most])))
    }

    fn together(&self, [a, b]: [usize; 2], alpha: f64, pair_alpha: f64) -> Option<(TogetherKind, Estimate)> {
        let is_clear =
            |sides: &Sides, alpha| estimate(self.asking, &[(1.0, sides)]).is_some_and(|it| it.p < alpha);
        let (both, [last, first]) =
            (self.undoing(1 << a | 1 << b, 0), [0, 1 << b].map(|others| self.undoing(1 << a, others)));
        let whole = estimate(self.asking, &[(1.0, &both)]).filter(|whole| whole.p < pair_alpha)?;
        let excess = estimate(self.asking, &[(1.0, &last), (-1.0, &first)])
            .filter(|it| it.p < prelaunch_stats::ALPHA)?;
        // What each does in the other's absence, and in its presence.
        let alone = [first, self.undoing(1 << b, 1 << a)];
        let beside = [last, self.undoing(1 << b, 0)];
        let (kind, idle) = match excess.value * whole.value > 0.0 {
            true => (TogetherKind::OnlyTogether, alone),
            false => (TogetherKind::EitherAlone, beside),
        };
        let is_whole =
            excess.value.abs() > 0.5 * whole.value.abs() && !idle.iter().any(|sides| is_clear(sides, alpha));
        is_whole.then(|| (kind, Estimate::new(whole.value, Some(whole.interval))))
    }
}
