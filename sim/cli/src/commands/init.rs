//! `init`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::failure::Failure;
use crate::print::text;

#[derive(Args)]
pub struct InitArgs {
    /// Where to write it; no file is overwritten
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
}

pub fn init(args: &InitArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let paths = prelaunch_runner::init(&args.folder)?;
    let files: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    if args.json {
        writeln!(out, "{}", text::json(&json!({ "format": 1, "files": files })))?;
    } else {
        let next = "In that folder, this compares its two prompts and needs no server:";
        writeln!(
            out,
            "Wrote:\n  {}\n\n{next}\n  prelaunch compare scenario.toml",
            text::escape_controls(&files.join("\n  "))
        )?;
    }
    Ok(())
}
