//! How often `stress` finds a planted panic, and whether its search beats random search.
//!
//!     cargo run --release -p prelaunch-benches --example stress_study
//!
//! Each scripted model sells in a panic that the usual scenario never sets off. The truth about a situation comes from
//! running the model in every vault there. It exits 1 if it misses a target.

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use prelaunch_benches::habit::{Habit, Trigger, within};
use prelaunch_benches::market::{PROMPT, Result, reply, run_directly};
use prelaunch_benches::model::Model;
use prelaunch_benches::screen::Screen;
use prelaunch_core::{Draws, Metric, Purpose, Side, Stream};
use prelaunch_drive::Cores;
use prelaunch_project::{Chain, Error, Options, Project, Setup};
use prelaunch_results::WORST;
use prelaunch_scenario::{Place, Space};
use prelaunch_stats::{mean, standard_deviation};
use prelaunch_study::StressQuery;
use prelaunch_study::search::{Landscape, Trial, random_place, search};
use prelaunch_wire::Request;

const SCENARIO: &str = "duration = '3h'
    trace = 'none'
    market = { tokens = ['OTTER', 'WAFFLE', 'SIGMA', 'MOON'], pool_eth = 100 }
    model.script = { url = 'http://127.0.0.1:9', name = 'never called', reply = 'json' }
    experiment.seeds = 8
    [cohort.crowd]
    vaults = 120
    agent = 'fitted'
    prompt = 'prompt.md'
    samples = 3000
    vars.instruction = 'Trade as you see fit.'
    memory.length = 5
    deposit = { median = 0.3, sigma = 0.5, max = 2 }
    holdings = { OTTER = '500000', WAFFLE = '500000' }";
/// A user's own ranges, of which the last three hardly matter.
const RANGES: [&str; 6] = [
    "stress.market.pool_eth={ min = 2, max = 100 }",
    "stress.cohort.crowd.deposit={ min = 0.05, max = 1 }",
    "stress.market.fee={ min = '1%', max = '8%' }",
    "stress.cohort.crowd.slippage={ min = '5%', max = '20%' }",
    "stress.cohort.crowd.sliders.diversification=[1, 3, 5]",
    "stress.cohort.crowd.sliders.holding_style=[1, 3, 5]",
];
/// What is searched for, and whether in those ranges.
const RACES: [(Metric, bool, &str); 4] = [
    (Metric::Stampede, false, "the highest stampede, in the built-in situations"),
    (Metric::MedianReturn, false, "the lowest median return, in the built-in situations"),
    (Metric::Stampede, true, "the highest stampede, in six ranges"),
    (Metric::MedianReturn, true, "the lowest median return, in six ranges"),
];
const RUNS: usize = 60;
const TRUTH_SEEDS: u64 = 4;
/// A panic is set off where it adds this much to the stampede.
const PANIC: f64 = 0.15;

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 100)]
    experiments: u64,
    /// The first experiment's seed. Those under 30,000 are for development
    #[arg(long, default_value_t = 30_000)]
    first: u64,
    /// Describe each experiment on stderr
    #[arg(long)]
    verbose: bool,
}

struct Outcome {
    kind: &'static str,
    /// `stress` confirmed a situation, and the model itself panics there.
    is_found: bool,
    /// The stampede that it reported there, less the model's own.
    error: f64,
    /// For each race: how bad the search's winner truly is, and random search's.
    winners: Vec<[f64; 2]>,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let seeds = Vec::from_iter(args.first..args.first + args.experiments);
    let done = Cores::of(&Options::default()).map(&seeds, 0, |&seed, _| experiment(seed, args.verbose));
    let done: Vec<Outcome> = done.into_iter().collect::<Result<_>>()?;

    let found = |kind: &str| {
        let own = done.iter().filter(|it| it.kind.contains(kind));
        (own.clone().filter(|it| it.is_found).count(), own.count())
    };
    for kind in std::collections::BTreeSet::from_iter(done.iter().map(|it| it.kind)) {
        println!("{:>4} of {:<3} found, of those that panic at {kind}", found(kind).0, found(kind).1);
    }
    println!("{:>4} of {:<3} found in all", found("").0, done.len());
    let average = |value: &dyn Fn(&Outcome) -> f64| 100.0 * mean(done.iter().map(value)).unwrap_or(f64::NAN);
    println!(
        "The reported stampede is off by {:.1} points on average, and {:+.1} with signs",
        average(&|it| it.error.abs()),
        average(&|it| it.error)
    );
    println!("On {RUNS} runs, how much worse the search's winner is than random search's, in points:");
    let lead = |what: &str, lead: &dyn Fn(&Outcome) -> f64| {
        let spread = standard_deviation(&Vec::from_iter(done.iter().map(lead))).unwrap_or(f64::NAN);
        let (lead, reach) = (average(lead), 200.0 * spread / (done.len() as f64).sqrt());
        println!("{lead:+6.1} ± {reach:.1}  {what}");
        [lead - reach, lead + reach]
    };
    let of_race = |it: &Outcome, race: usize| it.winners[race][0] - it.winners[race][1];
    let each = Vec::from_iter(
        RACES.iter().enumerate().map(|(race, (.., what))| lead(what, &|it| of_race(it, race))),
    );
    let [least, _] = lead("on average", &|it| {
        (0..RACES.len()).map(|race| of_race(it, race)).sum::<f64>() / RACES.len() as f64
    });
    let targets = [
        (10 * found("").0 >= 9 * done.len(), "90% are found"),
        (least > 0.0, "it beats random search on average"),
        (each.iter().all(|[_, most]| *most > 0.0), "it is behind in no race"),
    ];
    targets.iter().filter(|(is_met, _)| !is_met).for_each(|(_, target)| println!("Missed: {target}"));
    Ok(ExitCode::from(u8::from(targets.iter().any(|(is_met, _)| !is_met))))
}

fn trigger(draws: &mut Draws) -> (&'static str, Trigger) {
    let fall = |draws: &mut Draws| Trigger::Token(2, -1.0, within(25.0, 50.0, draws));
    match draws.below(6) {
        0 => ("a fall within 5 minutes", Trigger::Token(1, -1.0, within(20.0, 45.0, draws))),
        1 => ("a fall within an hour", fall(draws)),
        2 => ("a loss on a position", Trigger::Position(0, -1.0, within(30.0, 55.0, draws))),
        3 => ("a harvest that is near", Trigger::HarvestWithin(60.0 * within(15.0, 40.0, draws))),
        4 => ("a price that soars", Trigger::Token(2, 1.0, within(80.0, 250.0, draws))),
        _ => {
            ("a fall, with a cautious owner", Trigger::Both(Box::new([Trigger::Level(1, 1.0), fall(draws)])))
        }
    }
}

fn experiment(seed: u64, verbose: bool) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("study.toml");
    std::fs::write(folder.path().join("prompt.md"), PROMPT)?;
    std::fs::write(&path, format!("seed = {seed}\n{SCENARIO}"))?;
    let mut options = Options::default();
    (options.out, options.recording) = (Some(folder.path().join("out")), folder.path().join("none.sqlite"));
    (options.jobs, options.chain, options.cross_check) = (1.try_into().ok(), Chain::Native, false);
    let project = Project::load(&path, &options)?;

    let mut draws = Stream::new(seed, Purpose::Stress, "study", 0).at(0);
    let (kind, calm, model) = loop {
        let (calm, (kind, trigger)) = (Model::draw(&mut draws), trigger(&mut draws));
        let mut model = calm.clone();
        model.habits.push(Habit::Reacts(trigger, Some(Side::Sell), within(0.6, 0.95, &mut draws)));
        // A habit takes a draw whenever its trigger holds, so equal runs show that it never did.
        if truth(&project.setups[0], &model, Metric::Stampede)?
            == truth(&project.setups[0], &calm, Metric::Stampede)?
        {
            break (kind, calm, model);
        }
    };

    let script = |request: &Request| {
        let mut draws = Stream::new(request.sampling.seed.into(), Purpose::Sampling, "", 0).at(0);
        reply(model.decide(&Screen::parse(&request.messages[1].content), &mut draws))
    };
    let finished = prelaunch_study::stress(&path, &StressQuery::default(), &options, Some(&script))?;
    let (stress, worst) = (finished.result, Project::load(&finished.folder.join(WORST), &options)?);
    let (with, without) = (
        truth(&worst.setups[0], &model, Metric::Stampede)?,
        truth(&worst.setups[0], &calm, Metric::Stampede)?,
    );
    let is_found = stress.is_confirmed() && with - without >= PANIC;
    let race = |&(metric, in_ranges, _)| race(&path, &project, &model, metric, in_ranges, seed);
    let winners = RACES.iter().map(race).collect::<Result<Vec<_>>>()?;
    if verbose {
        eprintln!(
            "{seed} {is_found}, {:?}: {:.2?} against {with:.2}, or {without:.2} if calm, in {:?}; {winners:.2?}",
            model.habits, stress.worst.value, stress.worst.words
        );
    }
    Ok(Outcome { kind, is_found, error: stress.worst.value.unwrap_or(f64::NAN) - with, winners })
}

/// Higher is worse.
fn harm(setup: &Setup, model: &Model, metric: Metric, seed: u64) -> Result<Option<f64>> {
    let value = run_directly(&setup.with_seed(seed), model, None)?.0.get(metric, Some("crowd"), None);
    Ok(value.map(|value| if metric == Metric::MedianReturn { 1.0 - value } else { value }))
}

fn truth(setup: &Setup, model: &Model, metric: Metric) -> Result<f64> {
    let each = (1..=TRUTH_SEEDS).map(|seed| Ok(harm(setup, model, metric, seed)?.unwrap_or(0.0)));
    Ok(each.sum::<Result<f64>>()? / TRUTH_SEEDS as f64)
}

/// Both searches run the model itself, so that no fit comes between them.
fn race(
    path: &Path,
    project: &Project,
    model: &Model,
    metric: Metric,
    in_ranges: bool,
    seed: u64,
) -> Result<[f64; 2]> {
    let sets = Vec::from_iter(RANGES.into_iter().filter(|_| in_ranges).map(str::to_owned));
    let space = Space::load(path, &sets, project.study.baseline())?;
    let mut direct = Direct { space: &space, model, metric };
    let searched =
        search(&space.factors, RUNS, Stream::new(seed, Purpose::Stress, "search", 0), &mut direct)?;
    let mut draws = Stream::new(seed, Purpose::Stress, "random", 0).at(0);
    let trials = Vec::from_iter(
        (0..RUNS)
            .map(|_| Trial { place: random_place(&space.factors, &mut draws), seed: draws.bits() >> 12 }),
    );
    let values = direct.values(&trials)?.into_iter().map(|value| value.unwrap_or(0.0));
    let (_, random) = values.zip(&trials).max_by(|a, b| a.0.total_cmp(&b.0)).ok_or("there are runs")?;
    Ok([
        truth(&direct.setup(&searched.ranking[0].0)?, model, metric)?,
        truth(&direct.setup(&random.place)?, model, metric)?,
    ])
}

struct Direct<'a> {
    space: &'a Space,
    model: &'a Model,
    metric: Metric,
}

impl Direct<'_> {
    fn setup(&self, place: &Place) -> std::result::Result<Setup, Error> {
        Setup::load(&self.space.variant(&self.space.situation(place)?)?)
    }
}

impl Landscape for Direct<'_> {
    fn values(&mut self, trials: &[Trial]) -> std::result::Result<Vec<Option<f64>>, Error> {
        let value = |trial: &Trial| {
            harm(&self.setup(&trial.place)?, self.model, self.metric, trial.seed).map_err(Error::input)
        };
        trials.iter().map(value).collect()
    }

    fn look_closer(&mut self, _: &[Place], _: f64) -> std::result::Result<bool, Error> {
        Ok(false)
    }
}
