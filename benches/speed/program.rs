//! How many decisions a second a run can take from a program that does almost nothing.

use std::fs;

use prelaunch_runner::{Chain, Options};
use serde_json::json;
use tempfile::TempDir;

use crate::table::Target::AtLeast;
use crate::table::{Table, grouped};
use crate::usage::Usage;
use crate::{REPOSITORY, Result};

pub fn measure(table: &mut Table) -> Result<()> {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (rate, from) = decisions_a_second(&folder, "parsing", Some("--parse"))?;
    table.figure("Decisions a second, a trivial Python program", rate, AtLeast(2000.0), &from);
    let (unparsed, from) = decisions_a_second(&folder, "skimming", None)?;
    table.aside("The same if it skips the observation / if it parses that", unparsed / rate, &from);
    Ok(())
}

/// With the wall time and the count behind it.
fn decisions_a_second(folder: &TempDir, name: &str, flag: Option<&str>) -> Result<(f64, String)> {
    let script = format!("{REPOSITORY}/benches/speed/trivial.py");
    let command = json!(Vec::from_iter(["python3", &script].into_iter().chain(flag)));
    let scenario = folder.path().join(name).with_extension("toml");
    fs::write(
        &scenario,
        format!(
            "duration = '3h'\ncohort.all = {{ vaults = 1000, agent = 'llm' }}\nmodel.trivial.command = {command}\n"
        ),
    )?;
    let mut options = Options::default();
    (options.chain, options.out) = (Chain::Native, Some(folder.path().join(name)));
    options.recording = scenario.with_extension("sqlite");
    let mut calls = 0;
    let usage = Usage::of(|| {
        calls = prelaunch_runner::run(&scenario, &options)?.result.model_calls;
        Ok(())
    })?;
    Ok((calls as f64 / usage.wall_seconds, format!("{} in {:.1} s", grouped(calls), usage.wall_seconds)))
}
