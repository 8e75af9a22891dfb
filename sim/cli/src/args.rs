//! The program's own arguments, and the flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use clap::{Args, Parser, ValueEnum};
use prelaunch_runner::{Chain, LICENCE_NOTICE, Options, VERSION};

use crate::commands::Command;

static LONG_VERSION: LazyLock<String> = LazyLock::new(|| format!("{VERSION}\n\n{LICENCE_NOTICE}"));

const EXAMPLE: &str = "\
Example:
  prelaunch init my-test
  prelaunch compare my-test/scenario.toml";

const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  a gate, an audit or a verification failed
  2  bad arguments or input; nothing ran
  3  could not finish, or the result is invalid";

/// Shows what a market of trading agents would do under another prompt, before real money is involved.
#[derive(Parser)]
#[command(name = "prelaunch", version = VERSION, long_version = LONG_VERSION.as_str())]
// As one line, the notice is wrapped once, to the terminal's width.
#[command(after_help = format!("{EXAMPLE}\n\n{EXIT_CODES}\n\n{}", LICENCE_NOTICE.replace('\n', " ")))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// For every command that reads a scenario.
#[derive(Args)]
pub struct ScenarioArgs {
    /// A scenario file, in TOML
    #[arg(value_name = "SCENARIO")]
    pub path: PathBuf,
    /// Override a dotted scenario key; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
}

/// For every command that runs several seeds.
#[derive(Args)]
pub struct ExperimentArgs {
    /// How many seeds to run, instead of experiment.seeds
    #[arg(long, value_name = "N")]
    pub seeds: Option<u32>,
    /// With --chain native, do not run the first seed on the EVM too
    #[arg(long)]
    pub no_cross_check: bool,
}

/// For every command that runs the market.
#[derive(Args)]
pub struct ExecutionArgs {
    /// The result folder; the same command resumes there [default: under output/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many runs compute at once [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// What executes the trades; both give the same digest
    #[arg(long, value_enum, default_value_t = ChainArg::Evm, ignore_case = true)]
    pub chain: ChainArg,
    /// Where models' replies are kept, so that none is paid for twice
    #[arg(long, value_name = "FILE", default_value_os_t = Options::default().recording)]
    pub recording: PathBuf,
    /// Use recorded replies only
    #[arg(long)]
    pub offline: bool,
}

// For the commands that use the recording, and have none of the other flags of `ExecutionArgs`.
#[derive(Args)]
pub struct RecordingArg {
    /// Where models' replies are kept
    #[arg(long = "recording", value_name = "FILE", default_value_os_t = Options::default().recording)]
    pub file: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ChainArg {
    Evm,
    Native,
}

impl ExperimentArgs {
    pub fn apply(&self, options: &mut Options) {
        options.seeds = self.seeds;
        options.cross_check = !self.no_cross_check;
    }
}

impl ExecutionArgs {
    pub fn apply(&self, options: &mut Options) {
        options.out.clone_from(&self.out);
        options.jobs = self.jobs;
        options.chain = match self.chain {
            ChainArg::Evm => Chain::Evm,
            ChainArg::Native => Chain::Native,
        };
        options.recording.clone_from(&self.recording);
        options.offline = self.offline;
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_help_of_every_command_has_an_example_that_parses() {
        let program = Cli::command();
        for command in program.get_subcommands().chain([&program]) {
            let name = command.get_name();
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("  prelaunch ")).collect();
            assert!(examples.iter().any(|line| line.contains(name)), "`{name}` has no example");
            for example in examples {
                let words = example.split_whitespace().take_while(|word| ![">", "|", "#"].contains(word));
                if let Err(error) = Cli::try_parse_from(words) {
                    panic!("{example}\n{error}");
                }
            }
        }
    }
}
