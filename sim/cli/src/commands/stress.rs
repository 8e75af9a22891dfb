//! `stress`.

use std::io::Write;

use clap::Args;
use prelaunch_runner::StressQuery;

use crate::args::{ExecutionArgs, ExperimentArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct StressArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The metric whose highest value is sought
    #[arg(long, value_name = "NAME")]
    metric: String,
    /// Seek its lowest value instead
    #[arg(long)]
    lowest: bool,
    /// Stress this variant instead of the baseline
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// How many runs the search makes, before the seeds confirm its worst
    #[arg(long, value_name = "N", default_value_t = StressQuery::default().runs)]
    runs: u32,
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn stress(args: &StressArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = StressQuery::default();
    (query.metric, query.runs, query.lowest) = (args.metric.clone(), args.runs, args.lowest);
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        args.experiment.apply(&mut options);
        options.variant.clone_from(&args.variant);
        prelaunch_runner::stress(&args.scenario.path, &query, &options)
    })?;
    let invalid = finished.result.invalid.clone();
    let shown = show(finished, args.scenario.json, print::stress, out);
    invalid.map_or(shown, |reason| Err(Failure::Invalid(reason)))
}
