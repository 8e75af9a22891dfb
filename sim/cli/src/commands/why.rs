//! `why`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use prelaunch_runner::WhyQuery;

use crate::args::{ExecutionArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct WhyArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The metric or label to explain
    #[arg(long, value_name = "NAME")]
    metric: String,
    /// The variant to explain [default: the first after the baseline]
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// The most calls to models
    #[arg(long, value_name = "CALLS", default_value_t = WhyQuery::default().budget)]
    budget: u32,
    /// Take the baseline's prompts from this other checkout, as `check` does
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn why(args: &WhyArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = WhyQuery::default();
    (query.metric, query.budget, query.against) = (args.metric.clone(), args.budget, args.against.clone());
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        options.variant.clone_from(&args.variant);
        prelaunch_runner::why(&args.scenario.path, &query, &options)
    })?;
    show(finished, args.scenario.json, print::why, out)
}
