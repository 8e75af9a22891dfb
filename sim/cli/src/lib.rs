//! The prelaunch command line: arguments, printing and exit codes. As a library it is internal to prelaunch.
//!
//! Results go to stdout, and everything else to stderr.

mod args;
mod commands;
mod failure;
mod finished;
mod interrupt;
mod output;
mod print;
mod progress;

use std::ffi::OsString;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::Parser;

use crate::args::Cli;
use crate::failure::Failure;
use crate::interrupt::SignalGuard;
use crate::output::Output;

/// Runs one command, and gives its exit code. The first argument is the program's name.
///
/// Ctrl-C ends the whole process, once the replies in flight are stored.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    let (signals, mut out) = (SignalGuard::start(), Output::new());
    let done = catch_unwind(AssertUnwindSafe(|| commands::dispatch(cli.command, &mut out)));
    let done = done.unwrap_or(Err(Failure::Panic));
    let flushed = out.flush().map_err(Failure::from);
    drop(signals);
    done.and(flushed).map_or_else(Failure::report, |()| 0)
}
