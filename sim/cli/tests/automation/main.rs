//! Sweeps, gates, exports and starter projects, through the binary.

#![allow(clippy::unwrap_used)]

mod against;
mod check;
mod export;
#[path = "../harness/mod.rs"]
mod harness;
mod init;
mod lost_files;
mod merge;
mod sweep;
mod weights;

use harness::{Output, Reply, Server, prompt_of};

const FAST: &str = "--chain native --no-cross-check";
/// Its last table is the cohort's.
const CROWD: &str = "duration = '2h'\nexperiment.seeds = 3\n[cohort.crowd]\nvaults = 20\n";

/// Two vaults that decide three times each, by `prompt.md`. Its last table is the model's.
fn pilot(server: &Server) -> String {
    let cohort = "[cohort.pilot]\nvaults = 2\nagent = 'llm'\nprompt = 'prompt.md'\n";
    format!("duration = '15m'\nexperiment.seeds = 2\n{cohort}{}retries = 0\n", server.model("local"))
}

/// It buys when the prompt says `bold`, and otherwise observes, unless the prompt asks for a fault.
fn server() -> Server {
    Server::start(|request| match prompt_of(request) {
        prompt if prompt.contains("bold") => Reply::buy("OTTER", 5),
        prompt if prompt.contains("babble") => Reply::text("Who can say?"),
        prompt if prompt.contains("refuse") => Reply::status(400, "no"),
        _ => Reply::observe("Nothing moves."),
    })
}

/// The pilot as a fitted cohort, with enough vaults and replies for a verdict.
fn fitted(pilot: &str) -> String {
    pilot.replace("'llm'", "'fitted'\nsamples = 60").replace("vaults = 2", "vaults = 40")
}

/// As [`server`], but it buys a third of the time where that observes, since a fit needs some trades.
fn sometimes() -> Server {
    Server::start(|request| match prompt_of(request) {
        prompt if prompt.contains("babble") => Reply::text("Who can say?"),
        prompt if prompt.contains("bold") || request["seed"].as_u64().unwrap() % 3 == 0 => {
            Reply::buy("OTTER", 5)
        }
        _ => Reply::observe("Nothing moves."),
    })
}

/// The kind and outcome of each case that `check --json` printed for its first scenario.
fn outcomes(checked: &Output) -> Vec<String> {
    let check = checked.json();
    let cases = check["scenarios"][0]["cases"].as_array().unwrap().iter();
    cases.map(|case| ["kind", "outcome"].map(|key| case[key].as_str().unwrap()).join(" ")).collect()
}
