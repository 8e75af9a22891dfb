//! How often a comparison of fitted agents is right about habits that nobody told it of.
//!
//!     cargo run --release -p prelaunch-benches --example fitted_study
//!
//! A seeded generator makes scripted models, which read the prompt's text. The truth comes from running each in every
//! vault. It exits 1 if it misses a target.

mod experiment;
mod tally;

use std::process::ExitCode;

use clap::Parser;
use experiment::{Case, Outcome};
use prelaunch_benches::market::{self, Result};
use prelaunch_drive::Cores;
use prelaunch_project::Options;
use tally::Trial;

/// The targets hold at this budget.
const REPLIES: u32 = 3000;

#[derive(Parser)]
struct Args {
    /// For each prompt; repeat it to compare budgets
    #[arg(long, default_values_t = [REPLIES])]
    replies: Vec<u32>,
    /// With a planted habit
    #[arg(long, default_value_t = 120)]
    experiments: u64,
    /// With equal prompts
    #[arg(long, default_value_t = 100)]
    equal: u64,
    /// The first experiment's seed. Those under 10,000 are for development
    #[arg(long, default_value_t = 10_000)]
    first: u64,
    /// Describe each experiment on stderr
    #[arg(long)]
    verbose: bool,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let projects =
        args.replies.iter().map(|&replies| market::project(replies)).collect::<Result<Vec<_>>>()?;

    let plan = Vec::from_iter(
        (0..args.experiments + args.equal).map(|at| (args.first + at, at >= args.experiments)),
    );
    let done = Cores::of(&Options::default()).map(&plan, 0, |&(number, are_equal), _| {
        let case = Case::draw(&projects[0], number, are_equal)?;
        let outcomes = projects.iter().map(|project| case.fitted(project)).collect::<Result<Vec<_>>>()?;
        outcomes.iter().filter(|_| args.verbose).for_each(|outcome| describe(Trial { case: &case, outcome }));
        Ok((case, outcomes))
    });
    let done: Vec<(Case, Vec<Outcome>)> = done.into_iter().collect::<Result<_>>()?;

    let mut missed = Vec::new();
    for (at, &replies) in args.replies.iter().enumerate() {
        println!("{}, with {replies} replies for each prompt.\n", market::SIZE);
        let trials = done.iter().map(|(case, outcomes)| Trial { case, outcome: &outcomes[at] });
        let (equal, planted): (Vec<_>, Vec<_>) = trials.partition(|trial| trial.case.planted.is_empty());
        missed.extend(tally::report(&planted, &equal).into_iter().filter(|_| replies == REPLIES));
    }
    missed.iter().for_each(|target| println!("Missed: {target}"));
    Ok(ExitCode::from(u8::from(!missed.is_empty())))
}

fn describe(trial @ Trial { case, outcome }: Trial<'_>) {
    let mut lines =
        vec![format!("experiment {}: {:?} beside {:?}", case.number, case.planted, case.models[0].habits)];
    lines.extend(outcome.effects.iter().enumerate().map(|(at, effect)| {
        format!(
            "{}{}: {:+.3} in {:+.3?}, errors {:.3?}; covered {}, found {:?}",
            effect.metric,
            if at == case.primary_at() { " (primary)" } else { "" },
            case.truths[at].effect,
            effect.interval.unwrap_or_default(),
            [effect.fit_error, effect.market_error].map(Option::unwrap_or_default),
            trial.covers(at),
            trial.finds(at),
        )
    }));
    lines.push(format!("named first {}", trial.names_it()));
    lines.extend(outcome.habits.iter().map(|(habit, _)| format!("habit: {}", habit.text)));
    lines.extend(outcome.check.findings.iter().map(|finding| format!("check: {finding}")));
    eprintln!("{}", lines.join("\n    "));
}
