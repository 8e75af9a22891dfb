//! The body of a request.

use serde_json::{Map, Value, json};

use crate::{Message, Output, Request, RequestParts, ResponseSchema, Role, Tool};

/// The fields that say what form the reply must take.
pub(super) const OFFERS: [&str; 2] = ["tools", "response_format"];

pub(super) fn body(request: &Request) -> Map<String, Value> {
    let Request { model, messages, output, sampling, extra } = request;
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
        ("messages".into(), messages.iter().map(message).collect()),
    ]);
    body
}

pub(super) fn message(message: &Message) -> Value {
    json!({"role": message.role.name(), "content": message.content})
}

/// `None` if `extra` asks for a response format that has no schema.
pub(crate) fn effective_schema<'a>(
    ours: &'a mut Value,
    extra: &'a mut Map<String, Value>,
) -> Option<&'a mut Value> {
    extra.get_mut("response_format").map_or(Some(ours), |format| format.pointer_mut("/json_schema/schema"))
}

pub(crate) fn request_parts(body: &Value) -> RequestParts {
    let mut settings = body.as_object().cloned().unwrap_or_default();
    let messages = settings.shift_remove("messages").unwrap_or_default();
    let messages = messages.as_array().into_iter().flatten().map(|message| {
        let [role, content] = ["role", "content"].map(|field| message[field].as_str().unwrap_or_default());
        Message { role: Role::named(role), content: content.to_owned() }
    });
    let offered = OFFERS.into_iter().filter_map(|field| Some((field, body.get(field)?.clone())));
    RequestParts { messages: messages.collect(), offered: offered.collect(), settings: settings.into() }
}
