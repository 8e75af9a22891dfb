//! `measure`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use prelaunch_runner::MeasureQuery;

use crate::args::RecordingArg;
use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::with_options;

#[derive(Args)]
pub struct MeasureArgs {
    /// The folder of a run, a comparison or a sweep
    dir: PathBuf,
    /// A file with [metric.NAME] or [label.NAME] tables, such as the scenario
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Set a key of a metric, a label, a window or a judge; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    sets: Vec<String>,
    /// Where the result goes; the same command resumes there [default: under DIR/measurements/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    recording: RecordingArg,
    /// Use recorded replies only
    #[arg(long)]
    offline: bool,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn measure(args: &MeasureArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut query = MeasureQuery::default();
    query.from.clone_from(&args.from);
    let finished = with_options(&args.sets, |mut options| {
        (options.out, options.offline) = (args.out.clone(), args.offline);
        options.recording.clone_from(&args.recording.file);
        prelaunch_runner::measure(&args.dir, &query, &options)
    })?;
    show(finished, args.json, print::measurement, out)
}
