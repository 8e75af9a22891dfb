//! What to ship, why, and where it breaks, through the real binary.

#![allow(clippy::unwrap_used)]

mod decision;
#[path = "../harness/mod.rs"]
mod harness;
mod own_metrics;
mod owners;
mod stress;
mod why;

use std::hash::{DefaultHasher, Hash, Hasher};

use harness::{Project, Reply, Server, prompt_of};
use serde_json::Value;

const FAST: &str = "--chain native --no-cross-check";
const STATE: &str = "{% for it in strategies %}\nOrder: {{ it.text }}{% endfor %}\nYou are {{ vault.id }}.";

/// A cohort `pilot` with one variant for each prompt, named as its file. `rest` may go on with the cohort's keys.
fn project(server: &Server, prompts: &[(&str, &str)], rest: &str) -> Project {
    let variant = |(name, _): &(&str, &str)| format!("variant.{name}.cohort.pilot.prompt = '{name}.md'\n");
    let scenario = format!(
        "duration = '30m'\nmarket.tokens = ['OTTER', 'WAFFLE']\nexperiment = {{ primary = 'paralysis', seeds = 4 }}\n{}\
         [cohort.pilot]\nvaults = 8\nagent = 'llm'\nprompt = '{}.md'\n{rest}\n{}",
        String::from_iter(prompts.iter().map(variant)),
        prompts[0].0,
        server.model("local")
    );
    let project = Project::with(&[("s.toml", &scenario)]);
    prompts.iter().for_each(|(name, text)| project.write(&format!("{name}.md"), format!("{text}{STATE}")));
    project
}

/// From 0 to 1. It follows the request's seed, as a model's sampling does.
fn draw(request: &Value) -> f64 {
    let mut hasher = DefaultHasher::new();
    request["seed"].as_u64().hash(&mut hasher);
    hasher.finish() as f64 / u64::MAX as f64
}

/// It observes with the chance that `waiting` gives for the prompt's text, and otherwise buys.
fn waiting(waiting: impl Fn(&str) -> f64 + Send + Sync + 'static) -> Server {
    Server::start(move |request| match draw(request) < waiting(&prompt_of(request)) {
        true => Reply::observe("Nothing moves."),
        false => Reply::buy("OTTER", 5),
    })
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "{part:?} is not in: {}", text.to_string());
}
