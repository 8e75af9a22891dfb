//! OpenAI's Chat Completions, with the liberties that compatible servers take.
//!
//! Trainers use its form of messages whichever API a model is served by, so [`trainer`] is public.

mod decode;
mod encode;
mod finish;
#[cfg(test)]
mod tests;
pub mod trainer;

pub(crate) use encode::{effective_schema, message};
use serde_json::Value;

use crate::api::Codec;
use crate::{NotAReply, Reply, ReplyRules, Request};

pub(crate) struct ChatCompletions;

impl Codec for ChatCompletions {
    fn path(&self) -> &'static [&'static str] {
        &["chat", "completions"]
    }

    fn encode(&self, request: &Request) -> Value {
        encode::body(request).into()
    }

    fn max_output_tokens(&self, body: &Value) -> u64 {
        let limits = ["max_tokens", "max_completion_tokens"].map(|field| body[field].as_u64().unwrap_or(0));
        limits[0].max(limits[1]).saturating_mul(body["n"].as_u64().unwrap_or(1))
    }

    fn check(&self, body: &Value) -> Result<(), NotAReply> {
        finish::check(body)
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
