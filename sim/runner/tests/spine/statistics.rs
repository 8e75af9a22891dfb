//! How often whole experiments are called different, with and without a real effect.

use std::ops::Range;

use prelaunch_analysis::{Arm, Family, Run};
use prelaunch_core::Time;
use prelaunch_drive::{NoHost, Simulation};
use prelaunch_project::{Project, Setup};
use prelaunch_runner::{Chain, Effect, Measures, Metric, Options, Verdict};
use prelaunch_scenario::Experiment;

/// Vaults trade more when others do, so their decisions are not independent.
const PROFILE: &str = "
    format = 1
    act = { bias = -1.5, trading_activity = 2.0, crowd_activity = 1.5 }
    part = { buy = -2.0 }
    taste = { activity = 0.5 }";

/// It is so small that counts often tie, and a cascade is rare.
const SCENARIO: &str = "
    duration = '30m'
    market.tokens = ['A', 'B']
    cohort.crowd = { vaults = 15, profile = 'profile.toml', holdings.A = 1000000 }
    experiment.primary = 'trade_rate'
    [variant.base]
    [variant.other]
    decision_stream = 1";

/// A rate, a small count and a rare count.
const STUDIED: [Metric; 3] = [Metric::TradeRate, Metric::PeakBuyers, Metric::SellCascades];

/// Both variants on many seeds, from which experiments of any size are cut.
struct Study {
    experiment: Experiment,
    runs: Vec<Vec<(String, Measures)>>,
}

impl Study {
    fn run(seeds: u64, change: &str) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        for (name, text) in [("profile.toml", PROFILE), ("scenario.toml", &format!("{SCENARIO}\n{change}"))] {
            std::fs::write(folder.path().join(name), text).expect("a writable folder");
        }
        let project =
            Project::load(&folder.path().join("scenario.toml"), &Options::default()).expect("it is valid");
        let runs = |setup: &Setup| (0..seeds).map(|seed| measure(&setup.with_seed(seed))).collect();
        Self { experiment: project.experiment().clone(), runs: project.setups.iter().map(runs).collect() }
    }

    /// The rows of each experiment. No two share a seed.
    fn experiments(&self, seeds: usize, primary: Metric) -> Vec<Vec<Effect>> {
        let experiment = Experiment { primary, ..self.experiment.clone() };
        let compare =
            |first: usize| prelaunch_analysis::compare(&self.arms(first..first + seeds), &experiment);
        (0..self.runs[0].len() / seeds).map(|number| compare(number * seeds)).collect()
    }

    fn arms(&self, seeds: Range<usize>) -> [Arm<'_>; 2] {
        [0, 1].map(|at| {
            let runs =
                self.runs[at][seeds.clone()].iter().map(|(digest, measures)| Some(Run { digest, measures }));
            Arm { name: ["base", "other"][at], runs: runs.collect(), ..Arm::default() }
        })
    }

    /// The share of experiments whose interval for the baseline's own mean misses its mean over all the seeds.
    fn missed(&self, seeds: usize, metric: Metric) -> Share {
        let all = self.runs[0].len();
        let truth = self.arms(0..all)[0].column(metric, None, None).mean().expect("each run has a value");
        Share::of((0..all / seeds).map(|number| {
            let interval =
                self.arms(number * seeds..(number + 1) * seeds)[0].column(metric, None, None).interval();
            interval.is_none_or(|[low, high]| truth < low || high < truth)
        }))
    }
}

fn measure(setup: &Setup) -> (String, Measures) {
    let mut simulation = Simulation::new(setup, Chain::Native).expect("the chain starts");
    simulation.advance(&mut NoHost, Time::NEVER).expect("no invariant breaks");
    (simulation.digest.value(), simulation.meter.measures())
}

struct Share {
    times: f64,
    out_of: f64,
}

impl Share {
    fn of(trials: impl ExactSizeIterator<Item = bool>) -> Self {
        Self { out_of: trials.len() as f64, times: trials.filter(|&happened| happened).count() as f64 }
    }

    /// A true rate of 5% lies three standard errors above itself about twice in 1,000 tries.
    #[track_caller]
    fn assert_at_most_one_in_twenty(&self, what: &str) {
        println!("{what}: {:.1}% of {}", 100.0 * self.times / self.out_of, self.out_of);
        assert!(self.times <= 0.05 * self.out_of + 3.0 * (0.05 * 0.95 * self.out_of).sqrt(), "{what}");
    }
}

fn is_finding(effect: &Effect) -> bool {
    matches!(effect.verdict, Verdict::Higher | Verdict::Lower)
}

#[test]
fn variants_that_differ_by_chance_alone_are_called_different_at_most_one_time_in_twenty() {
    let runs = std::env::var("PRELAUNCH_NULL_SEEDS").map_or(1500, |seeds| seeds.parse().expect("a number"));
    let study = Study::run(runs, "");
    let cascades = study.arms(0..runs as usize)[0].column(Metric::SellCascades, None, None).mean().unwrap();
    println!("a run has {cascades:.3} cascades");
    assert!((0.02..0.4).contains(&cascades), "the count must be rare, and yet occur");
    for seeds in [2, 3, 10] {
        for primary in STUDIED {
            let experiments = study.experiments(seeds, primary);
            Share::of(experiments.iter().map(|rows| is_finding(&rows[0])))
                .assert_at_most_one_in_twenty(&format!("{seeds} seeds, a finding on {primary}"));
            study
                .missed(seeds, primary)
                .assert_at_most_one_in_twenty(&format!("{seeds} seeds, a wrong level of {primary}"));
            for row in experiments.iter().flatten().filter(|row| row.verdict != Verdict::Identical) {
                assert!(row.p != Some(0.0) && row.interval.is_none_or(|[low, high]| low < high), "{row:?}");
            }
        }
        let experiments = study.experiments(seeds, Metric::TradeRate);
        for family in [Family::Headline, Family::Exploratory] {
            Share::of(
                experiments.iter().map(|rows| rows.iter().any(|row| row.family == family && is_finding(row))),
            )
            .assert_at_most_one_in_twenty(&format!("{seeds} seeds, any {family} finding"));
        }
    }
    // An estimator that never finds anything would pass all of the above.
    let low_p = Share::of(study.experiments(10, Metric::TradeRate).iter().map(|rows| rows[0].p < Some(0.5)));
    assert!((low_p.times / low_p.out_of - 0.5).abs() < 0.13);
}

#[test]
fn a_planted_effect_is_found() {
    let experiments =
        Study::run(120, "cohort.crowd.sliders.trading_activity = 4").experiments(6, Metric::TradeRate);
    let found = experiments.iter().filter(|rows| rows[0].verdict == Verdict::Higher).count();
    assert!(found >= 16 && experiments.iter().all(|rows| rows[0].difference > Some(0.0)), "{found} of 20");
}
