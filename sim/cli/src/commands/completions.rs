//! `completions`.

use std::io::Write;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::args::Cli;
use crate::failure::Failure;

#[derive(Args)]
pub struct CompletionsArgs {
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub fn completions(args: &CompletionsArgs, out: &mut dyn Write) -> Result<(), Failure> {
    // clap_complete panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "prelaunch", &mut script);
    Ok(out.write_all(&script)?)
}
