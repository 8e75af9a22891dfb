//! OpenAI's Chat Completions, with the liberties that compatible servers take.
//!
//! Trainers use its form of messages whichever API a model is served by, so [`trainer`] is public.

mod decode;
mod encode;
mod errors;
#[cfg(test)]
mod tests;
pub mod trainer;

pub(crate) use encode::{effective_schema, request_parts};
use serde_json::Value;

use crate::api::Codec;
use crate::{NotAReply, Reply, ReplyRules, Request};

pub(crate) struct ChatCompletions;

impl Codec for ChatCompletions {
    fn path(&self) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("authorization", format!("Bearer {key}"))
    }

    fn encode(&self, request: &Request) -> Value {
        encode::body(request).into()
    }

    fn max_output_tokens(&self, body: &Value) -> u64 {
        let limits = ["max_tokens", "max_completion_tokens"].map(|field| body[field].as_u64().unwrap_or(0));
        limits[0].max(limits[1]).saturating_mul(body["n"].as_u64().unwrap_or(1))
    }

    fn check(&self, status: u16, body: &Value) -> Result<(), NotAReply> {
        errors::check(status, body)
    }

    fn decode(&self, body: Value, rules: ReplyRules) -> Reply {
        decode::reply(body, rules)
    }

    fn without_logprobs(&self, mut body: Value) -> Value {
        if let Some(Value::Object(choice)) = body.pointer_mut("/choices/0") {
            choice.remove("logprobs");
        }
        body
    }
}
