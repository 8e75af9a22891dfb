//! The line to add to a scenario when a server refuses a field of the request.

use prelaunch_wire::{Api, Output, Request};
use serde_json::Value;

use crate::Endpoint;

/// Those that we send unasked, and that a request can do without.
const OPTIONAL: [&str; 6] = ["seed", "temperature", "top_p", "tool_choice", "stream", "store"];
/// Some servers go on to quote the whole request, which names every field.
const CHARS_READ: usize = 600;

/// What happened and what to do, in the form of `Cause::explanation`. `said` is the server's message.
pub(crate) fn remedy(said: &str, endpoint: &Endpoint, request: &Request) -> Option<(&'static str, String)> {
    let said = said.chars().take(CHARS_READ).collect::<String>().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    let words = Vec::from_iter(said.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let body = endpoint.api.encode(request);
    let is_refused = |field: &str| body.get(field).is_some() && words.contains(&field);
    let add = |line: &str| format!("Add `{line}` to [{{}}], and run again");

    let is_chat = endpoint.api == Api::ChatCompletions;
    if is_chat && says(&["/v1/responses", "responses api"]) {
        return Some(("the model needs another API", add(r#"api = "responses""#)));
    }
    let is_deployment = endpoint.url.contains("/deployments/") && says(&["resource not found"]);
    if endpoint.query.is_empty() && (is_deployment || says(&["api-version", "api version"])) {
        return Some(("the server needs an API version", add(r#"query = { api-version = "2024-10-21" }"#)));
    }
    let is_forced = !request.tools().is_empty() && !request.extra.contains_key("tool_choice");
    // vLLM names its own flags, which only the server can change.
    if is_forced && says(&["tool_choice", "tool choice", "forced tool"]) && !says(&["--"]) {
        let advice = match request.extra.is_empty() {
            true => add(r#"extra = { tool_choice = "auto" }"#),
            false => r#"Add `tool_choice = "auto"` to {}.extra, and run again"#.to_owned(),
        };
        return Some(("a forced tool call was refused", advice));
    }
    if matches!(request.output, Output::Json(_)) && says(&["response_format", "json_schema", "output_config"])
    {
        let advice = r#"Set `reply = "tools"` and `extra = { tool_choice = "auto" }` in [{}], and run again"#;
        return Some(("constrained output was refused", advice.to_owned()));
    }
    let is_unknown = says(&[
        "unsupported",
        "not supported",
        "unknown",
        "unrecognized",
        "extra_forbidden",
        "not permitted",
    ]);
    let limits = [["max_tokens", "max_completion_tokens"], ["max_completion_tokens", "max_tokens"]];
    if let Some([_, other]) = limits.iter().find(|[sent, _]| is_chat && is_unknown && is_refused(sent)) {
        return Some((
            "the token limit was refused",
            format!(
                r#"Change {{}}.token_limit_field: add `token_limit_field = "{other}"` there, and run again"#
            ),
        ));
    }
    if let Some(field) = request.extra.keys().find(|field| is_refused(field)) {
        return Some((
            "a field was refused",
            format!("Remove `{field}` from {{}}.extra or correct it, and run again"),
        ));
    }
    let mut refused =
        Vec::from_iter(OPTIONAL.into_iter().filter(|field| is_refused(field) && !says(&["--"])));
    if refused.contains(&"top_p") && says(&["both", "only one"]) {
        refused.retain(|field| *field != "temperature");
    }
    let fields = request.omit.iter().map(String::as_str).chain(refused.iter().copied());
    let line = format!("omit = {}", Value::from_iter(fields).to_string().replace(',', ", "));
    let advice =
        if request.omit.is_empty() { add(&line) } else { format!("Set `{line}` in [{{}}], and run again") };
    (!refused.is_empty()).then_some(("a field was refused", advice))
}
