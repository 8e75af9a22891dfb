//! The chat messages that trainers and data sets use, in which a call's arguments are an object.

use serde_json::{Map, Value, json};

use super::{decode, encode};
use crate::{Lookup, LookupTurn, Reply, ReplyRules, Request};

/// The fields of a request that say what is asked. The rest choose a model and how it samples.
///
/// For no request, there is only an empty list of messages.
pub fn prompt(request: Option<&Request>) -> Value {
    let Some(mut body) = request.map(encode::body) else { return json!({"messages": []}) };
    let fields = ["messages"].into_iter().chain(encode::OFFERS);
    Map::from_iter(fields.filter_map(|field| body.remove_entry(field))).into()
}

/// The request's own, then each turn of lookups with its results.
pub fn messages(request: &Request) -> Vec<Value> {
    request.messages.iter().map(encode::message).chain(request.turns.iter().flat_map(lookup_turn)).collect()
}

fn lookup_turn(turn: &LookupTurn) -> Vec<Value> {
    let calls =
        Value::from_iter(turn.lookups.iter().map(|lookup| call(&lookup.name, lookup.arguments.clone())));
    let text = if turn.is_native() { turn.reply.text.as_str() } else { "" };
    let mut asked = json!({"role": "assistant", "content": text, "tool_calls": calls});
    if !turn.reply.reasoning.is_empty() {
        add_reasoning(&mut asked, turn.reply.reasoning.join("\n"));
    }
    let result =
        |Lookup { name, result, .. }: &Lookup| json!({"role": "tool", "name": name, "content": result});
    [asked].into_iter().chain(turn.lookups.iter().map(result)).collect()
}

fn call(name: &str, arguments: Value) -> Value {
    json!({"type": "function", "function": {"name": name, "arguments": arguments}})
}

/// An assistant's message that is text.
pub fn text_message(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// An assistant's message that is one call.
pub fn call_message(name: &str, arguments: Value) -> Value {
    json!({"role": "assistant", "content": "", "tool_calls": [call(name, arguments)]})
}

/// Adds reasoning to an assistant's message.
pub fn add_reasoning(message: &mut Value, reasoning: String) {
    message["reasoning_content"] = reasoning.into();
}

/// A trainer's completion, as if a server had sent it.
///
/// It may be text, a message, a list that ends in a message, one call, a list of calls, or a server's whole response.
/// Anything else gives `None`.
pub fn reply(completion: &Value) -> Option<Reply> {
    let body = match completion.get("choices") {
        Some(_) => completion.clone(),
        None => json!({"choices": [{"message": written_message(completion)?}]}),
    };
    Some(decode::reply(body, ReplyRules::LATEST))
}

/// A completion that [`reply`] takes, as the assistant's message that stands for it in a conversation.
pub fn assistant_message(completion: &Value) -> Value {
    let written = completion.pointer("/choices/0/message").cloned().or_else(|| written_message(completion));
    let mut message = text_message("");
    for (field, value) in written.iter().filter_map(Value::as_object).flatten() {
        if !value.is_null() && field != "role" {
            message[field] = value.clone();
        }
    }
    message
}

/// What answers an assistant's message. `called` is the tool that was read from its text, if it has no proper call.
pub fn results(message: &Value, called: Option<&str>, text: &str) -> Vec<Value> {
    let result = |(at, call): (usize, &Value)| {
        // Servers want a result for every call.
        let content = if at == 0 { text } else { "See the first result." };
        let mut result = json!({"role": "tool", "name": call["function"]["name"], "content": content});
        call.get("id").into_iter().for_each(|id| result["tool_call_id"] = id.clone());
        result
    };
    match (message["tool_calls"].as_array().filter(|calls| !calls.is_empty()), called) {
        (Some(calls), _) => calls.iter().enumerate().map(result).collect(),
        (None, Some(name)) => vec![json!({"role": "tool", "name": name, "content": text})],
        (None, None) => vec![json!({"role": "user", "content": text})],
    }
}

/// Moves a message's calls into its text, in the form that the chat templates of Hermes and Qwen give them.
pub fn write_calls_as_text(message: &mut Value) {
    let Some(Value::Array(calls)) =
        message.as_object_mut().and_then(|fields| fields.shift_remove("tool_calls"))
    else {
        return;
    };
    let tagged = calls.iter().map(|call| format!("<tool_call>\n{}\n</tool_call>", spaced(&call["function"])));
    let said = message["content"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    message["content"] = Vec::from_iter(said.into_iter().chain(tagged)).join("\n").into();
}

/// Adds the tools to the system message, for a trainer that gives its chat template none.
pub fn describe_tools(messages: &mut Vec<Value>, tools: &[Value]) {
    if tools.is_empty() {
        return;
    }
    let listed = String::from_iter(tools.iter().map(|tool| spaced(&tool["function"]) + "\n"));
    let text = format!(
        "Your tools:\n{listed}Write a call as <tool_call>{{\"name\": NAME, \"arguments\": {{...}}}}</tool_call>"
    );
    match messages.first_mut().filter(|first| first["role"] == "system") {
        Some(system) => {
            system["content"] = format!("{}\n\n{text}", system["content"].as_str().unwrap_or_default()).into()
        }
        None => messages.insert(0, json!({"role": "system", "content": text})),
    }
}

/// As a chat template's `tojson` writes it, so that the tokens are those of a call that the template renders.
fn spaced(value: &Value) -> String {
    let field =
        |(name, value): (&String, &Value)| format!("{}: {}", Value::from(name.as_str()), spaced(value));
    match value {
        Value::Object(fields) => format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", ")),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spaced)).join(", ")),
        scalar => scalar.to_string(),
    }
}

fn written_message(completion: &Value) -> Option<Value> {
    let has = |value: &Value, keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
    let is_call = |value: &Value| !has(value, &["role"]) && has(value, &["name", "tool", "function"]);
    let is_message = |value: &Value| !is_call(value) && has(value, &["role", "content", "tool_calls"]);
    Some(match completion {
        Value::String(text) => text_message(text),
        Value::Object(_) if is_call(completion) => text_message(&completion.to_string()),
        Value::Object(_) if is_message(completion) => completion.clone(),
        Value::Array(items) if items.last().is_some_and(is_call) => text_message(&completion.to_string()),
        Value::Array(items) => items.last().filter(|last| is_message(last))?.clone(),
        _ => return None,
    })
}
