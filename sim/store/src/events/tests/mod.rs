//! These tests lie inside the crate because they need tiny row groups, and files of other versions.

mod arbitrary;
mod faults;
mod round_trip;

use std::fs::File;
use std::path::{Path, PathBuf};

use parquet::file::reader::SerializedFileReader;
use prelaunch_core::Event;
use prelaunch_scenario::Trace;
use proptest::collection::vec;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use tempfile::TempDir;

use super::header::{CohortEntry, FORMAT, Header};
use super::writer::Sizes;
use crate::{EventWriter, StoreError, read_events};

const SYMBOLS: [&str; 3] = ["OTTER", "WAFFLE", "猫"];
const BOTS: [&str; 2] = ["mev", "鷹"];
const COHORTS: [(&str, &str, u32); 3] =
    [("crowd", "surrogate", 12), ("pilot", "llm", 4), ("鯨/1", "script", 1)];

fn header(trace: Trace) -> Header {
    let cohorts =
        COHORTS.map(|(name, agent, vaults)| CohortEntry { name: name.into(), agent: agent.into(), vaults });
    let (tokens, bots) = (SYMBOLS.map(String::from).into(), BOTS.map(String::from).into());
    Header { format: FORMAT, trace, tokens, cohorts: cohorts.into(), bots }
}

/// The same arbitrary events every time.
fn sample(count: usize) -> Vec<Event> {
    vec(arbitrary::event(), count).new_tree(&mut TestRunner::deterministic()).unwrap().current()
}

fn place() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("events.parquet");
    (folder, path)
}

fn write(path: &Path, header: Header, sizes: Sizes, events: &[Event]) {
    let mut writer = EventWriter::start(path, header, sizes).unwrap();
    events.iter().for_each(|event| writer.record(event).unwrap());
    writer.finish().unwrap();
}

fn read(path: &Path) -> Result<Vec<Event>, StoreError> {
    read_events(path)?.collect()
}

fn as_parquet(path: &Path) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(path).unwrap()).unwrap()
}
