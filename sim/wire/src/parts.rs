//! The body of a request, taken apart again to be shown to a person.

use serde_json::Value;

use crate::json::{items, shown};
use crate::{Message, Role};

/// The fields that say what form the reply must take, in any API.
const OFFERS: [&str; 4] = ["tools", "response_format", "output_config", "text"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestParts {
    /// A lookup has the role `lookup`, and its result the role `result`.
    pub messages: Vec<Message>,
    /// The fields that offer tools or a response schema, under their names in the body.
    pub offered: Vec<(&'static str, Value)>,
    /// Every field but the messages.
    pub settings: Value,
}

impl RequestParts {
    /// This takes no [`Api`](crate::Api), since traces and replies files keep a body without naming its format.
    pub fn of(body: &Value) -> Self {
        if body.is_string() || body.get("observation").is_some() {
            let messages = vec![message("request", shown(body))];
            return Self { messages, offered: Vec::new(), settings: Value::Null };
        }
        let mut settings = body.as_object().cloned().unwrap_or_default();
        let [system, messages, input] =
            ["system", "messages", "input"].map(|field| settings.shift_remove(field));
        let system = system.map(|text| message("system", shown(&text)));
        let listed = messages.or(input).unwrap_or_default();
        let offered = OFFERS.into_iter().filter_map(|field| Some((field, body.get(field)?.clone())));
        Self {
            messages: system.into_iter().chain(items(&listed).flat_map(|item| parts(item, ""))).collect(),
            offered: offered.collect(),
            settings: settings.into(),
        }
    }
}

/// Of a message, or of a block in a message with this role.
fn parts(item: &Value, role: &str) -> Vec<Message> {
    let lookup = |name: &Value, arguments: &Value| {
        vec![message("lookup", format!("{} {}", shown(name), shown(arguments)))]
    };
    let role = item["role"].as_str().unwrap_or(role);
    match item["type"].as_str().unwrap_or("message") {
        "function" => lookup(&item["function"]["name"], &item["function"]["arguments"]),
        "function_call" => lookup(&item["name"], &item["arguments"]),
        "tool_use" => lookup(&item["name"], &item["input"]),
        "function_call_output" => vec![message("result", shown(&item["output"]))],
        kind if kind == "tool_result" || role == "tool" => vec![message("result", shown(&item["content"]))],
        "text" | "output_text" => vec![message(role, shown(&item["text"]))],
        "message" => {
            let text = item["content"].as_str().map(|text| message(role, text.to_owned()));
            let blocks = items(&item["content"]).chain(items(&item["tool_calls"]));
            text.into_iter().chain(blocks.flat_map(|block| parts(block, role))).collect()
        }
        _ => Vec::new(),
    }
}

fn message(role: &str, content: String) -> Message {
    Message { role: Role::named(role), content }
}
