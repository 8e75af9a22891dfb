//! Our writer of `events.parquet` against the library's, on the events of a stored run. It needs Linux.
//!
//! ```sh
//! cargo bench -p prelaunch-store --bench events -- RUN_FOLDER [EVENTS]
//! ```
//!
//! Each writer runs in a process of its own, with the events in memory before the clock starts. Its file must read
//! back as those events.

mod column;
mod library;
#[path = "../../../../benches/speed/usage.rs"]
mod usage;

// The library's side takes these from the store, so that the two differ only in how columns become pages.
#[path = "../../src/events/batch.rs"]
mod batch;
#[path = "../../src/document.rs"]
#[allow(dead_code, reason = "only the writing is used")]
mod document;
#[path = "../../src/events/encode.rs"]
mod encode;
#[path = "../../src/events/header.rs"]
#[allow(dead_code, reason = "only the writing is used")]
mod header;
#[path = "../../src/events/seal.rs"]
#[allow(dead_code, reason = "only the writing is used")]
mod seal;
#[path = "../../src/events/value.rs"]
#[allow(dead_code, reason = "only the writing is used")]
mod value;

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, iter};

use prelaunch_core::Event;
use prelaunch_scenario::{Scenario, Study};
use prelaunch_store::{EventWriter, StoreError, read_events};
use serde::{Deserialize, Serialize};

use crate::usage::Usage;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "give a run's folder, relative to the repository, and optionally how many events to write";
const DEFAULT_EVENTS: &str = "2000000";
const ROUNDS: usize = 5;

#[derive(Serialize, Deserialize)]
struct Cost {
    events: usize,
    cpu_seconds: f64,
    file_mb: f64,
    /// How far writing raised the resident size above that of the loaded events.
    memory_mb: f64,
}

fn main() -> Result<()> {
    // `cargo test --all-targets` starts benchmarks too, but without this flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [run] => compare(run, DEFAULT_EVENTS),
        [run, events] => compare(run, events),
        [run, events, "--ours"] => measure(Path::new(run), events.parse()?, write_ours),
        [run, events, "--library"] => measure(Path::new(run), events.parse()?, library::write),
        _ => Err(USAGE.into()),
    }
}

/// The writers take turns, so that a change in the machine's load reaches both.
fn compare(run: &str, events: &str) -> Result<()> {
    let (mut ours, mut library) = (Vec::<Cost>::new(), Vec::new());
    for _ in 0..ROUNDS {
        for (writer, costs) in [("--ours", &mut ours), ("--library", &mut library)] {
            let mut command = Command::new(env::current_exe()?);
            let child = command.args([run, events, writer, "--bench"]).stderr(Stdio::inherit()).output()?;
            if !child.status.success() {
                return Err(format!("a measured writer failed ({})", child.status).into());
            }
            costs.push(serde_json::from_slice(&child.stdout)?);
        }
    }
    println!("{} events. Each figure is the median of {ROUNDS} rounds, with their range.\n", ours[0].events);
    println!("| What | Ours | Library | Library / ours |\n|---|---|---|---|");
    let row = |what: &str, figure: fn(&Cost) -> f64| {
        let ratios = iter::zip(&ours, &library).map(|(ours, library)| figure(library) / figure(ours));
        let [ours, library] = [&ours, &library].map(|costs| median_and_range(costs.iter().map(figure)));
        println!("| {what} | {ours} | {library} | {} |", median_and_range(ratios));
    };
    row("CPU time, s", |cost| cost.cpu_seconds);
    row("File, MB", |cost| cost.file_mb);
    row("Memory, MB", |cost| cost.memory_mb);
    Ok(())
}

fn median_and_range(figures: impl Iterator<Item = f64>) -> String {
    let mut figures: Vec<f64> = figures.collect();
    figures.sort_by(f64::total_cmp);
    format!("{:.2} ({:.2} to {:.2})", figures[ROUNDS / 2], figures[0], figures[ROUNDS - 1])
}

/// The child's side: writes the run's first `count` events, and prints what that cost.
fn measure(run: &Path, count: usize, write: fn(&Path, &Scenario, &[Event]) -> Result<()>) -> Result<()> {
    let study = Study::load(&run.join("scenario.toml"), &[])?;
    let events = read_events(&run.join("events.parquet"))?.take(count);
    let events = events.map(|event| Ok(event?)).collect::<Result<Vec<_>>>()?;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let path = folder.path().join("events.parquet");

    // This brings the peak resident size down to the present one.
    fs::write("/proc/self/clear_refs", "5")?;
    let loaded = Usage::of(|| Ok(()))?;
    let Usage { cpu_seconds, peak_mb, .. } = Usage::of(|| write(&path, &study.baseline().scenario, &events))?;

    if !read_events(&path)?.map(|event| event.ok()).eq(events.iter().cloned().map(Some)) {
        return Err("the file does not read back as the events that were written".into());
    }
    let (file_mb, memory_mb) = (path.metadata()?.len() as f64 / 1e6, peak_mb - loaded.peak_mb);
    println!("{}", serde_json::to_string(&Cost { events: events.len(), cpu_seconds, file_mb, memory_mb })?);
    Ok(())
}

fn write_ours(path: &Path, scenario: &Scenario, events: &[Event]) -> Result<()> {
    let mut writer = EventWriter::create(path, scenario)?;
    events.iter().try_for_each(|event| writer.record(event))?;
    Ok(writer.finish()?)
}
