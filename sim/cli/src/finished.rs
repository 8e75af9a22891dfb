//! How a command ends once its result is stored: it prints the result, writes the report, and says where both are.

use std::io::Write;
use std::path::Path;

use prelaunch_report::FILE_NAME;
use prelaunch_runner::Finished;
use serde::Serialize;

use crate::failure::Failure;
use crate::print;
use crate::progress::note;

pub fn show<T: Serialize>(
    finished: Finished<T>,
    json: bool,
    print: impl FnOnce(&T, &mut dyn Write) -> std::io::Result<()>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    if finished.reused {
        note("This result was finished already, so nothing ran.");
    }
    let Finished { result, folder, .. } = finished;
    let printed = if json { writeln!(out, "{}", print::text::json(&result)) } else { print(&result, out) };
    // The report reads the result from its folder, and a large one should not be in memory twice.
    drop(result);
    let mut stored = format!("Stored in {}", folder.display());
    stored.extend(report_beside(&folder).map(|line| format!("\n{line}")));
    printed?;
    if json {
        note(&stored);
    } else {
        writeln!(out, "\n{stored}")?;
    }
    Ok(())
}

/// Writes the folder's report, if its kind has one, and gives the line that says where.
///
/// The result is stored by now, so a failure here is a warning and leaves the exit code to the command.
fn report_beside(folder: &Path) -> Option<String> {
    let path = folder.join(FILE_NAME);
    let saved = prelaunch_report::report(folder)
        .and_then(|report| report.map(|report| report.save(&path)).transpose());
    let saved = saved.inspect_err(|error| note(&format!("warning: no report was written: {error}")));
    saved.ok().flatten().map(|()| announcement(&path))
}

pub fn announcement(path: &Path) -> String {
    format!("Report: {}", path.display())
}
