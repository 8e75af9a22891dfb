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
    /// Add what the vault saw, as `state`
    #[arg(long, requires = "json")]
    pub state: bool,
}

pub fn trace(args: &TraceArgs, out: &mut dyn Write) -> Result<(), Failure> {
    /// Flushing is what notices that a reader such as `head` has left.
    const FLUSH_EVERY: usize = 1000;
    let rows: Box<dyn Iterator<Item = _>> = match args.state {
        true => Box::new(prelaunch_runner::trace_with_state(&args.run, args.vault.as_deref())?),
        false => Box::new(prelaunch_runner::trace(&args.run, args.vault.as_deref())?),
    };
    for (at, row) in rows.enumerate() {
        let row = row?;
        if at.is_multiple_of(FLUSH_EVERY) {
            out.flush()?;
        }
        if args.json {
            writeln!(out, "{}", print::text::json_line(&row))?;
        } else {
            print::trace_row(&row, out)?;
        }
    }
    Ok(())
}
