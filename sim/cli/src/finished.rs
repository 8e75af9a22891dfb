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
    finished: &Finished<T>,
    json: bool,
    print: impl FnOnce(&T, &mut dyn Write) -> std::io::Result<()>,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    if finished.reused {
        note("This result was finished already, so nothing ran.");
    }
    let mut stored = format!("Stored in {}", finished.folder.display());
    stored.extend(report_beside(&finished.folder).map(|line| format!("\n{line}")));
    if json {
        note(&stored);
        writeln!(out, "{}", print::text::json(&finished.result))?;
    } else {
        print(&finished.result, out)?;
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
