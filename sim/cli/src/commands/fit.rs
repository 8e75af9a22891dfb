//! `fit`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use prelaunch_runner::Options;

use crate::failure::Failure;
use crate::finished::show;
use crate::print;
use crate::progress::Progress;

#[derive(Args)]
pub struct FitArgs {
    /// A probe's folder, or a file of samples
    samples: PathBuf,
    /// The result folder [default: under output/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    json: bool,
}

pub fn fit(args: &FitArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let mut options = Options::default();
    (options.out, options.on_update) = (args.out.clone(), Progress::new().listener());
    show(prelaunch_runner::fit(&args.samples, &options)?, args.json, print::fit, out)
}
