//! Looks for the place with the highest value, where each run is one noisy look at one place.
//!
//! It tries random places, then places near the best so far, moved the way that all runs say is worse. The best
//! single run is partly luck, so the leaders are then run again. Last, it drops from the winner whatever is not needed
//! for its value.

use prelaunch_core::{Draws, Stream};
use prelaunch_project::Error;
use prelaunch_scenario::{Factor, Place};

/// The shares of the runs for random places, and for running the leaders again. Most of the rest are near the leaders.
const EXPLORING: f64 = 0.45;
const RACING: f64 = 0.15;
const REFINEMENTS: usize = 3;
const LEADERS: usize = 3;
/// While it refines, one run in this many still explores, since a panic may show nothing until it is set off.
const EXPLORES_EVERY: usize = 3;
/// In a bold place, the chance that a knob is at one of its ends. Trouble often takes two extremes at once.
const AT_AN_END: f64 = 0.7;
/// How far a knob is turned, as a standard deviation.
const STEP: f64 = 0.2;
/// How far it is turned besides, if the runs' order follows that knob exactly.
const PULL: f64 = 0.8;
/// A factor is not needed if the place keeps this share of its lead over the lower quartile without it.
const KEPT_LEAD: f64 = 0.96;
/// The shares of a probe's calls: in random places, in the first leaders, and in the winner.
const PROBING: [f64; 3] = [0.5, 0.25, 0.25];

pub struct Trial {
    pub place: Place,
    pub seed: u64,
}

pub trait Landscape {
    /// One for each trial, if its run has one.
    fn values(&mut self, trials: &[Trial]) -> Result<Vec<Option<f64>>, Error>;

    /// Spends this share of what it may to learn more about these places. True if values may differ from now on.
    fn look_closer(&mut self, places: &[Place], share: f64) -> Result<bool, Error>;
}

pub struct Found {
    /// The winner first, each with the mean of its runs.
    pub ranking: Vec<(Place, f64)>,
    pub runs: usize,
}

struct Search<'a, L> {
    factors: &'a [Factor],
    landscape: &'a mut L,
    draws: Draws,
    /// Each with the values of its runs.
    tried: Vec<(Place, Vec<f64>)>,
    runs_left: usize,
}

pub fn search(
    factors: &[Factor],
    runs: usize,
    stream: Stream,
    landscape: &mut impl Landscape,
) -> Result<Found, Error> {
    let mut search = Search { factors, landscape, draws: stream.at(0), tried: Vec::new(), runs_left: runs };
    let share = |share: f64| (share * runs as f64).ceil() as usize;
    let for_pruning = factors.iter().filter(|factor| factor.chance < 1.0).count().min(runs / 10);

    let places = Vec::from_iter((0..share(EXPLORING)).map(|at| search.explore(at % 3 > 0)));
    search.landscape.look_closer(&places, PROBING[0])?;
    search.run(places)?;
    let ordinary = search.ranking().get(3 * search.tried.len() / 4).map(|(_, value)| *value);
    let leaders = search.leaders(LEADERS);
    if search.landscape.look_closer(&leaders, PROBING[1])? {
        // Their runs were on stand-ins that have since learnt more, so only their order still counts.
        search.run(leaders)?;
    }
    for left in (1..=REFINEMENTS).rev() {
        let (count, leaders) =
            (search.runs_left.saturating_sub(share(RACING) + for_pruning) / left, search.leaders(LEADERS));
        let places = Vec::from_iter((0..count).map(|at| match (at + 1) % EXPLORES_EVERY {
            0 => search.explore(true),
            _ => search.near(leaders.get(at / 2 % LEADERS)),
        }));
        search.run(places)?;
    }
    let mut finalists = search.leaders(search.runs_left.saturating_sub(for_pruning).min(LEADERS + 1));
    while finalists.len() > 1 && search.runs_left >= for_pruning + finalists.len() {
        search.run(finalists.clone())?;
        let kept = (finalists.len() - 1).max(2);
        finalists = search
            .ranking()
            .into_iter()
            .map(|(place, _)| place)
            .filter(|it| finalists.contains(it))
            .take(kept)
            .collect();
    }
    let mut ranking = search.ranking();
    ranking.sort_by_key(|(place, _)| !finalists.contains(place));
    if let Some((winner, value)) = ranking.first_mut() {
        search
            .prune(winner, ordinary.map_or(*value, |ordinary| ordinary + KEPT_LEAD * (*value - ordinary)))?;
        search.landscape.look_closer(std::slice::from_ref(winner), PROBING[2])?;
    }
    Ok(Found { ranking, runs: runs - search.runs_left })
}

pub fn random_place(factors: &[Factor], draws: &mut Draws) -> Place {
    factors.iter().map(|factor| draws.chance(factor.chance).then(|| random_knobs(factor, draws))).collect()
}

fn random_knobs(factor: &Factor, draws: &mut Draws) -> Vec<f64> {
    (0..factor.knobs).map(|_| draws.uniform()).collect()
}

/// From -1 to 1: the correlation of a setting with a high rank, over the places that have it.
fn lean(ranking: &[(Place, f64)], setting: impl Fn(&Place) -> Option<f64>) -> f64 {
    let height = |value: f64| ranking.iter().filter(|(_, other)| *other < value).count() as f64;
    let points =
        Vec::from_iter(ranking.iter().filter_map(|(place, value)| Some([setting(place)?, height(*value)])));
    let centre =
        [0, 1].map(|axis| prelaunch_stats::mean(points.iter().map(|point| point[axis])).unwrap_or(0.0));
    let moment =
        |a: usize, b: usize| points.iter().map(|it| (it[a] - centre[a]) * (it[b] - centre[b])).sum::<f64>();
    Some(moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt()).filter(|lean| lean.is_finite()).unwrap_or(0.0)
}

impl<L: Landscape> Search<'_, L> {
    /// Each once, on a seed of its own, while there are runs left. Gives their values.
    fn run(&mut self, places: Vec<Place>) -> Result<Vec<Option<f64>>, Error> {
        // Far from any experiment's own seeds, and small enough for any reader of JSON.
        let trial = |place| Trial { place, seed: self.draws.bits() >> 12 };
        let trials = Vec::from_iter(places.into_iter().take(self.runs_left).map(trial));
        self.runs_left -= trials.len();
        let values = self.landscape.values(&trials)?;
        for (Trial { place, .. }, value) in trials.into_iter().zip(&values) {
            match self.tried.iter_mut().find(|(known, _)| *known == place) {
                Some((_, values)) => values.extend(value),
                None => self.tried.push((place, Vec::from_iter(*value))),
            }
        }
        Ok(values)
    }

    fn ranking(&self) -> Vec<(Place, f64)> {
        let mean = |(place, values): &(Place, Vec<f64>)| {
            Some((place.clone(), prelaunch_stats::mean(values.iter().copied())?))
        };
        let mut ranking = Vec::from_iter(self.tried.iter().filter_map(mean));
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    fn leaders(&self, count: usize) -> Vec<Place> {
        self.ranking().into_iter().take(count).map(|(place, _)| place).collect()
    }

    fn explore(&mut self, is_bold: bool) -> Place {
        let mut place = random_place(self.factors, &mut self.draws);
        for knob in place.iter_mut().flatten().flatten().filter(|_| is_bold) {
            *knob = if self.draws.chance(AT_AN_END) { knob.round() } else { *knob };
        }
        place
    }

    /// Most knobs are turned a little, and about one factor is drawn afresh. What goes with high values is favoured.
    fn near(&mut self, leader: Option<&Place>) -> Place {
        let ranking = self.ranking();
        let (draws, afresh) = (&mut self.draws, 1.0 / self.factors.len().max(2) as f64);
        let Some(leader) = leader else { return random_place(self.factors, draws) };
        let moved = |(at, (factor, knobs)): (usize, (&Factor, &Option<Vec<f64>>))| {
            let helps = lean(&ranking, |place| Some(place[at].is_some().into()));
            let knobs = match knobs {
                None => draws
                    .chance(2.0 * afresh * factor.chance + helps.max(0.0))
                    .then(|| random_knobs(factor, draws)),
                Some(_) if draws.chance(afresh - helps) => {
                    draws.chance(factor.chance).then(|| random_knobs(factor, draws))
                }
                Some(knobs) => Some(knobs.clone()),
            };
            let turned = |(knob, position): (usize, f64)| {
                let pull = PULL * lean(&ranking, |place| Some(place[at].as_ref()?[knob]));
                (position + pull * draws.uniform() + STEP * draws.normal()).clamp(0.0, 1.0)
            };
            knobs.map(|knobs| knobs.into_iter().enumerate().map(turned).collect())
        };
        self.factors.iter().zip(leader).enumerate().map(moved).collect()
    }

    /// Leaves out each factor without which a run still reaches `enough`. The last ones are tried first.
    fn prune(&mut self, winner: &mut Place, enough: f64) -> Result<(), Error> {
        for at in (0..winner.len()).rev().filter(|&at| self.factors[at].chance < 1.0) {
            let mut without = winner.clone();
            if without[at].take().is_some()
                && without.iter().any(Option::is_some)
                && self.run(vec![without.clone()])?.first().copied().flatten() >= Some(enough)
            {
                *winner = without;
            }
        }
        Ok(())
    }
}
