//! What a model answered, in no particular wire format. All of its text is untrusted.

use serde_json::{Value, json};

use crate::Usage;
use crate::json::{items, shown, string, written};

/// The `system_fingerprint` of Ollama.
pub const OLLAMA: &str = "fp_ollama";

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// What the model wrote, a refusal included. Reasoning that the server left in it, between tags, is still there.
    pub text: String,
    /// The passages of reasoning that the server set apart, in order.
    pub reasoning: Vec<String>,
    /// The calls that the server set apart from the text.
    pub tool_calls: Vec<ToolCall>,
    /// One for each token that the model wrote. It is empty unless the request asked for them.
    pub logprobs: Vec<TokenLogprobs>,
    pub stop_reason: StopReason,
    /// The server's message, if it sent an error in place of the reply.
    pub error: Option<String>,
    pub usage: Usage,
    /// The server's own name for the model.
    pub model: Option<String>,
    /// The server's name for its software, such as `fp_ollama`.
    pub system_fingerprint: Option<String>,
    pub verbatim: Verbatim,
    /// As the server sent it, less any secrets. This is what recordings, traces and exports keep.
    pub body: Value,
    /// Those by which it was decoded, and by which its call is to be found.
    pub rules: ReplyRules,
}

impl Reply {
    /// For an API whose servers all keep to its one form. The `body` is left for the caller to move in.
    pub(crate) fn new(body: &Value, text: String, reasoning: Vec<String>, tool_calls: Vec<ToolCall>) -> Self {
        let calls = Vec::from_iter(tool_calls.iter().map(|call| (&call.name, &call.arguments)));
        let verbatim = Verbatim {
            text: Some(text.clone()),
            call: calls.first().and_then(|&(name, arguments)| Some((name.clone()?, shown(arguments)))),
            has_call: !calls.is_empty(),
            wording: json!([text, reasoning, calls]),
        };
        Self {
            text,
            reasoning,
            tool_calls,
            logprobs: Vec::new(),
            stop_reason: StopReason::Stop,
            error: None,
            usage: Usage::read(&body["usage"]),
            model: written(&body["model"]),
            system_fingerprint: body["id"].as_str().is_some_and(is_ollamas).then(|| OLLAMA.to_owned()),
            verbatim,
            body: Value::Null,
            rules: ReplyRules::LATEST,
        }
    }

    /// Earlier versions recorded some of these.
    pub fn is_outage(&self) -> bool {
        self.stop_reason == StopReason::Outage
    }

    /// The text and the calls as they came, and any error, for someone who wants to see what was read.
    pub fn raw_text(&self) -> String {
        let calls = self.tool_calls.iter().map(|call| &call.raw_text);
        let parts = [&self.text].into_iter().chain(calls).chain(&self.error);
        parts.map(String::as_str).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

/// Ollama gives its name only in Chat Completions, but its ids in the other APIs are unlike their makers'.
fn is_ollamas(id: &str) -> bool {
    match id.split_once('_') {
        Some(("msg", rest)) => rest.len() == 24 && rest.bytes().all(|byte| byte.is_ascii_hexdigit()),
        Some(("resp", rest)) => {
            (4..=6).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_digit())
        }
        _ => false,
    }
}

/// A version of the rules for reading replies. A stored run can be repeated only by the rules that it was run with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyRules {
    First = 1,
    Second = 2,
}

impl ReplyRules {
    pub const LATEST: Self = Self::Second;

    /// From the number that a run stores. Runs under the first rules store none.
    pub fn numbered(number: Option<u32>) -> Self {
        if number.is_some_and(|number| number > Self::First as u32) { Self::Second } else { Self::First }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    /// The server's, by which a result is matched to it.
    pub id: Option<String>,
    /// Absent if the call names no tool.
    pub name: Option<String>,
    /// JSON text or a JSON value, as it came. It may not be valid, nor an object.
    pub arguments: Value,
    /// The arguments came in the encoding that the API specifies.
    pub well_formed: bool,
    /// The name and the arguments, for someone who wants to see why a reply was invalid.
    pub raw_text: String,
}

impl ToolCall {
    pub(crate) fn new(id: &Value, name: &Value, arguments: &Value, well_formed: bool) -> Self {
        let raw_text = format!("{} {}", shown(name), shown(arguments));
        Self { id: written(id), name: string(name), arguments: arguments.clone(), well_formed, raw_text }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TokenLogprobs {
    pub token: String,
    /// The likeliest tokens at this place. It is empty if the server's list cannot be read.
    pub top: Vec<Alternative>,
}

impl TokenLogprobs {
    /// In the form that both of OpenAI's APIs use.
    pub(crate) fn read(token: &Value) -> Self {
        let alternative = |other: &Value| {
            Some(Alternative { token: string(&other["token"])?, logprob: other["logprob"].as_f64() })
        };
        Self {
            token: string(&token["token"]).unwrap_or_default(),
            top: items(&token["top_logprobs"]).map(alternative).collect::<Option<_>>().unwrap_or_default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alternative {
    pub token: String,
    /// Absent if the server wrote no number, as some do for minus infinity.
    pub logprob: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopReason {
    /// The model ended its reply, with or without a call.
    Stop,
    /// It reached the limit on its output, or the end of its context.
    MaxTokens,
    ContentFilter,
    /// The server could not parse what the model wrote.
    Unparsed,
    /// The server failed, so this is not the model's reply, and must not be kept as one.
    Outage,
    /// The server gave no reason, or one that we do not know.
    Unknown,
}

/// The reply read strictly, where the other fields of [`Reply`] allow for what servers do in practice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verbatim {
    /// The text, if it came in the API's standard form.
    pub text: Option<String>,
    /// The name of the first call and the JSON text of its arguments, if it came in the API's standard form.
    pub call: Option<(String, String)>,
    /// The server marked something as a call, which shows that it supports tools.
    pub has_call: bool,
    /// All that the model wrote, without the ids that servers make up. It is equal for replies that are word for
    /// word the same.
    pub wording: Value,
}
