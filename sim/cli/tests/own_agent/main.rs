//! The agent that a user ships: its program, its tools and lookups, its prompt and its provider.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

#[path = "../harness/mod.rs"]
mod harness;
mod lookups;
#[cfg(unix)]
mod program_faults;
#[cfg(unix)]
mod programs;
mod prompts;
mod providers;
mod tools;

use harness::{Project, Reply, Server};
use serde_json::{Value, json};

const RUN: &str = "run s.toml --chain native --out run --json";
const PROMPT: &str = "{{ vault.id }} has {{ vault.eth }} ETH at poll {{ time.poll }}.";

/// One vault of 2 ETH, polled so many times. `model` starts with the model's table.
fn scenario(polls: usize, model: &str) -> String {
    format!(
        "duration = '{}m'\nmarket.tokens = ['OTTER', 'WAFFLE']\n\
         [cohort.pilot]\nvaults = 1\ndeposit = 2\nagent = 'llm'\npoll_offset = 'aligned'\n{model}",
        5 * polls
    )
}

/// `more` goes on from the table of the model `m`.
fn served(server: &Server, polls: usize, more: &str) -> Project {
    let model = format!("prompt = 'p.md'\n{}retries = 0\n{more}", server.model("m"));
    Project::with(&[("s.toml", &scenario(polls, &model)), ("p.md", PROMPT)])
}

/// The first reply at poll 0, and so on.
fn by_poll(replies: Vec<Reply>) -> Server {
    Server::start(move |request| replies[poll_of(request)].clone())
}

fn poll_of(request: &Value) -> usize {
    request.to_string().split("at poll ").nth(1).unwrap().split('.').next().unwrap().parse().unwrap()
}

fn function(name: &str, properties: Value) -> Value {
    json!({"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}})
}

/// Runs the scenario, audits the run, and gives its trace.
#[track_caller]
fn traced(project: &Project) -> Vec<Value> {
    project.run(RUN).ok();
    let audit = project.run("audit run").ok().stdout;
    assert!(!audit.contains("unusual form"), "{audit}");
    project.run("trace run --json").ok().json_lines()
}

/// Of each decision: its tool, or else why it was invalid.
fn readings(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["tool"].as_str().or(row["reason"].as_str()).unwrap()).collect()
}

/// The rows of an export in JSON lines.
fn exported(project: &Project, folder: &str) -> Vec<Value> {
    let files =
        project.files().into_iter().filter(|file| file.starts_with(folder) && file.contains(".jsonl"));
    let text: String = files.map(|file| String::from_utf8(project.contents(&file)).unwrap()).collect();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
