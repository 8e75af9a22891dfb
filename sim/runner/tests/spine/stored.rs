//! Stores a run on the EVM with a model that answers at random, and reads it back.

use std::collections::BTreeMap;

use prelaunch_core::{Answer, Draws, Purpose, Stream};
use prelaunch_engine::Ticket;
use prelaunch_market::Snapshot;
use prelaunch_project::{Project, Setup};
use prelaunch_results::StoredRun;
use prelaunch_runner::{Options, Summary};
use serde_json::{Value, json};

use crate::live::{Answers, Live};
use crate::server::{Reply, Server};

pub struct Stored {
    pub setup: Setup,
    pub summary: Summary,
    /// As rebuilt from the folder.
    pub seen: BTreeMap<Ticket, Snapshot>,
    pub answers: Answers,
}

impl Stored {
    /// `scenario` lacks its model, and its tokens are among A to D.
    pub fn run(scenario: &str) -> Self {
        let (server, folder) = (Server::start(whim), tempfile::tempdir().expect("a temporary folder"));
        let (path, mut options) = (folder.path().join("scenario.toml"), Options::default());
        std::fs::write(&path, format!("{scenario}\n{}", server.model("m"))).expect("a writable folder");
        options.out = Some(folder.path().join("run"));
        options.recording = folder.path().join("recording.sqlite");
        let finished = prelaunch_runner::run(&path, &options).unwrap_or_else(|error| panic!("{error}"));

        let mut replay = StoredRun::open(&finished.folder).and_then(|run| run.replay()).expect("a whole run");
        let (mut seen, mut answers) = (BTreeMap::new(), Answers::new());
        while let Some((decision, _)) = replay.next_decision().expect("a whole run") {
            let ticket = Ticket { vault: decision.vault, number: decision.number };
            assert!(seen.insert(ticket, replay.world().snapshot(ticket.vault, ticket.number)).is_none());
            answers.insert(ticket, Answer { action: decision.action, words: decision.words });
        }
        let setup = Project::load(&path, &options).expect("it ran").setups.remove(0);
        Self { setup, summary: finished.result, seen, answers }
    }

    /// Asserts that a finished run gave the stored digest, and showed each vault what the folder says.
    pub fn assert_repeated_by(&self, live: &Live) {
        assert_eq!(live.digest(), self.summary.digest);
        assert!(live.log.seen.keys().eq(self.seen.keys()), "each poll has one decision");
        std::iter::zip(live.log.seen.values(), self.seen.values()).for_each(|(a, b)| assert_eq!(a, b));
    }
}

pub fn draws(seed: u64) -> Draws {
    Stream::new(seed, Purpose::Chance, "tests", 0).at(0)
}

fn whim(request: &Value) -> Reply {
    let mut draws = draws(request["seed"].as_u64().expect("each request has a seed"));
    let token = ["A", "A", "B", "C", "D", "UNHEARD"][draws.below(6) as usize];
    let percent = [1e-7, 0.5, 20.0, 60.0, 100.0][draws.below(5) as usize];
    let prompt = request["messages"][1]["content"].as_str().expect("a user message");
    let quote = prompt
        .lines()
        .find(|line| line.starts_with(&format!("- {token}, expires")))
        .and_then(|line| line.rsplit(' ').next());
    let trade = |tool| Reply::call(tool, json!({"token": token, "spend_pct": percent, "quote": quote}));
    match draws.below(8) {
        0..3 => trade("buy_token"),
        3..6 => trade("sell_token"),
        6 => Reply::observe("Waiting."),
        _ => Reply::text("Hard to say."),
    }
}
