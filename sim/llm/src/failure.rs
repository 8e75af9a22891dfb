//! What went wrong with one attempt: whether another could help, and what the user can do.

use std::error::Error;
use std::time::{Duration, SystemTime};

use prelaunch_wire::{Api, NotAReply};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

pub(crate) struct Failure {
    pub cause: Cause,
    /// Untrusted, and may hold secrets.
    pub detail: String,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Unreachable,
    Untrusted,
    TimedOut,
    Dropped,
    RateLimited,
    ServerFault,
    NotACompletion,
    ReplyTooLarge,
    Redirected,
    Unauthorised,
    OutOfCredit,
    NotFound,
    PromptTooLong,
    TokenLimitField,
    ToolsUnsupported,
    Refused,
}

/// The body of the reply in a server's answer, or why there is none.
pub(crate) fn reply_body(
    api: Api,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Value, Failure> {
    let text = String::from_utf8_lossy(body);
    let json = serde_json::from_str(&text).unwrap_or(Value::Null);
    let fault = api.check(status.as_u16(), &json).err();
    let cause = match &fault {
        None => return Ok(json),
        _ if !status.is_success() => Cause::of(Some(status.as_u16()), &text),
        Some(NotAReply::Unrecognised) => Cause::NotACompletion,
        Some(NotAReply::Error { status, .. }) => Cause::of(*status, &text),
    };
    let said = match &fault {
        Some(NotAReply::Error { message: Some(message), .. }) => message,
        _ => &*text,
    };
    let detail =
        if said.trim().is_empty() { format!("HTTP {status}") } else { format!("HTTP {status}: {said}") };
    let retry_after = retry_after(headers).or_else(|| retry_delay(&json));
    // OpenRouter answers so while the requests in flight could cost more than the balance.
    let cause =
        if cause == Cause::OutOfCredit && status == StatusCode::PAYMENT_REQUIRED && retry_after.is_some() {
            Cause::RateLimited
        } else {
            cause
        };
    Err(Failure { cause, detail, retry_after })
}

/// Gemini names its wait in the body, as `"retryDelay": "34s"`.
fn retry_delay(body: &Value) -> Option<Duration> {
    match body {
        Value::Array(items) => items.iter().find_map(retry_delay),
        Value::Object(fields) => match fields.get("retryDelay") {
            Some(delay) => Duration::try_from_secs_f64(delay.as_str()?.strip_suffix('s')?.parse().ok()?).ok(),
            None => fields.values().find_map(retry_delay),
        },
        _ => None,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    number("retry-after-ms", 1000.0).or_else(|| number(RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header(RETRY_AFTER.as_str())?).ok()?;
        date.duration_since(SystemTime::now()).ok()
    })
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        let detail = root.map(ToString::to_string).unwrap_or_default();
        let cause = match (error.is_connect(), error.is_timeout()) {
            (true, _) if detail.contains("certificate") => Cause::Untrusted,
            (true, _) => Cause::Unreachable,
            (false, true) => Cause::TimedOut,
            (false, false) => Cause::Dropped,
        };
        Self { cause, detail, retry_after: None }
    }
}

impl Cause {
    /// Servers agree on few codes, so their words count too. An error inside a 200 may have no status.
    fn of(status: Option<u16>, body: &str) -> Self {
        let body = body.to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
        match status {
            Some(300..=399) => Self::Redirected,
            Some(402) => Self::OutOfCredit,
            _ if says(&["insufficient quota", "credit balance is too low"]) => Self::OutOfCredit,
            Some(401 | 403) => Self::Unauthorised,
            Some(429) => Self::RateLimited,
            Some(413) => Self::PromptTooLong,
            _ if says(&["context length", "context size", "context window", "maximum model length"]) => {
                Self::PromptTooLong
            }
            Some(408 | 409 | 425 | 500..) => Self::ServerFault,
            _ if says(&["prompt is too long", "input is too long"]) => Self::PromptTooLong,
            _ if says(&["max tokens", "max completion tokens", "max output tokens"]) => Self::TokenLimitField,
            _ if says(&["support tool", "tool choice", "tool use", "--jinja"]) => Self::ToolsUnsupported,
            _ if says(&["invalid api key"]) => Self::Unauthorised,
            Some(404 | 405) => Self::NotFound,
            _ if says(&["model not found", "does not exist", "invalid model"]) => Self::NotFound,
            Some(_) => Self::Refused,
            None => Self::ServerFault,
        }
    }

    /// Whether the server may have objected to one field of the request.
    pub fn may_name_a_field(self) -> bool {
        matches!(self, Self::Refused | Self::ToolsUnsupported | Self::TokenLimitField | Self::NotFound)
    }

    pub fn is_retryable(self) -> bool {
        use Cause::*;
        matches!(self, Unreachable | TimedOut | Dropped | RateLimited | ServerFault | NotACompletion)
    }

    /// What happened, and what to do about it. `{}` stands for the model's table in the scenario.
    pub fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::Unreachable => (
                "cannot connect",
                "Start the server or correct {}.url, then run the command again; --offline uses recorded replies only",
            ),
            Self::Untrusted => (
                "the server's certificate is not trusted",
                "If a private authority issued it, set SSL_CERT_FILE to a PEM file of that authority's certificate. Otherwise check {}.url",
            ),
            Self::TimedOut => {
                ("no reply in time", "Raise {}.timeout or lower {}.concurrency, then run again")
            }
            Self::Dropped => ("the connection broke", "Look at the server's log, then run the command again"),
            Self::RateLimited => ("too many requests", "Wait, or lower {}.concurrency, then run again"),
            Self::ServerFault => ("the server failed", "Look at its log, then run the command again"),
            Self::NotACompletion => (
                "the answer is not a chat completion or message",
                "Check {}.url, and that {}.api names the server's API",
            ),
            Self::ReplyTooLarge => ("the reply is too large", "Check {}.url, or lower {}.max_tokens"),
            Self::Redirected => ("redirects are not followed", "Set {}.url to the final address"),
            Self::Unauthorised => (
                "access was denied",
                "Check the key in the variable that {}.api_key_env names, and {}.headers",
            ),
            Self::OutOfCredit => ("the account has no credit", "Add some, then run the command again"),
            Self::NotFound => ("no such model or path", "Check {}.name and {}.url"),
            Self::PromptTooLong => (
                "the prompt is too long",
                "Raise the server's context length, shorten the prompt or lower {}.max_tokens",
            ),
            Self::TokenLimitField => (
                "the token limit was refused",
                "Lower {}.max_tokens, or set {}.token_limit_field to the name that the server asks for",
            ),
            Self::ToolsUnsupported => {
                ("tool calls were refused", "Turn them on in the server, or set {}.reply = \"json\"")
            }
            Self::Refused => ("the request was refused", "Check the settings in [{}]"),
        }
    }
}
