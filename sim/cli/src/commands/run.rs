//! `run`.

use std::io::Write;

use clap::Args;

use crate::args::{ExecutionArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub scenario: ScenarioArgs,
    /// Use this seed instead of the scenario's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Run this variant instead of the baseline
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

pub fn run(args: &RunArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        (options.seed, options.variant) = (args.seed, args.variant.clone());
        prelaunch_runner::run(&args.scenario.path, &options)
    })?;
    show(finished, args.scenario.json, print::summary, out)
}
