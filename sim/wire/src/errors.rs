//! The shapes in which servers report an error, and whether that is their own fault or a model's bad reply.

use serde_json::Value;

use crate::json::plain;
use crate::{NotAReply, Reply, StopReason};

/// The error codes and the phrases by which servers say that they could not parse what the model wrote. These lists
/// are in lower case with spaces for underscores, and narrow on purpose: whatever they match is recorded for good.
const UNPARSED_CODES: [&str; 3] = ["tool use failed", "json validate failed", "output parse failed"];
const UNPARSED_PHRASES: [&str; 12] = [
    "parsing tool call",
    "parse tool call",
    "tool call parsing",
    "tool call validation failed",
    "failed to call a function",
    "malformed function call",
    "failed to parse input at pos",
    "model produced output that does not match",
    "xml syntax error",
    "expected element type <function>",
    "invalid json: eof while parsing",
    "tokens remaining in message header",
];
const FILTER_CODES: [&str; 6] = [
    "content filter",
    "content policy violation",
    "responsibleaipolicyviolation",
    "data inspection failed",
    "bio policy",
    "misalignment policy violation",
];
const FILTER_PHRASES: [&str; 7] = [
    "blocked by content filtering",
    "requires moderation",
    "input was flagged",
    "prompt was flagged",
    "content management policy",
    "content exists risk",
    "\"flagged input\":",
];
const LIMIT_PHRASES: [&str; 2] = ["could not finish the message because max", "output limit was reached"];

/// What a body that reports an error is. `None` if it reports none.
pub(crate) fn check(status: u16, body: &Value) -> Option<Result<(), NotAReply>> {
    let error = error_in(body)?;
    let statuses = [(!is_success(status)).then_some(status), status_of(error)];
    Some(match fault_of_reply(error) {
        Some(fault) if statuses.into_iter().flatten().all(|status| may_report(status, fault)) => Ok(()),
        _ => Err(NotAReply::Error { message: message_of(error).map(str::to_owned), status: statuses[1] }),
    })
}

pub(crate) fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

/// An answer that the server gave up on. `reason` is its word for that, if it has one.
pub(crate) fn abandoned(reason: &Value) -> NotAReply {
    let reason = reason.as_str().filter(|reason| !reason.is_empty());
    let message = reason.unwrap_or("it sent an empty reply that never finished");
    NotAReply::Error { message: Some(message.to_owned()), status: None }
}

/// Where `body` reports an error, the reply gets its cause, its message, and what the model wrote if that is passed on.
pub(crate) fn note(reply: &mut Reply, body: &Value) {
    let Some(error) = error_in(body) else { return };
    reply.stop_reason = fault_of_reply(error).unwrap_or(StopReason::Outage);
    reply.text += error["failed_generation"].as_str().unwrap_or_default();
    reply.error = Some(message_of(error).map_or_else(|| error.to_string(), str::to_owned));
}

/// `None` if the error is about the server or the request, and not about one prompt or its reply.
fn fault_of_reply(error: &Value) -> Option<StopReason> {
    let codes = [&error["code"], &error["type"], &error["innererror"]["code"]].map(plain);
    // A gateway puts the upstream server's error in `metadata`.
    let said = plain(&format!("{} {}", message_of(error).unwrap_or_default(), error["metadata"]).into());
    let has_code = |known: &[&str]| codes.iter().any(|code| known.contains(&code.as_str()));
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    // vLLM reports the failure of the validator that it runs on the model's calls.
    let invalid_calls = says(&["validation error for list[function", "validation errors for list[function"]);
    // This comes first, since the message may quote the model, which can have written any of the other phrases.
    if has_code(&UNPARSED_CODES) || says(&UNPARSED_PHRASES) || invalid_calls {
        Some(StopReason::Unparsed)
    } else if has_code(&FILTER_CODES) || says(&FILTER_PHRASES) {
        Some(StopReason::ContentFilter)
    } else {
        says(&LIMIT_PHRASES).then_some(StopReason::MaxTokens)
    }
}

/// Any other status is an outage or a refusal, whatever its message says.
fn may_report(status: u16, fault: StopReason) -> bool {
    match fault {
        StopReason::Unparsed => matches!(status, 400 | 422 | 424 | 500 | 502),
        _ => matches!(status, 400 | 403 | 422 | 451),
    }
}

/// The part of a body that reports an error, wherever this server puts it.
fn error_in(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let is_set = |error: &&Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    let nested = [&body["error"], &body[0]["error"], &choice["error"]].into_iter().find(is_set);
    nested.or((choice.is_null() && message_of(body).is_some()).then_some(body))
}

fn message_of(error: &Value) -> Option<&str> {
    [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str)
}

fn status_of(error: &Value) -> Option<u16> {
    let code = &error["code"];
    let code = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    code.try_into().ok().filter(|code| (400..1000).contains(code))
}
