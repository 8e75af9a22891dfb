//! The list of commands. Each has a module, which goes from its arguments to the runner, and from the result to stdout.

mod audit;
mod check;
mod compare;
mod completions;
mod export;
mod fit;
mod init;
mod label;
mod measure;
mod merge;
mod plan;
mod probe;
mod prompt;
mod report;
mod run;
mod schema;
mod stress;
mod sweep;
mod trace;
mod validate;
mod verify;
mod why;

use std::io::Write;

use clap::Subcommand;

use crate::args::ScenarioArgs;
use crate::failure::Failure;

#[derive(Subcommand)]
pub enum Command {
    /// Run the market once
    #[command(after_help = "Example:\n  prelaunch run scenarios/fee.toml --variant high-fee --seed 3")]
    Run(run::RunArgs),
    /// Run every variant on the same seeds, and say which may ship
    #[command(after_help = "Example:\n  prelaunch compare scenarios/fee.toml --seeds 12 --set duration=12h")]
    Compare(compare::CompareArgs),
    /// Find which change to a prompt moves a metric
    #[command(
        after_help = "Example:\n  prelaunch why scenarios/fee-note.toml --metric paralysis --budget 1000"
    )]
    Why(why::WhyArgs),
    /// Search for the situation in which a metric is worst, and write it as a scenario
    #[command(after_help = "Example:\n  prelaunch stress scenarios/fee.toml --metric stampede --runs 100")]
    Stress(stress::StressArgs),
    /// Show a run's decisions, from mandate to settlement
    #[command(after_help = "Example:\n  prelaunch trace output/my-run --vault pilot/3")]
    Trace(trace::TraceArgs),
    /// Check a scenario and every file that it names, and run nothing
    #[command(after_help = "Example:\n  prelaunch validate scenarios/fee.toml")]
    Validate(ScenarioArgs),
    /// Show exactly what a vault is sent, or how variants differ, with no model call
    #[command(
        after_help = "Example:\n  prelaunch prompt scenarios/fee-note-live.toml --vault pilot/3 --at 20m --diff"
    )]
    Prompt(prompt::PromptArgs),
    /// Estimate calls, tokens, cost, time and the smallest detectable effect, with no spending
    #[command(after_help = "Example:\n  prelaunch plan scenarios/fee-note-live.toml --seeds 8")]
    Plan(plan::PlanArgs),
    /// Label a stored result's notes again, by today's rules or by a judge model
    #[command(after_help = "Example:\n  prelaunch label output/my-comparison --judge local")]
    Label(label::LabelArgs),
    /// Measure your own metrics and labels on a stored result
    #[command(after_help = "Example:\n  prelaunch measure output/my-comparison --from scenario.toml")]
    Measure(measure::MeasureArgs),
    /// Let the model drive the same few vaults under every variant
    #[command(after_help = "Example:\n  prelaunch probe scenarios/fee-note.toml --points 400")]
    Probe(probe::ProbeArgs),
    /// Fit a stand-in to each prompt's replies in a probe
    #[command(after_help = "Example:\n  prelaunch fit agents/samples/fee-note.jsonl.zst")]
    Fit(fit::FitArgs),
    /// Run every combination of the values in [sweep] on the same seeds, and rank them
    #[command(after_help = "Example:\n  prelaunch sweep my-grid.toml --seeds 8 --shard 1/4 --out shard-1")]
    Sweep(sweep::SweepArgs),
    /// Join the shards of a sweep
    #[command(after_help = "Example:\n  prelaunch merge shard-1 shard-2 shard-3 shard-4 --out whole")]
    Merge(merge::MergeArgs),
    /// Gate a change in CI: fixed seeds against a baseline file, and each [[gate]]
    #[command(after_help = "Example:\n  prelaunch check ci/*.toml --against ../main --junit junit.xml")]
    Check(check::CheckArgs),
    /// Write stored results as training data, or as a file of replies
    #[command(after_help = "Example:\n  prelaunch export output/my-run --format transitions --out my-data")]
    Export(export::ExportArgs),
    /// Write a starter project that runs as it is
    #[command(after_help = "Example:\n  prelaunch init my-test")]
    Init(init::InitArgs),
    /// Make a result's HTML report again, with no model call
    #[command(after_help = "Example:\n  prelaunch report output/my-comparison --out fee-note.html")]
    Report(report::ReportArgs),
    /// Model-check the vault protocol under each variant's guards
    #[command(
        after_help = "Example:\n  prelaunch verify scenarios/fee.toml --set guards.recheck_pause=false"
    )]
    Verify(ScenarioArgs),
    /// Derive a stored run's results again, independently, and show ten of its decisions
    #[command(after_help = "Example:\n  prelaunch audit output/my-run")]
    Audit(audit::AuditArgs),
    /// Print a JSON Schema for scenarios, with which an editor completes and checks their keys
    #[command(after_help = "Example:\n  prelaunch schema > scenario.schema.json\n\n\
        An editor that uses Taplo then needs this as a scenario's first line:\n  #:schema ./scenario.schema.json")]
    Schema,
    /// Print a script that completes commands and flags in a shell
    #[command(
        after_help = "Example:\n  prelaunch completions bash > ~/.local/share/bash-completion/completions/prelaunch"
    )]
    Completions(completions::CompletionsArgs),
}

pub fn dispatch(command: Command, out: &mut dyn Write) -> Result<(), Failure> {
    match command {
        Command::Run(args) => run::run(&args, out),
        Command::Compare(args) => compare::compare(&args, out),
        Command::Why(args) => why::why(&args, out),
        Command::Stress(args) => stress::stress(&args, out),
        Command::Measure(args) => measure::measure(&args, out),
        Command::Trace(args) => trace::trace(&args, out),
        Command::Validate(args) => validate::validate(&args, out),
        Command::Prompt(args) => prompt::prompt(&args, out),
        Command::Plan(args) => plan::plan(&args, out),
        Command::Label(args) => label::label(&args, out),
        Command::Probe(args) => probe::probe(&args, out),
        Command::Fit(args) => fit::fit(&args, out),
        Command::Sweep(args) => sweep::sweep(&args, out),
        Command::Merge(args) => merge::merge(&args, out),
        Command::Check(args) => check::check(&args, out),
        Command::Export(args) => export::export(&args, out),
        Command::Init(args) => init::init(&args, out),
        Command::Report(args) => report::report(&args, out),
        Command::Verify(args) => verify::verify(&args, out),
        Command::Audit(args) => audit::audit(&args, out),
        Command::Schema => schema::schema(out),
        Command::Completions(args) => completions::completions(&args, out),
    }
}
