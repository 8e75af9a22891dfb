//! How often a comparison of fitted agents finds a planted effect, covers it, and finds one that is not there.
//!
//!     cargo run --release -p prelaunch-benches --example fitted_study -- --replies 5000 --many-seeds
//!
//! A scripted rule takes the model's place, so the true effect can be had by running the rule in every vault.

mod market;
mod rule;

use clap::Parser;
use market::Result;
use prelaunch_analysis::Measures;
use prelaunch_core::Metric;
use prelaunch_project::{Project, Setup};
use prelaunch_stats::{ALPHA, IntervalEstimate, Spread, estimate_difference};
use prelaunch_study::Fits;
use rule::Rule;

const SEEDS: usize = 8;
const MANY_SEEDS: usize = 32;
/// The seeds on which a knob is set, and then others on which the true effect is measured.
const TUNING: std::ops::Range<u64> = 1_000_000..1_000_012;
const TRUTH: std::ops::Range<u64> = 2_000_000..2_000_060;

/// The metric, the effect that is aimed at, the knob that gives it, and a first turn of that knob.
type Plant = (Metric, f64, fn(&mut Rule) -> &mut f64, f64);
const PLANTS: [Plant; 3] = [
    (Metric::Paralysis, -0.025, |rule| &mut rule.eagerness, 0.4),
    (Metric::CapitalDeployment, 0.08, |rule| &mut rule.appetite, 0.15),
    (Metric::Herding, 0.066, |rule| &mut rule.chase, 0.25),
];

#[derive(Parser)]
struct Args {
    /// For each prompt; repeat it to compare budgets
    #[arg(long, default_value = "5000")]
    replies: Vec<u32>,
    #[arg(long, default_value_t = 100)]
    experiments: u64,
    /// Also judge the equal prompts on 32 seeds
    #[arg(long)]
    many_seeds: bool,
    /// Instead, plant only the effect on deployment, and judge it on 8, 16 and 32 seeds
    #[arg(long, conflicts_with = "many_seeds")]
    by_seeds: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let direct = market::project(&[Rule::BASE], 10)?;
    let (tuning, base) =
        (direct_runs(&direct, Rule::BASE, TUNING)?, direct_runs(&direct, Rule::BASE, TRUTH)?);
    let trade_rate = base.iter().map(|run| value(run, Metric::TradeRate)).sum::<f64>() / base.len() as f64;
    println!("{}. The rule trades on {:.1}% of polls.", market::SIZE, 100.0 * trade_rate);

    if args.by_seeds {
        let (rule, truth) = planted(PLANTS[1], &direct, &tuning, &base)?;
        return args.replies.iter().try_for_each(|&replies| by_seeds(rule, truth, replies, args.experiments));
    }

    // The baseline, an equal prompt, and then one for each planted effect.
    let (mut rules, mut truths) = (vec![Rule::BASE; 2], Vec::new());
    for plant in PLANTS {
        let (rule, truth) = planted(plant, &direct, &tuning, &base)?;
        rules.push(rule);
        truths.push(truth);
    }
    for &replies in &args.replies {
        let project = market::project(&rules, replies)?;
        let experiments =
            (0..args.experiments).map(|number| experiment(&project, &rules, number, args.many_seeds));
        report(replies, &experiments.collect::<Result<Vec<_>>>()?, &truths);
    }
    Ok(())
}

/// The rule with this effect, and the effect's true size.
fn planted(
    plant @ (metric, ..): Plant,
    direct: &Project,
    tuning: &[Measures],
    base: &[Measures],
) -> Result<(Rule, f64)> {
    let rule = tuned(plant, direct, tuning)?;
    let truth = test(base, &direct_runs(direct, rule, TRUTH)?, metric, Spread::OverSeeds);
    println!("True effect on {metric}: {:+.4}, within {:.4}", truth.value, half_width(&truth));
    Ok((rule, truth.value))
}

/// More seeds leave a fit's error as it is, and only measure it better. This shows what that is worth.
fn by_seeds(rule: Rule, truth: f64, replies: u32, experiments: u64) -> Result<()> {
    let rules = [Rule::BASE, rule];
    let project = market::project(&rules, replies)?;
    let mut tallies = [SEEDS, 2 * SEEDS, MANY_SEEDS].map(|seeds| (seeds, 0, 0));
    for number in 0..experiments {
        let fits = market::fit(&project, &rules, number)?;
        let (base, variant) = (
            refitted_runs(&fits, &project.setups[0], number, MANY_SEEDS)?,
            refitted_runs(&fits, &project.setups[1], number, MANY_SEEDS)?,
        );
        for (seeds, found, covered) in &mut tallies {
            let test = test(&base[..*seeds], &variant, PLANTS[1].0, Spread::OverRefits);
            *found += u32::from(finds(&test, truth));
            *covered += u32::from(covers(&test, truth));
        }
        eprintln!("experiment {}", number + 1);
    }
    for (seeds, found, covered) in tallies {
        println!(
            "{replies} replies, {seeds} seeds: found in {found} and covered in {covered} of {experiments} experiments"
        );
    }
    Ok(())
}

fn refitted_runs(fits: &Fits, setup: &Setup, experiment: u64, seeds: usize) -> Result<Vec<Measures>> {
    (100 * experiment..).take(seeds).map(|seed| market::run_fitted(&fits.refit(setup, seed))).collect()
}

fn finds(test: &IntervalEstimate, truth: f64) -> bool {
    test.p < ALPHA && test.value * truth > 0.0
}

fn covers(test: &IntervalEstimate, truth: f64) -> bool {
    (test.value - truth).abs() <= half_width(test)
}

/// Two secant steps toward the effect that is aimed at.
fn tuned((metric, aim, knob, mut turn): Plant, direct: &Project, base: &[Measures]) -> Result<Rule> {
    let turned = |turn: f64| {
        let mut rule = Rule::BASE;
        *knob(&mut rule) += turn;
        rule
    };
    for _ in 0..2 {
        turn *=
            aim / test(base, &direct_runs(direct, turned(turn), TUNING)?, metric, Spread::OverSeeds).value;
    }
    Ok(turned(turn))
}

fn direct_runs(direct: &Project, rule: Rule, seeds: std::ops::Range<u64>) -> Result<Vec<Measures>> {
    seeds.map(|seed| market::run_directly(&direct.setups[0].with_seed(seed), rule)).collect()
}

struct Experiment {
    /// Beside [`PLANTS`]: each as the primary metric of a comparison with the baseline.
    planted: Vec<IntervalEstimate>,
    equal: Vec<IntervalEstimate>,
    equal_on_many_seeds: Vec<IntervalEstimate>,
}

fn experiment(project: &Project, rules: &[Rule], number: u64, many_seeds: bool) -> Result<Experiment> {
    eprintln!("experiment {}", number + 1);
    let fits = market::fit(project, rules, number)?;
    let arm = |at: usize| {
        refitted_runs(
            &fits,
            &project.setups[at],
            number,
            if many_seeds && at < 2 { MANY_SEEDS } else { SEEDS },
        )
    };
    let arms = (0..rules.len()).map(arm).collect::<Result<Vec<_>>>()?;
    let judge = |arm: usize, plant: usize, seeds: usize| {
        test(&arms[0][..seeds], &arms[arm], PLANTS[plant].0, Spread::OverRefits)
    };
    let plants = || 0..PLANTS.len();
    Ok(Experiment {
        planted: plants().map(|plant| judge(2 + plant, plant, SEEDS)).collect(),
        equal: plants().map(|plant| judge(1, plant, SEEDS)).collect(),
        equal_on_many_seeds: plants()
            .filter(|_| many_seeds)
            .map(|plant| judge(1, plant, MANY_SEEDS))
            .collect(),
    })
}

fn report(replies: u32, experiments: &[Experiment], truths: &[f64]) {
    println!("\n{replies} replies for each prompt, {} experiments\n", experiments.len());
    println!(
        "| Metric | True | Mean estimate | Half-width | Found | Covered | False alarms, {SEEDS} seeds | {MANY_SEEDS} seeds |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (at, (&truth, (metric, ..))) in truths.iter().zip(PLANTS).enumerate() {
        let mean = |of: &dyn Fn(&Experiment) -> f64| {
            experiments.iter().map(of).sum::<f64>() / experiments.len() as f64
        };
        let share =
            |holds: &dyn Fn(&Experiment) -> bool| format!("{:.0}%", 100.0 * mean(&|each| holds(each).into()));
        let on_many = !experiments[0].equal_on_many_seeds.is_empty();
        println!(
            "| `{metric}` | {truth:+.4} | {:+.4} | {:.4} | {} | {} | {} | {} |",
            mean(&|each| each.planted[at].value),
            mean(&|each| half_width(&each.planted[at])),
            share(&|each| finds(&each.planted[at], truth)),
            share(&|each| covers(&each.planted[at], truth)),
            share(&|each| each.equal[at].p < ALPHA),
            if on_many { share(&|each| each.equal_on_many_seeds[at].p < ALPHA) } else { "-".to_owned() },
        );
    }
}

fn test(baseline: &[Measures], variant: &[Measures], metric: Metric, spread: Spread) -> IntervalEstimate {
    let differences = baseline.iter().zip(variant).map(|(a, b)| value(b, metric) - value(a, metric));
    let step = baseline[0].out_of.step(metric);
    estimate_difference(&differences.collect::<Vec<_>>(), spread, step).expect("there are several seeds")
}

fn value(run: &Measures, metric: Metric) -> f64 {
    run.get(metric, None, None).expect("this market always has the headline metrics")
}

fn half_width(test: &IntervalEstimate) -> f64 {
    test.interval[1] - test.value
}
