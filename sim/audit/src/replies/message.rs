//! The reply of any API, or of a program, as the message of a chat completion.

use serde_json::{Value, json};

pub fn of(response: &Value) -> Value {
    if response.get("tool").is_some() {
        return json!({"tool_calls": [{"name": response["tool"], "arguments": response}]});
    }
    if let Some(output) = response["output"].as_array() {
        let of_type = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let parts = of_type("message").filter_map(|item| item["content"].as_array()).flatten().cloned();
        return json!({"content": Value::from_iter(parts), "tool_calls": Value::from_iter(of_type("function_call").cloned())});
    }
    // Anthropic's reply is a message already.
    response.pointer("/choices/0/message").unwrap_or(response).clone()
}

/// Whether the server set any call apart from the text.
pub fn has_calls(response: &Value) -> bool {
    let message = of(response);
    let mut parts = message["content"].as_array().into_iter().flatten();
    message["tool_calls"][0].is_object() || parts.any(|part| part["type"] == "tool_use")
}
