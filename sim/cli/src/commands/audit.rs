//! `audit`.

mod text;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use prelaunch_audit::{Audit, Disagreement, Run};
use prelaunch_core::Time;
use prelaunch_runner::Update;

use crate::failure::Failure;
use crate::print;
use crate::progress::Progress;

#[derive(Args)]
pub struct AuditArgs {
    /// The folder of a run, or of one run inside a comparison or a sweep
    pub run: PathBuf,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub json: bool,
}

pub fn audit(args: &AuditArgs, out: &mut dyn Write) -> Result<(), Failure> {
    let audit = with_progress(Run::open(&args.run).map_err(|error| Failure::Input(error.to_string()))?);
    let printed = match args.json {
        true => writeln!(out, "{}", print::text::json(&audit)),
        false if audit.passed => text::audit(&audit, out),
        false => Ok(()),
    };
    // The verdict comes first, so that a closed pipe cannot turn a failure into a pass.
    if let Some(Disagreement { what, place, stored, recomputed }) = &audit.disagreement {
        let [what, place, stored, recomputed] =
            [what, place, stored, recomputed].map(|it| print::text::one_line(it));
        return Err(Failure::NotPassed(format!(
            "the audit of {} failed\n  what:       {what}\n  where:      {place}\n  stored:     {stored}\n  \
             recomputed: {recomputed}\nDo not rely on this run. Repeat it from its scenario.toml into a new folder: \
             if that fails too, prelaunch has a bug",
            args.run.display()
        )));
    }
    Ok(printed?)
}

fn with_progress(run: Run) -> Audit {
    let progress = Progress::new();
    let (tell, mut told) = (progress.listener(), Time::START);
    tell(Update::Stage { name: "Auditing", steps: run.duration().0.into() });
    run.audit(|time| tell(Update::Advanced((time - std::mem::replace(&mut told, time)).0.into())))
}
