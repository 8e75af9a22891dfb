//! Anthropic's Messages API.

use serde_json::{Map, Value, json};

use crate::api::Codec;
use crate::chat_completions::message;
use crate::json::{items, string, typed, without_nulls, written};
use crate::{
    Lookup, LookupTurn, Message, NotAReply, Output, Reply, ReplyRules, Request, Role, StopReason, Tool,
    ToolCall, errors,
};

/// Structured output refuses these keywords.
const BOUNDS: [&str; 3] = ["minimum", "maximum", "maxLength"];

pub(crate) struct Anthropic;

impl Codec for Anthropic {
    fn path(&self) -> &'static [&'static str] {
        &["messages"]
    }

    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("x-api-key", key.to_owned())
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn encode(&self, request: &Request) -> Value {
        let Request { model, messages, turns, output, sampling, .. } = request;
        let mut body = Map::from_iter([("max_tokens".into(), sampling.max_tokens.into())]);
        // Its defaults are ours, and its newer models refuse both fields.
        let settings = [("temperature", sampling.temperature), ("top_p", sampling.top_p)].into_iter();
        body.extend(
            settings.filter(|(_, value)| *value != 1.0).map(|(name, value)| (name.into(), value.into())),
        );
        match output {
            Output::ToolCall(tools) => body.extend([
                ("tools".into(), tools.iter().map(tool).collect()),
                ("tool_choice".into(), "required".into()),
            ]),
            Output::Json(ours) => {
                let format = json!({"type": "json_schema", "schema": with_bounds_in_words(&ours.schema)});
                body.insert("output_config".into(), json!({ "format": format }));
            }
        }
        request.merge_extra(&mut body);
        if let Some(choice) = body.get_mut("tool_choice").filter(|choice| choice.is_string()) {
            *choice = json!({"type": if choice == "required" { "any".into() } else { choice.take() }});
        }
        let is_system =
            |message: &&Message| message.role == Role::System || message.role.name() == "developer";
        let (system, others): (Vec<&Message>, Vec<&Message>) = messages.iter().partition(is_system);
        if !system.is_empty() {
            let texts = Vec::from_iter(system.iter().map(|message| message.content.as_str()));
            body.insert("system".into(), texts.join("\n\n").into());
        }
        let messages = others.into_iter().map(message).chain(turns.iter().flat_map(lookup_turn));
        body.extend([("model".into(), model.as_str().into()), ("messages".into(), messages.collect())]);
        body.into()
    }

    fn max_output_tokens(&self, body: &Value) -> u64 {
        body["max_tokens"].as_u64().unwrap_or(0)
    }

    fn check(&self, body: &Value) -> Result<(), NotAReply> {
        match stop_reason(body) {
            _ if body["type"] != "message" && !body["content"].is_array() => Err(NotAReply::Unrecognised),
            StopReason::Outage => Err(errors::abandoned(&body["stop_reason"])),
            _ => Ok(()),
        }
    }

    fn decode(&self, body: Value, _: ReplyRules) -> Reply {
        let blocks = |kind| typed(&body["content"], kind);
        let call = |block: &Value| {
            ToolCall::new(&block["id"], &block["name"], &block["input"], block["input"].is_object())
        };
        let mut reply = Reply::new(
            &body,
            blocks("text").filter_map(|block| string(&block["text"])).collect(),
            blocks("thinking").filter_map(|block| written(&block["thinking"])).collect(),
            blocks("tool_use").map(call).collect(),
        );
        reply.stop_reason = stop_reason(&body);
        errors::note(&mut reply, &body);
        Reply { body, ..reply }
    }
}

fn tool(tool: &Tool) -> Value {
    let mut fields = tool.fields(&["name", "description", "strict", "input_examples", "cache_control"]);
    fields.insert("input_schema".into(), tool.schema());
    without_nulls(&fields.into())
}

/// Our schemas are flat, so only the properties have bounds.
fn with_bounds_in_words(schema: &Value) -> Value {
    let mut schema = schema.clone();
    let properties = schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut);
    for property in properties.filter_map(Value::as_object_mut) {
        let bounds =
            BOUNDS.iter().filter_map(|name| Some(format!(" ({name} {})", property.shift_remove(*name)?)));
        let bounds: String = bounds.collect();
        if let Some(Value::String(description)) = property.get_mut("description") {
            *description += &bounds;
        }
    }
    schema
}

fn lookup_turn(turn: &LookupTurn) -> [Value; 2] {
    let call = |Lookup { id, name, arguments, .. }: &Lookup| json!({"type": "tool_use", "id": id, "name": name, "input": arguments});
    let asked: Value = if turn.is_native() {
        let is_blank = |block: &Value| block["type"] == "text" && written(&block["text"]).is_none();
        items(&turn.reply.body["content"]).filter(|block| !is_blank(block)).map(without_nulls).collect()
    } else {
        turn.lookups.iter().map(call).collect()
    };
    let result = |lookup: &Lookup| json!({"type": "tool_result", "tool_use_id": lookup.id, "content": lookup.result, "is_error": lookup.fault.is_some()});
    let results = Value::from_iter(turn.lookups.iter().map(result));
    [json!({"role": "assistant", "content": asked}), json!({"role": "user", "content": results})]
}

fn stop_reason(body: &Value) -> StopReason {
    match body["stop_reason"].as_str() {
        Some("end_turn" | "stop_sequence" | "tool_use") => StopReason::Stop,
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => StopReason::MaxTokens,
        Some("refusal") => StopReason::ContentFilter,
        Some("schema_enforcement_failed") => StopReason::Unparsed,
        None if items(&body["content"]).next().is_none() => StopReason::Outage,
        _ => StopReason::Unknown,
    }
}
