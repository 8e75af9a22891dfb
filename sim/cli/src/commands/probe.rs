//! `probe`.

use std::io::Write;

use clap::Args;

use crate::args::{ExecutionArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct ProbeArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How many points, and so calls for each prompt [default: the cohort's samples, or 200]
    #[arg(long, value_name = "N")]
    points: Option<u32>,
    /// Label the replies with this [model.NAME] of the scenario, instead of the fixed rules
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn probe(args: &ProbeArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        (options.points, options.judge) = (args.points, args.judge.clone());
        prelaunch_runner::probe(&args.scenario.path, &options)
    })?;
    let invalid = finished.result.invalid_because();
    let shown = show(finished, args.scenario.json, print::probe, out);
    invalid.map_or(shown, |reason| Err(Failure::Invalid(reason)))
}
