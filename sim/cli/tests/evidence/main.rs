//! No verdict and no pass without the evidence for it, through the real binary.

#![allow(clippy::unwrap_used)]

mod fresh;
#[path = "../harness/mod.rs"]
mod harness;
mod no_spread;
mod no_trades;
mod weak_fits;

use harness::{Project, Server};
use serde_json::Value;

const FAST: &str = "--chain native --no-cross-check";

/// Two variants of a cohort `pilot`, whose prompts start with `old` and `new`. `keys` are more of the cohort's.
fn two_prompts(server: &Server, keys: &str, rest: &str) -> Project {
    let scenario = format!(
        "duration = '30m'\ntrace = 'none'\nmarket.tokens = ['OTTER', 'WAFFLE']\n\
         variant.old = {{}}\nvariant.new.cohort.pilot.prompt = 'new.md'\n\
         cohort.pilot = {{ prompt = 'old.md', {keys} }}\n{rest}\n{}",
        server.model("local")
    );
    Project::with(&[
        ("s.toml", &scenario),
        ("old.md", "old {{ vault.eth }}"),
        ("new.md", "new {{ vault.eth }}"),
    ])
}

fn compare(project: &Project, flags: &str) -> Value {
    project.run(&format!("compare s.toml {FAST} --json {flags}")).json()
}

fn verdicts(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["verdict"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in: {}", text.to_string());
}
