//! The lines of JSON that a user's program reads and writes.
//!
//! A request's body is the text of its line, less the id. It holds a whole observation, and as text it is far cheaper to
//! copy, hash and store.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use crate::api::Codec;
use crate::json::{shown, string, written};
use crate::{Message, NotAReply, Output, Reply, ReplyRules, Request, Role, Sampling, StopReason, ToolCall};

/// A whole number beyond 64 bits, such as an amount in wei, is kept as `{"$integer": "DIGITS"}`. A [`Value`] would round it.
const LARGE: &str = "$integer";

pub(crate) struct Program;

/// What a program is asked at one poll.
pub struct Question<'a> {
    pub vault: &'a str,
    pub number: u32,
    pub seed: u32,
    pub vars: &'a Map<String, Value>,
    /// The JSON text of an object.
    pub observation: &'a str,
    pub scratchpad: &'a Value,
}

/// What a program wrote on one line.
#[derive(Debug, PartialEq)]
pub enum Line {
    /// The id of the request, and the body of its reply.
    Reply(u64, Value),
    /// The id of a request that the program could not answer, and why.
    Error(u64, String),
}

impl Question<'_> {
    /// `name` is the program's, in the recording.
    pub fn request(&self, name: &str) -> Request {
        static WRAPPED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\{"\$integer":"(-?[0-9]+)"\}"#).expect("it is valid"));
        let Self { vault, number, seed, vars, observation, scratchpad } = *self;
        let (vault, vars, scratchpad) = (json!(vault), json!(vars), scratchpad.to_string());
        let scratchpad = WRAPPED.replace_all(&scratchpad, "$1");
        let content = format!(
            r#"{{"vault":{vault},"number":{number},"seed":{seed},"vars":{vars},"scratchpad":{scratchpad},"observation":{observation}}}"#
        );
        Request {
            model: name.to_owned(),
            messages: vec![Message { role: Role::User, content }],
            turns: Vec::new(),
            output: Output::ToolCall(Vec::new()),
            sampling: Sampling { temperature: 1.0, top_p: 1.0, max_tokens: 0, max_tokens_field: "", seed },
            extra: Map::new(),
            omit: Vec::new(),
        }
    }
}

/// What is written to the program, with its line feed.
pub fn request_line(id: u64, request: &Request) -> String {
    format!("{{\"id\":{id},{}\n", &request.messages[0].content[1..])
}

/// A stored request as an object, which it is already unless it was a program's.
pub fn request_object(body: Value) -> Value {
    body.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(body)
}

/// `None` if the reply leaves the scratchpad as it was.
pub fn scratchpad(reply: &Reply) -> Option<&Value> {
    reply.body.get("scratchpad")
}

impl Line {
    /// The error finishes a sentence that starts with "a line that".
    pub fn read(line: &str) -> Result<Self, String> {
        let mut fields: Map<String, Value> =
            serde_json::from_str(&with_large_numbers_wrapped(line)).map_err(|_| "is not a JSON object")?;
        let id = fields.shift_remove("id").and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
        let id = id.ok_or("lacks the `id` of its request")?;
        match fields.get("error").filter(|error| !error.is_null()) {
            Some(error) => Ok(Self::Error(id, shown(error))),
            None if fields.contains_key("tool") => Ok(Self::Reply(id, fields.into())),
            None => Err("has no `tool`".to_owned()),
        }
    }
}

fn with_large_numbers_wrapped(line: &str) -> std::borrow::Cow<'_, str> {
    static STRING_OR_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*"|-?[0-9][0-9.eE+-]*"#).expect("it is valid"));
    STRING_OR_NUMBER.replace_all(line, |found: &Captures<'_>| {
        let text = &found[0];
        let is_whole = text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        let is_large = is_whole && text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
        if is_large { json!({ LARGE: text }).to_string() } else { text.to_owned() }
    })
}

impl Codec for Program {
    fn path(&self) -> &'static [&'static str] {
        &[]
    }

    fn encode(&self, request: &Request) -> Value {
        request.texts().collect::<String>().into()
    }

    fn max_output_tokens(&self, _: &Value) -> u64 {
        0
    }

    fn check(&self, body: &Value) -> Result<(), NotAReply> {
        body.get("tool").map(drop).ok_or(NotAReply::Unrecognised)
    }

    /// A `tool` of null says that the program's own model gave no usable answer.
    fn decode(&self, body: Value, _: ReplyRules) -> Reply {
        let given = body.as_object().into_iter().flatten().filter(|(_, field)| !field.is_null());
        let mut arguments = Map::from_iter([("content".to_owned(), "".into())]);
        arguments.extend(
            given
                .filter(|(name, _)| !["tool", "scratchpad", "usage", "reasoning"].contains(&name.as_str()))
                .map(|(name, field)| (name.clone(), field.clone())),
        );
        let reasoning = Vec::from_iter(written(&body["reasoning"]));
        let mut reply = match &body["tool"] {
            Value::Null => {
                Reply::new(&body, string(&body["content"]).unwrap_or_default(), reasoning, Vec::new())
            }
            tool => {
                let call = ToolCall::new(&Value::Null, tool, &arguments.into(), true);
                Reply::new(&body, String::new(), reasoning, vec![call])
            }
        };
        if reply.tool_calls.is_empty() {
            reply.stop_reason = StopReason::Unparsed;
        }
        Reply { body, ..reply }
    }
}
