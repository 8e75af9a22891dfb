//! `trace`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use crate::failure::Failure;
use crate::print;

#[derive(Args)]
pub struct TraceArgs {
    /// A run folder
    pub run: PathBuf,
    /// Only this vault, such as pilot/3, or this cohort
    #[arg(long, value_name = "ID")]
    pub vault: Option<String>,
    /// Print one JSON object for each decision
    #[arg(long)]
    pub json: bool,
}

pub fn trace(args: &TraceArgs, out: &mut dyn Write) -> Result<(), Failure> {
    /// Flushing is what notices that a reader such as `head` has left.
    const FLUSH_EVERY: usize = 1000;
    for (at, row) in prelaunch_runner::trace(&args.run, args.vault.as_deref())?.enumerate() {
        let row = row?;
        if at.is_multiple_of(FLUSH_EVERY) {
            out.flush()?;
        }
        if args.json {
            writeln!(out, "{}", print::text::json_line(&row))?;
        } else {
            print::decision(&row, out)?;
        }
    }
    Ok(())
}
