//! OpenAI's Responses API. The server is asked to store nothing, so each request holds its whole conversation.

use serde_json::{Map, Value, json};

use crate::api::Codec;
use crate::chat_completions::message;
use crate::json::{items, string, typed, without_nulls, written};
use crate::{
    Lookup, LookupTurn, NotAReply, Output, Reply, ReplyRules, Request, ResponseSchema, StopReason,
    TokenLogprobs, Tool, ToolCall, errors,
};

pub(crate) struct Responses;

impl Codec for Responses {
    fn path(&self) -> &'static [&'static str] {
        &["responses"]
    }

    fn encode(&self, request: &Request) -> Value {
        let Request { model, messages, turns, output, sampling, .. } = request;
        let mut body = Map::from_iter([
            ("temperature".into(), sampling.temperature.into()),
            ("top_p".into(), sampling.top_p.into()),
            ("max_output_tokens".into(), sampling.max_tokens.into()),
            ("store".into(), false.into()),
        ]);
        match output {
            Output::ToolCall(tools) => body.extend([
                ("tools".into(), tools.iter().map(tool).collect()),
                ("tool_choice".into(), "required".into()),
            ]),
            Output::Json(ResponseSchema { name, schema }) => {
                let format = json!({"type": "json_schema", "name": name, "strict": true, "schema": schema});
                body.insert("text".into(), json!({ "format": format }));
            }
        }
        request.merge_extra(&mut body);
        let input = messages.iter().map(message).chain(turns.iter().flat_map(lookup_turn));
        body.extend([("model".into(), model.as_str().into()), ("input".into(), input.collect())]);
        body.into()
    }

    fn max_output_tokens(&self, body: &Value) -> u64 {
        body["max_output_tokens"].as_u64().unwrap_or(0)
    }

    fn check(&self, body: &Value) -> Result<(), NotAReply> {
        match stop_reason(body) {
            _ if body["object"] != "response" && !body["output"].is_array() => Err(NotAReply::Unrecognised),
            StopReason::Outage => Err(errors::abandoned(&body["status"])),
            _ => Ok(()),
        }
    }

    fn decode(&self, body: Value, _: ReplyRules) -> Reply {
        let output = |kind| typed(&body["output"], kind);
        let parts = || output("message").flat_map(|message| items(&message["content"]));
        // A summary repeats the reasoning, where a server gives both.
        let passages = |item: &Value| {
            let texts =
                |field: &str| Vec::from_iter(items(&item[field]).filter_map(|part| written(&part["text"])));
            Some(texts("content")).filter(|whole| !whole.is_empty()).unwrap_or_else(|| texts("summary"))
        };
        let call = |item: &Value| {
            ToolCall::new(&item["call_id"], &item["name"], &item["arguments"], item["arguments"].is_string())
        };
        let mut reply = Reply::new(
            &body,
            parts().filter_map(|part| string(&part["text"]).or_else(|| string(&part["refusal"]))).collect(),
            output("reasoning").flat_map(passages).collect(),
            output("function_call").map(call).collect(),
        );
        reply.logprobs = parts().flat_map(|part| items(&part["logprobs"])).map(TokenLogprobs::read).collect();
        reply.stop_reason = stop_reason(&body);
        errors::note(&mut reply, &body);
        Reply { body, ..reply }
    }

    fn without_logprobs(&self, mut body: Value) -> Value {
        let output = body.get_mut("output").and_then(Value::as_array_mut).into_iter().flatten();
        let parts = output.filter_map(|item| item.get_mut("content")?.as_array_mut()).flatten();
        parts.filter_map(Value::as_object_mut).for_each(|part| _ = part.shift_remove("logprobs"));
        body
    }
}

/// This API makes a tool strict unless told otherwise, which would turn its optional arguments into required ones.
fn tool(tool: &Tool) -> Value {
    let mut fields = Map::from_iter([("type".into(), "function".into()), ("strict".into(), false.into())]);
    fields.extend(tool.fields(&["name", "description", "strict"]));
    fields.insert("parameters".into(), tool.schema());
    fields.into()
}

fn lookup_turn(turn: &LookupTurn) -> Vec<Value> {
    let call = |Lookup { id, name, arguments, .. }: &Lookup| json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
    let mut said: Vec<Value> = if turn.is_native() {
        items(&turn.reply.body["output"]).map(without_nulls).collect()
    } else {
        turn.lookups.iter().map(call).collect()
    };
    let result = |lookup: &Lookup| json!({"type": "function_call_output", "call_id": lookup.id, "output": lookup.result});
    said.extend(turn.lookups.iter().map(result));
    said
}

fn stop_reason(body: &Value) -> StopReason {
    // Ollama calls a reply complete even when it cut that short.
    let limit = body["max_output_tokens"].as_u64();
    let is_full = limit.is_some() && body["usage"]["output_tokens"].as_u64() == limit;
    match body["status"].as_str() {
        Some("incomplete") if body["incomplete_details"]["reason"] == "content_filter" => {
            StopReason::ContentFilter
        }
        Some("incomplete") => StopReason::MaxTokens,
        Some("completed") if is_full => StopReason::MaxTokens,
        Some("completed") => StopReason::Stop,
        Some("failed" | "cancelled" | "queued" | "in_progress") => StopReason::Outage,
        _ => StopReason::Unknown,
    }
}
