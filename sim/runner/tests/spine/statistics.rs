//! How often whole experiments are called different, with and without a real effect.

use std::ops::Range;

use prelaunch_analysis::Arm;
use prelaunch_core::Time;
use prelaunch_drive::{NoHost, Simulation};
use prelaunch_project::{Project, Setup};
use prelaunch_runner::{Chain, Effect, Measures, Options, Verdict};
use prelaunch_stats::Spread;

const SEEDS: u64 = 6;

/// Vaults trade more when others do, so their decisions are not independent.
const PROFILE: &str = "
    format = 1
    act = { bias = -1.5, trading_activity = 2.0, crowd_activity = 1.5 }
    part = { buy = -2.0 }
    taste = { activity = 0.5 }";

const SCENARIO: &str = "
    duration = '40m'
    market.tokens = ['A', 'B']
    cohort.crowd = { vaults = 8, profile = 'profile.toml' }
    experiment.primary = 'trade_rate'
    [variant.base]
    [variant.other]";

/// The primary row of each experiment. No two share a seed.
fn experiments(numbers: Range<u64>, change: &str) -> Vec<Effect> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, text) in [("profile.toml", PROFILE), ("scenario.toml", &format!("{SCENARIO}\n{change}"))] {
        std::fs::write(folder.path().join(name), text).expect("a writable folder");
    }
    let project =
        Project::load(&folder.path().join("scenario.toml"), &Options::default()).expect("it is valid");
    let experiment = |number: u64| {
        let seeds = number * SEEDS..(number + 1) * SEEDS;
        let runs = |setup: &Setup| seeds.clone().map(|seed| measure(&setup.with_seed(seed))).collect();
        let runs: Vec<Vec<Measures>> = project.setups.iter().map(runs).collect();
        let arms = std::iter::zip(["base", "other"], &runs);
        let arms: Vec<Arm> =
            arms.map(|(name, runs)| Arm { name, runs: runs.iter().map(Some).collect() }).collect();
        prelaunch_analysis::compare(&arms, project.experiment(), Spread::OverSeeds).swap_remove(0)
    };
    numbers.map(experiment).collect()
}

fn measure(setup: &Setup) -> Measures {
    let mut simulation = Simulation::new(setup, Chain::Native).expect("the chain starts");
    simulation.advance(&mut NoHost, Time::NEVER).expect("no invariant breaks");
    simulation.meter.measures()
}

#[test]
fn variants_that_differ_by_chance_alone_are_called_different_one_time_in_twenty() {
    let effects = experiments(0..200, "decision_stream = 1");
    let different =
        effects.iter().filter(|effect| matches!(effect.verdict, Verdict::Higher | Verdict::Lower));
    let (different, below_half) = (different.count(), effects.iter().filter(|it| it.p < Some(0.5)).count());
    println!("of 200, {different} were called different and {below_half} had p below one half");
    // A right test falls outside each of these bounds less than 3 times in 1,000.
    assert!((2..=20).contains(&different) && (78..=122).contains(&below_half));
}

#[test]
fn a_planted_effect_is_found() {
    let effects = experiments(0..20, "decision_stream = 1\ncohort.crowd.sliders.trading_activity = 4");
    let found = effects.iter().filter(|effect| effect.verdict == Verdict::Higher).count();
    assert!(found >= 16 && effects.iter().all(|effect| effect.difference > Some(0.0)), "{found} of 20");
}
