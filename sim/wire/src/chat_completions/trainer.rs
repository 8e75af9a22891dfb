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
    let has = |value: &Value, keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
    let is_call = |value: &Value| !has(value, &["role"]) && has(value, &["name", "tool", "function"]);
    let is_message = |value: &Value| !is_call(value) && has(value, &["role", "content", "tool_calls"]);
    let message = match completion {
        Value::String(text) => text_message(text),
        Value::Object(_) if has(completion, &["choices"]) => {
            return Some(decode::reply(completion.clone(), ReplyRules::LATEST));
        }
        Value::Object(_) if is_call(completion) => text_message(&completion.to_string()),
        Value::Object(_) if is_message(completion) => completion.clone(),
        Value::Array(items) if items.last().is_some_and(is_call) => text_message(&completion.to_string()),
        Value::Array(items) => items.last().filter(|last| is_message(last))?.clone(),
        _ => return None,
    };
    Some(decode::reply(json!({"choices": [{"message": message}]}), ReplyRules::LATEST))
}
