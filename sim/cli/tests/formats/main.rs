//! Results of each format version, which every later release must open.
//!
//! `fixtures/vN` is written once, by `write.rs`, and never changed after its release.

#![cfg(test)]

mod bots;
mod damage;
mod findings;
mod first_reply_rules;
#[path = "../harness/mod.rs"]
mod harness;
mod hook;
mod lost;
mod newer;
mod open;
mod policies;
mod returns;
mod versions;
mod write;

use std::path::PathBuf;

use harness::{Project, files_in};

const V1: &str = "v1";
/// Ends the name of a large file, which the repository keeps in zstd.
const PACKED: &str = ".packed";
/// No server is asked: the replies are those that a scripted one gave.
const REPLAY: &str = "--offline --recording recording.sqlite --chain native";

/// Each result folder, its result, and the command that made it.
const RESULTS: [(&str, &str, &str); 4] = [
    ("run", "summary.json", "run market.toml"),
    ("comparison", "comparison.json", "compare fees.toml --no-cross-check"),
    ("sweep", "sweep.json", "sweep pools.toml --no-cross-check"),
    ("probe", "probe.json", "probe market.toml --points 10"),
];

fn fixtures(version: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/formats/fixtures", version].iter().collect()
}

/// A copy, since commands write reports and locks.
fn stored() -> Project {
    copy_of(V1)
}

fn copy_of(version: &str) -> Project {
    let (project, folder) = (Project::new(), fixtures(version));
    for file in files_in(&folder) {
        let bytes = std::fs::read(folder.join(&file)).unwrap();
        match file.strip_suffix(PACKED) {
            Some(file) => project.write(file, zstd::decode_all(&bytes[..]).unwrap()),
            None => project.write(&file, bytes),
        }
    }
    project
}
