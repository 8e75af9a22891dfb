//! `compare`.

use std::io::Write;

use clap::Args;
use prelaunch_runner::GateVerdict;

use crate::args::{ExecutionArgs, ExperimentArgs, ScenarioArgs};
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub scenario: ScenarioArgs,
    #[command(flatten)]
    pub experiment: ExperimentArgs,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

pub fn compare(args: &CompareArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let finished = with_options(&args.scenario.sets, |mut options| {
        args.execution.apply(&mut options);
        args.experiment.apply(&mut options);
        prelaunch_runner::compare(&args.scenario.path, &options)
    })?;
    let ScenarioArgs { path, sets, json } = &args.scenario;
    let failed = finished.result.gates.iter().find(|gate| gate.verdict == GateVerdict::Fail);
    let failed = failed.map(|gate| Failure::NotPassed(format!("a gate failed: {}", gate.title())));
    let failure = finished.result.invalid_because().map(Failure::Invalid).or(failed);
    let shown = show(finished, *json, |result, out| print::comparison(result, path, sets, out), out);
    failure.map_or(shown, Err)
}
