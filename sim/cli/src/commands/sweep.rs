//! `sweep`.

use std::io::Write;

use clap::Args;
use prelaunch_runner::{Finished, Selection, Shard, Sweep};

use crate::args::{ExecutionArgs, ExperimentArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct SweepArgs {
    #[command(flatten)]
    pub scenario: ScenarioArgs,
    /// Do only the Ith of N parts, counting from 1; `merge` joins them
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Run only the settings with these numbers, such as 3,7
    #[arg(long, value_name = "SETTINGS", value_delimiter = ',')]
    pub only: Vec<usize>,
    /// Give each setting seeds of its own, as training data needs; the ranking is then less sure
    #[arg(long)]
    pub fresh_draws: bool,
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

pub fn sweep(args: &SweepArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut selection = Selection::default();
    (selection.only, selection.shard, selection.fresh_draws) =
        (args.only.clone(), args.shard, args.fresh_draws);
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        args.experiment.apply(&mut options);
        prelaunch_runner::sweep(&args.scenario.path, &selection, &options)
    })?;
    conclude(finished, args.scenario.json, out)
}

pub(super) fn conclude(finished: Finished<Sweep>, json: bool, out: &mut dyn Write) -> Result<(), Failure> {
    let invalid = finished.result.invalid_because();
    let shown = show(finished, json, print::sweep, out);
    invalid.map_or(shown, |reason| Err(Failure::Invalid(reason)))
}
