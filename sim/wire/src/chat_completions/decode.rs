//! A chat completion taken apart, wherever its server put each piece.

use serde_json::{Value, json};

use super::finish;
use crate::json::{items, shown, string, written};
use crate::{Reply, ReplyRules, StopReason, TokenLogprobs, ToolCall, Usage, Verbatim, errors};

pub(super) fn reply(body: Value, rules: ReplyRules) -> Reply {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    let mut reply = Reply {
        text: flatten(&message["content"]) + &flatten(&message["refusal"]),
        reasoning: reasoning(message),
        tool_calls: tool_calls(message),
        logprobs: items(body.pointer("/choices/0/logprobs/content").unwrap_or_default())
            .map(TokenLogprobs::read)
            .collect(),
        stop_reason: standard_stop_reason(&choice["finish_reason"]),
        error: None,
        usage: Usage::read(&body["usage"]),
        model: string(&body["model"]).filter(|name| !name.is_empty()),
        system_fingerprint: string(&body["system_fingerprint"]),
        verbatim: verbatim(message),
        body: Value::Null,
        rules,
    };
    if rules != ReplyRules::First {
        read_parts(&mut reply, message);
        reply.stop_reason = finish::stop_reason(&body);
        errors::note(&mut reply, &body);
    }
    Reply { body, ..reply }
}

/// Text comes as a string, or as a list of typed parts.
fn flatten(content: &Value) -> String {
    let parts = items(content).filter(|part| part["type"] == "text").map(|part| &part["text"]);
    parts.chain([content]).filter_map(Value::as_str).collect()
}

fn is_written(text: &str) -> bool {
    !text.trim().is_empty()
}

fn reasoning(message: &Value) -> Vec<String> {
    // Some servers fill both fields, with the same text.
    let fields = [&message["reasoning"], &message["reasoning_content"]];
    let field = fields.into_iter().map(flatten).find(|text| is_written(text));
    let parts = items(&message["content"]).map(|part| flatten(&part["thinking"]));
    field.into_iter().chain(parts).filter(|text| is_written(text)).collect()
}

/// Reads the parts and fields that gateways pass on from other APIs.
fn read_parts(reply: &mut Reply, message: &Value) {
    let (mut text, mut thoughts, mut calls) = (String::new(), Vec::new(), Vec::new());
    for part in items(&message["content"]) {
        match part["type"].as_str().unwrap_or_default() {
            _ if part["thought"] == true => thoughts.push(part),
            "text" | "output_text" => text += part["text"].as_str().unwrap_or_default(),
            "tool_use" => calls.push(json!({"name": part["name"], "arguments": part["input"]})),
            kind if kind.starts_with("reasoning") || kind == "thinking" => thoughts.push(part),
            _ => {}
        }
    }
    if message["content"].is_array() {
        reply.text = text + &flatten(&message["refusal"]);
    }
    // What follows repeats the usual fields, where a server fills both.
    if reply.tool_calls.is_empty() {
        reply.tool_calls = calls.iter().map(tool_call).collect();
    }
    if reply.reasoning.is_empty() {
        let parts = thoughts.into_iter().chain(items(&message["reasoning_details"]));
        let passages = parts.flat_map(|part| [part].into_iter().chain(items(&part["summary"])));
        let texts = passages.map(|part| &part["text"]).chain([&message["thinking"]]);
        reply.reasoning = texts.filter_map(written).collect();
    }
}

fn tool_calls(message: &Value) -> Vec<ToolCall> {
    match message["tool_calls"].as_array() {
        Some(calls) if !calls.is_empty() => {
            let with_id = |call: &Value| ToolCall {
                id: written(&call["id"]),
                ..tool_call(call.get("function").unwrap_or(call))
            };
            calls.iter().map(with_id).collect()
        }
        _ => {
            message.get("function_call").filter(|call| call.is_object()).map(tool_call).into_iter().collect()
        }
    }
}

/// A server may pass on whatever object the model wrote, with other names for its fields or with its arguments
/// beside its name.
fn tool_call(function: &Value) -> ToolCall {
    let inner = function.get("function").filter(|inner| inner.is_object()).unwrap_or(function);
    ToolCall {
        id: None,
        name: string(&inner["tool"]).or_else(|| string(&inner["name"])),
        arguments: inner.get("arguments").or(inner.get("parameters")).unwrap_or(inner).clone(),
        well_formed: function["arguments"].is_string(),
        raw_text: format!("{} {}", shown(&function["name"]), shown(&function["arguments"])),
    }
}

fn standard_stop_reason(finish_reason: &Value) -> StopReason {
    match finish_reason.as_str() {
        Some("stop" | "tool_calls" | "function_call") => StopReason::Stop,
        Some("length" | "max_tokens" | "model_length") => StopReason::MaxTokens,
        Some("content_filter") => StopReason::ContentFilter,
        _ => StopReason::Unknown,
    }
}

fn verbatim(message: &Value) -> Verbatim {
    let first = &message["tool_calls"][0];
    let calls: Vec<_> = tool_calls(message).into_iter().map(|call| (call.name, call.arguments)).collect();
    let texts = ["content", "refusal", "reasoning", "reasoning_content"].map(|field| &message[field]);
    Verbatim {
        text: string(&message["content"]),
        call: string(&first["function"]["name"]).zip(string(&first["function"]["arguments"])),
        has_call: first.is_object() || message["function_call"].is_object(),
        wording: json!([texts, calls]),
    }
}
