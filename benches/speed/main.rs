//! Speed and memory as ratios, each beside its target. `docs/reference/performance.md` gives the method.
//!
//! Exits with 1 if a target is missed, and with 2 if something could not be measured.

mod anvil;
mod custom;
mod fitted;
mod floor;
mod history;
mod jobs;
mod lab;
mod program;
mod scale;
mod table;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use prelaunch_runner::Chain;

use crate::lab::{Lab, load, load_variants};
use crate::table::Table;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// The simplest hook leaves the simulator's own work the largest share.
const ON_A_HOOK: [&str; 2] = [
    "duration=1d",
    "market.hook={ artefact = 'contracts/artefacts/SellTaxHook.json', args = ['$pool_manager', 400], flags = '0x0044' }",
];

/// Measures prelaunch's speed and memory. Paths are relative to the repository.
#[derive(Parser)]
#[command(bin_name = "cargo bench -p prelaunch-benches --bench speed --")]
struct Args {
    #[arg(value_name = "PART", default_values = ["floor", "hook", "scale", "jobs", "anvil", "fitted", "program", "custom"])]
    parts: Vec<Part>,
    /// The market to measure
    #[arg(long, value_name = "FILE", default_value = "scenarios/dx-terminal-pro.toml")]
    scenario: PathBuf,
    /// Change a key of that scenario
    #[arg(long = "set", value_name = "KEY=VALUE")]
    sets: Vec<String>,
    /// The market that `scale` runs ten times as long
    #[arg(long, value_name = "FILE", default_value = "benches/speed/steady.toml")]
    steady: PathBuf,
    /// The small market that `balances` runs, in each of its variants
    #[arg(long, value_name = "FILE", default_value = "benches/speed/small.toml")]
    small: PathBuf,
    /// Run `scale` on the EVM, which is slower and the easier test
    #[arg(long)]
    scale_on_evm: bool,
    #[arg(long, hide = true)]
    bench: bool,
    #[arg(long, hide = true)]
    task: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Against a bare revm loop and the native chain; trace size, memory and gas
    Floor,
    /// A day on a user's hook, against a bare revm loop
    Hook,
    /// Ten times the duration, and ten times the vaults
    Scale,
    /// Two jobs against one. It needs two idle cores
    Jobs,
    /// Speed and balances against anvil
    Anvil,
    /// Fitted agents: their speed, the cost of fitting, and how busy a probe keeps its server
    Fitted,
    /// The decisions a second of a trivial program. It needs python3
    Program,
    /// The cost of a scenario's own metrics
    Custom,
    /// Only balances against anvil, over all of a small run. It times nothing
    Balances,
}

fn main() -> ExitCode {
    // `cargo test --all-targets` starts benchmarks too, but without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let args = Args::parse();
    let status = match &args.task {
        Some(task) => lab::carry_out(task).map(|()| ExitCode::SUCCESS),
        None => measure(&args),
    };
    status.unwrap_or_else(|error| {
        // A fault in a scenario comes with the prefix.
        eprintln!("error: {}", error.to_string().trim_start_matches("error: "));
        ExitCode::from(2)
    })
}

fn measure(args: &Args) -> Result<ExitCode> {
    std::env::set_current_dir(REPOSITORY)?;
    let scenario = || load(&args.scenario, &args.sets);
    let (mut lab, mut table) = (Lab::new()?, Table::start());
    for part in &args.parts {
        match part {
            Part::Floor => floor::measure(&scenario()?, &mut lab, &mut table)?,
            Part::Hook => {
                let sets = [&ON_A_HOOK.map(str::to_owned), &args.sets[..]].concat();
                floor::measure_on_hook(&load(&args.scenario, &sets)?, &mut lab, &mut table)?;
            }
            Part::Scale => {
                let (scenario, chain) =
                    (scenario()?, if args.scale_on_evm { Chain::Evm } else { Chain::Native });
                scale::duration(&load(&args.steady, &[])?, chain, &mut lab, &mut table)?;
                scale::vaults(&scenario, chain, &mut lab, &mut table)?;
            }
            Part::Jobs => jobs::measure(&scenario()?, &mut lab, &mut table)?,
            Part::Anvil => anvil::race(&scenario()?, &mut lab, &mut table)?,
            Part::Fitted => fitted::measure(&args.scenario, &mut table)?,
            Part::Program => program::measure(&mut table)?,
            Part::Custom => custom::measure(&args.scenario, &args.sets, &mut lab, &mut table)?,
            Part::Balances => {
                for scenario in load_variants(&args.small, &[])? {
                    anvil::check_small_run(&scenario, &mut lab, &mut table)?;
                }
            }
        }
    }
    Ok(if table.all_met() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
