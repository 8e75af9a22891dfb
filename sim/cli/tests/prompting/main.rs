//! Own tools, budgets, `prompt`, `plan`, labels and the choice of token, through the binary and against scripted servers.

#![allow(clippy::unwrap_used, reason = "helpers of tests may panic too")]

mod budgets;
mod choices;
#[path = "../harness/mod.rs"]
mod harness;
mod labels;
mod own_tools;
mod plan;
mod prompt;
mod reading;
mod servers;
mod shipped;

use harness::{Project, Reply, Server};
use serde_json::{Value, json};

const PROMPT: &str = "{% block system %}Be {{ vars.tone }}.{% endblock %}
{{ vault.id }} has {{ vault.eth }} ETH at poll {{ time.poll }}.
{% for token in market.tokens %}{{ token.symbol }} {% endfor %}
{% for past in memory %}Earlier: {{ past.content }}
{% endfor %}";

/// Two variants on two seeds. They differ in every request.
const VARIANTS: &str =
    "[experiment]\nseeds = 2\n[variant.calm]\n[variant.bold]\ncohort.pilot.vars.tone = 'bold'\n";

/// `s.toml`, in which two vaults are polled six times. `more` goes on from the table of the model.
fn project(server: &Server, more: &str) -> Project {
    let scenario = format!(
        "duration = '30m'\nmarket.tokens = ['OTTER', 'WAFFLE']\n\
         [cohort.pilot]\nvaults = 2\ndeposit = 2\nagent = 'llm'\nprompt = 'p.md'\nvars.tone = 'calm'\n\
         poll_offset = 'aligned'\n{}max_tokens = 100\nretries = 0\n{more}",
        server.model("local")
    );
    Project::with(&[("s.toml", &scenario), ("p.md", PROMPT)])
}

fn observing() -> Server {
    Server::start(|_| Reply::observe("Nothing moves."))
}

/// An observation, with the tokens that it took.
fn metered(prompt_tokens: u64, completion_tokens: u64) -> Reply {
    let function = json!({"name": "record_observation", "arguments": r#"{"content": "Waiting."}"#});
    let choice = json!({"message": {"tool_calls": [{"function": function}]}, "finish_reason": "tool_calls"});
    let usage = json!({"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens});
    Reply::status(200, json!({"choices": [choice], "usage": usage}))
}

fn poll_of(request: &Value) -> u32 {
    let prompt = harness::prompt_of(request);
    prompt.split("at poll ").nth(1).unwrap().split('.').next().unwrap().parse().unwrap()
}
