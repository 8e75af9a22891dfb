//! `merge`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::sweep::conclude;
use crate::failure::Failure;
use crate::progress::note;

#[derive(Args)]
pub struct MergeArgs {
    /// The folder of each shard
    #[arg(value_name = "DIR", required = true)]
    pub shards: Vec<PathBuf>,
    /// The folder for the whole sweep
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
}

pub fn merge(args: &MergeArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let merged = prelaunch_runner::merge(&args.shards, &args.out)?;
    if let Some(warning) = merged.result.valuation.warning_with_verdicts() {
        note(&format!("warning: {warning}"));
    }
    conclude(merged, args.json, out)
}
