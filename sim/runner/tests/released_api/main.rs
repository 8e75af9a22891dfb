//! A program that uses only the public API of release 0.1.0. It must compile and pass in every later release.
//!
//! If it fails, mend the library and not this program. A release that adds to the API adds modules of its own.

#![allow(clippy::type_complexity, reason = "the signatures are the test")]

mod signatures;
mod types;

use std::fs;
use std::sync::{Arc, Mutex};

use prelaunch_runner::*;

const SCENARIO: &str = r#"
duration = "2h"
experiment.seeds = 2
cohort.crowd.vaults = 40
variant.usual = {}
variant.same = {}
gate = [{ metric = "paralysis", max_increase = 0.01 }]
sweep."market.fee" = ["1%", "5%"]
"#;

#[test]
fn a_users_program_runs_compares_sweeps_and_checks() -> Result<(), Box<dyn std::error::Error>> {
    let home = tempfile::tempdir()?;
    let scenario = home.path().join("scenario.toml");
    fs::write(&scenario, SCENARIO)?;
    let stages = Arc::new(Mutex::new(Vec::new()));
    let options = |out: &str| {
        let (mut options, stages) = (Options::default(), Arc::clone(&stages));
        (options.chain, options.cross_check) = (Chain::Native, false);
        (options.out, options.recording) =
            (Some(home.path().join(out)), home.path().join("recording.sqlite"));
        options.on_update = Arc::new(move |update| {
            if let Update::Stage { name, .. } = update {
                stages.lock().unwrap().push(name.to_owned());
            }
        });
        options
    };
    assert_eq!(validate(&scenario, &options("none"))?.variants, ["usual", "same"]);

    let (first, again) = (run(&scenario, &options("run"))?, run(&scenario, &options("run"))?);
    assert_eq!((first.reused, again.reused, &again.result), (false, true, &first.result));
    assert_eq!(trace(&first.folder, None)?.collect::<Result<Vec<_>, _>>()?.len(), 40 * 24);

    let comparison = compare(&scenario, &options("compare"))?.result;
    assert_eq!(comparison.runs[0].digest, Some(first.result.digest));
    assert_eq!(
        (comparison.results[0].metric, comparison.results[0].verdict),
        (Metric::Paralysis, Verdict::Identical)
    );
    assert_eq!(comparison.gates[0].verdict, GateVerdict::Pass);
    assert_eq!(*stages.lock().unwrap(), ["running", "4 runs"]);

    let mut shards = Vec::new();
    for index in 1..=2 {
        let mut selection = Selection::default();
        selection.shard = Some(format!("{index}/2").parse()?);
        shards.push(sweep(&scenario, &selection, &options(&format!("shard-{index}")))?.folder);
    }
    let merged = merge(&shards, &home.path().join("whole"))?;
    assert_eq!((merged.result.ranking.len(), merged.result.invalid_because()), (4, None));
    assert_eq!(Sweep::read(&merged.folder)?, Some(merged.result));

    let scenarios = [scenario];
    let passes = |mode| check(&scenarios, &mode, &options("check")).passed;
    assert_eq!([CheckMode::Own, CheckMode::Update, CheckMode::Own].map(passes), [false, true, true]);

    let missing = run(&home.path().join("missing.toml"), &options("none")).map(drop);
    assert_eq!(missing.map_err(|error| error.kind()), Err(ErrorKind::Input));
    Ok(())
}
