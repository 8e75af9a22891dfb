//! The body of a request.

use serde_json::{Map, Value, json};

use crate::{Lookup, LookupTurn, Message, Output, Request, ResponseSchema, Tool};

/// The fields that say what form the reply must take.
pub(super) const OFFERS: [&str; 2] = ["tools", "response_format"];

pub(super) fn body(request: &Request) -> Map<String, Value> {
    let Request { model, messages, turns, output, sampling, extra, omit: _ } = request;
    let mut body = Map::from_iter([
        ("temperature".into(), sampling.temperature.into()),
        ("top_p".into(), sampling.top_p.into()),
        (sampling.max_tokens_field.into(), sampling.max_tokens.into()),
    ]);
    match output {
        Output::ToolCall(tools) => body.extend([
            ("tools".into(), Tool::definitions(tools).into()),
            ("tool_choice".into(), "required".into()),
        ]),
        Output::Json(ResponseSchema { name, schema }) => {
            let strict = json!({"name": name, "strict": true, "schema": schema});
            body.insert("response_format".into(), json!({"type": "json_schema", "json_schema": strict}));
        }
    }
    body.extend(extra.clone());
    // These come after `extra`, which must not give every decision one seed or one prompt.
    body.extend([
        ("model".into(), model.as_str().into()),
        ("seed".into(), sampling.seed.into()),
        ("stream".into(), false.into()),
        ("messages".into(), messages.iter().map(message).chain(turns.iter().flat_map(lookup_turn)).collect()),
    ]);
    body
}

fn lookup_turn(turn: &LookupTurn) -> Vec<Value> {
    /// Some servers refuse the next turn without the reasoning that they gave.
    const REASONING: [&str; 3] = ["reasoning", "reasoning_content", "reasoning_details"];
    let said = &turn.reply.body["choices"][0]["message"];
    let call = |(at, Lookup { id, name, arguments, .. }): (usize, &Lookup)| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let mut call = json!({"id": id, "type": "function", "function": function});
        // Gemini signs its reasoning here.
        if let Some(signature) = said["tool_calls"][at].get("extra_content") {
            call["extra_content"] = signature.clone();
        }
        call
    };
    let text = Some(&turn.reply.text).filter(|text| turn.is_native() && !text.is_empty());
    let calls = Value::from_iter(turn.lookups.iter().enumerate().map(call));
    let mut asked = json!({"role": "assistant", "content": text, "tool_calls": calls});
    for field in REASONING.into_iter().filter(|field| !said[field].is_null()) {
        asked[field] = said[field].clone();
    }
    let result =
        |lookup: &Lookup| json!({"role": "tool", "tool_call_id": lookup.id, "content": lookup.result});
    [asked].into_iter().chain(turn.lookups.iter().map(result)).collect()
}

pub(crate) fn message(message: &Message) -> Value {
    json!({"role": message.role.name(), "content": message.content})
}

/// `None` if `extra` asks for a response format that has no schema.
pub(crate) fn effective_schema<'a>(
    ours: &'a mut Value,
    extra: &'a mut Map<String, Value>,
) -> Option<&'a mut Value> {
    extra.get_mut("response_format").map_or(Some(ours), |format| format.pointer_mut("/json_schema/schema"))
}
