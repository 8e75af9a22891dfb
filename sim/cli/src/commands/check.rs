//! `check`.

mod junit;
mod markdown;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use prelaunch_runner::{Check, CheckMode};

use crate::args::ExecutionArgs;
use crate::failure::Failure;
use crate::print::text::json;
use crate::progress::{note, with_options};

#[derive(Args)]
pub struct CheckArgs {
    /// Scenario files, each with NAME.baseline.json beside it
    #[arg(value_name = "SCENARIO", required = true)]
    pub scenarios: Vec<PathBuf>,
    /// Write the baseline files, and judge nothing
    #[arg(long, conflicts_with = "against")]
    pub update: bool,
    /// Take the baseline's prompts and the limits from this other checkout
    #[arg(long, value_name = "DIR")]
    pub against: Option<PathBuf>,
    /// Write the result as JUnit XML too
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the result as Markdown too
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Override a dotted scenario key; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// With --chain native, do not run the first seed on the EVM too
    #[arg(long)]
    pub no_cross_check: bool,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

pub fn check(args: &CheckArgs, out: &mut dyn Write) -> Result<(), Failure> {
    // A check that is killed must not leave an earlier pass standing.
    write_reports(args, &Check::unfinished(&args.scenarios))?;
    let mode = match &args.against {
        Some(checkout) => CheckMode::Against(checkout.clone()),
        None if args.update => CheckMode::Update,
        None => CheckMode::Own,
    };
    let check = with_options(&args.sets, |mut options| {
        args.execution.apply(&mut options);
        options.cross_check = !args.no_cross_check;
        prelaunch_runner::check(&args.scenarios, &mode, &options)
    });
    write_reports(args, &check)?;
    let stored = check.folder.as_ref().map(|folder| format!("Stored in {}", folder.display()));
    let shown = if args.json {
        stored.iter().for_each(|stored| note(stored));
        writeln!(out, "{}", json(&check))
    } else {
        writeln!(out, "{}\n{}", text::render(&check), stored.unwrap_or_default())
    };
    match check.error() {
        Some(error) => Err(error.into()),
        None if !check.passed => Err(Failure::NotPassed(text::verdict(&check))),
        None => Ok(shown?),
    }
}

fn write_reports(args: &CheckArgs, check: &Check) -> io::Result<()> {
    args.junit.iter().try_for_each(|path| write(path, &junit::render(check)))?;
    args.markdown.iter().try_for_each(|path| write(path, &markdown::render(check)))
}

/// The error has a kind of its own, since a broken pipe would end the command with exit 0.
fn write(path: &Path, text: &str) -> io::Result<()> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| std::fs::write(path, text))
        .map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))
}
