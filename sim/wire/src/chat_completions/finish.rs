//! Why a chat completion ended, and whether it is then the model's reply at all.

use serde_json::Value;

use crate::json::plain;
use crate::{NotAReply, StopReason, errors};

/// For a body that reports no error.
pub(super) fn check(body: &Value) -> Result<(), NotAReply> {
    let choice = &body["choices"][0];
    match stop_reason(body) {
        StopReason::Outage => Err(errors::abandoned(&choice["finish_reason"])),
        // Gemini sends no message when it withholds one.
        StopReason::MaxTokens | StopReason::ContentFilter | StopReason::Unparsed => Ok(()),
        _ if choice["message"].is_object() => Ok(()),
        _ => Err(NotAReply::Unrecognised),
    }
}

pub(super) fn stop_reason(body: &Value) -> StopReason {
    let choice = &body["choices"][0];
    let [reason, native] = ["finish_reason", "native_finish_reason"].map(|field| plain(&choice[field]));
    // Gemini's reasons have a detail after a colon.
    match reason.split(':').next().unwrap_or_default() {
        _ if [&reason, &native].iter().any(|it| it.contains("malformed function call")) => {
            StopReason::Unparsed
        }
        "stop" | "tool calls" | "function call" => StopReason::Stop,
        "length" | "max tokens" | "model length" => StopReason::MaxTokens,
        "content filter" | "safety" | "recitation" | "prohibited content" | "blocklist" | "spii"
        | "sensitive" => StopReason::ContentFilter,
        "error"
        | "abort"
        | "aborted"
        | "cancelled"
        | "canceled"
        | "timeout"
        | "network error"
        | "server error"
        | "insufficient system resource"
        | "load"
        | "unload" => StopReason::Outage,
        "" if choice.get("finish_reason").is_some() && wrote_nothing(body) => StopReason::Outage,
        _ => StopReason::Unknown,
    }
}

fn wrote_nothing(body: &Value) -> bool {
    let is_blank =
        |field: &Value| field.is_null() || field == "" || field.as_array().is_some_and(Vec::is_empty);
    let mut fields = body["choices"][0]["message"].as_object().into_iter().flatten();
    fields.all(|(name, field)| name == "role" || is_blank(field))
        && body["usage"]["completion_tokens"].as_u64().unwrap_or(0) == 0
}
