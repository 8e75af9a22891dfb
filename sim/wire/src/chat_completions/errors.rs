//! The shapes in which servers report an error.

use serde_json::Value;

use crate::NotAReply;

pub(super) fn check(body: &Value) -> Result<(), NotAReply> {
    match error_in(body) {
        Some(error) => {
            Err(NotAReply::Error { message: message_of(error).map(str::to_owned), status: status_of(error) })
        }
        None if body["choices"][0]["message"].is_object() => Ok(()),
        None => Err(NotAReply::Unrecognised),
    }
}

/// The part of a body that reports an error, wherever this server puts it.
fn error_in(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let is_set = |error: &&Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    let nested = [&body["error"], &body[0]["error"], &choice["error"]].into_iter().find(is_set);
    let flat = (choice.is_null() && message_of(body).is_some()).then_some(body);
    let abandoned = matches!(choice["finish_reason"].as_str(), Some("error" | "abort"));
    nested.or(flat).or(abandoned.then_some(&choice["finish_reason"]))
}

fn message_of(error: &Value) -> Option<&str> {
    [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str)
}

fn status_of(error: &Value) -> Option<u16> {
    let code = &error["code"];
    let code = code.as_u64().or_else(|| code.as_str()?.parse().ok())?;
    code.try_into().ok().filter(|code| (400..1000).contains(code))
}
