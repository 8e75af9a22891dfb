//! The client against scripted servers on the loopback interface.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod budget;
mod faults;
mod queue;
mod recording;
mod replies;
mod secrets;
mod server;
mod truncation;
mod warnings;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prelaunch_llm::{Call, Client, Endpoint, Exchange, Identity, LlmError, Options};
use prelaunch_wire::{Api, Message, Output, Request, ResponseSchema, Role, Sampling};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder for a recording and a ledger, which outlives its clients.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(TempDir::with_prefix("a 100%? #1 ").unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn options(&self) -> Options {
        Options {
            recording: self.path("recording.sqlite"),
            offline: false,
            ledger: Some(self.path("ledger.json")),
        }
    }

    fn client(&self) -> Client {
        Client::new(self.options()).with_first_backoff(Duration::from_millis(1))
    }

    fn offline(&self) -> Client {
        Client::new(Options { offline: true, ..self.options() })
    }

    /// Each file's path and bytes.
    fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = std::fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect();
        files.sort();
        files
    }
}

fn call(number: u32) -> Call {
    call_with(number, &format!("Decision {number}"))
}

fn call_with(number: u32, prompt: &str) -> Call {
    Call {
        request: Request {
            model: "small".into(),
            messages: vec![Message { role: Role::User, content: prompt.into() }],
            output: Output::Json(ResponseSchema { name: "any".into(), schema: json!({}) }),
            sampling: Sampling {
                temperature: 1.0,
                top_p: 1.0,
                max_tokens: 0,
                max_tokens_field: "max_tokens",
                seed: number,
            },
            turns: Vec::new(),
            extra: Default::default(),
            omit: Vec::new(),
        },
        identity: Identity { seed: 1, decision_stream: 0, vault: "pilot/0".into(), number },
    }
}

fn body(call: &Call) -> Value {
    Api::ChatCompletions.encode(&call.request)
}

fn ask(client: &Client, endpoint: &Endpoint, call: Call) -> Result<Exchange, LlmError> {
    client.submit(&Arc::new(endpoint.clone()), call).wait()
}

#[track_caller]
fn assert_says(error: &impl ToString, phrases: &[&str]) {
    let text = error.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}
