//! `report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use prelaunch_report::FILE_NAME;
use serde_json::json;

use crate::failure::Failure;
use crate::finished::announcement;
use crate::print;
use crate::progress::note;

#[derive(Args)]
pub struct ReportArgs {
    /// The folder of a run, comparison, sweep, probe, why or stress, or of one run inside them
    pub dir: PathBuf,
    /// A file whose name ends in .html, or else a folder for report.html [default: DIR]
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,
    /// Print where the report is as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
}

pub fn report(args: &ReportArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let report = prelaunch_report::report(&args.dir)?.ok_or_else(|| Failure::Input(no_result(&args.dir)))?;
    let path = destination(args.out.as_ref().unwrap_or(&args.dir));
    report.save(&path)?;
    if let Some(problem) = &report.problem {
        note(&format!("warning: the result is invalid or incomplete: {problem}"));
    }
    if args.json {
        let path = path.to_string_lossy();
        let made = json!({ "format": 1, "kind": report.kind, "report": path, "problem": report.problem });
        writeln!(out, "{}", print::text::json(&made))?;
    } else {
        writeln!(out, "{}", announcement(&path))?;
    }
    Ok(())
}

/// Only a name that ends in `.html` is taken for a file, so that a slip cannot overwrite a result.
fn destination(out: &Path) -> PathBuf {
    let is_page = out
        .extension()
        .is_some_and(|ending| ["html", "htm"].iter().any(|html| ending.eq_ignore_ascii_case(html)));
    if is_page && !out.is_dir() { out.to_owned() } else { out.join(FILE_NAME) }
}

fn no_result(folder: &Path) -> String {
    let advice = match (folder.is_dir(), folder.exists()) {
        (true, _) => {
            "it holds no finished result of run, compare, sweep, probe, why or stress. If its command was interrupted, run that again to \
             finish it"
        }
        (false, true) => "it is a file. Give the folder that holds it",
        (false, false) => {
            "there is no such folder. Give the folder that a command printed after \"Stored in\""
        }
    };
    format!("cannot report on {}: {advice}", folder.display())
}
