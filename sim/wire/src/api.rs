//! The wire formats, and what each of them must be able to do.

use serde_json::Value;

use crate::anthropic::Anthropic;
use crate::chat_completions::ChatCompletions;
use crate::program::Program;
use crate::responses::Responses;
use crate::{Reply, ReplyRules, Request, errors};

/// The wire format that a server speaks. To add one, write a module that implements `Codec`, and give it a variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    /// OpenAI's Chat Completions, which most servers offer.
    #[default]
    ChatCompletions,
    /// Anthropic's Messages.
    Anthropic,
    /// OpenAI's Responses.
    Responses,
    /// The lines of JSON that a user's [`program`](crate::program) reads and writes.
    Program,
}

impl Api {
    fn codec(self) -> &'static dyn Codec {
        match self {
            Self::ChatCompletions => &ChatCompletions,
            Self::Anthropic => &Anthropic,
            Self::Responses => &Responses,
            Self::Program => &Program,
        }
    }

    /// The segments that are added to a server's base URL.
    pub fn path(self) -> &'static [&'static str] {
        self.codec().path()
    }

    /// The name and the value of the header that carries an API key.
    pub fn key_header(self, key: &str) -> (&'static str, String) {
        self.codec().key_header(key)
    }

    /// Those that every request must have.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        self.codec().headers()
    }

    /// The body to send. Recording keys and sample hashes come from it, so any change to it, even to the order of
    /// its fields, makes stored replies useless.
    pub fn encode(self, request: &Request) -> Value {
        let mut body = self.codec().encode(request);
        if let Value::Object(fields) = &mut body {
            request.omit.iter().for_each(|name| _ = fields.shift_remove(name));
        }
        body
    }

    /// The most tokens that a request's body lets the model write, or 0 if it sets no limit. This takes the body,
    /// since [`Request::extra`] may change the limit.
    pub fn max_output_tokens(self, body: &Value) -> u64 {
        self.codec().max_output_tokens(body)
    }

    /// Whether a server's answer is to be kept as the model's reply. The HTTP `status` alone cannot tell: some
    /// outages come with a 200, and some bad or filtered replies come as errors.
    pub fn check(self, status: u16, body: &Value) -> Result<(), NotAReply> {
        match errors::check(status, body) {
            Some(reported) => reported,
            None if errors::is_success(status) => self.codec().check(body),
            None => Err(NotAReply::Unrecognised),
        }
    }

    /// This never fails: whatever the body lacks is empty in the reply.
    pub fn decode(self, body: Value) -> Reply {
        self.decode_by(ReplyRules::LATEST, body)
    }

    /// As [`Api::decode`], for a reply that must be read as it was when its run was stored.
    pub fn decode_by(self, rules: ReplyRules, body: Value) -> Reply {
        self.codec().decode(body, rules)
    }

    /// A reply's body without its log-probabilities, which can be most of its size.
    pub fn without_logprobs(self, body: Value) -> Value {
        self.codec().without_logprobs(body)
    }
}

/// The methods of [`Api`] say what these do.
pub(crate) trait Codec {
    fn path(&self) -> &'static [&'static str];
    fn encode(&self, request: &Request) -> Value;
    fn max_output_tokens(&self, body: &Value) -> u64;
    /// For a successful answer that reports no error.
    fn check(&self, body: &Value) -> Result<(), NotAReply>;
    fn decode(&self, body: Value, rules: ReplyRules) -> Reply;

    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("authorization", format!("Bearer {key}"))
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn without_logprobs(&self, body: Value) -> Value {
        body
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotAReply {
    /// The server reports an error.
    Error {
        /// It is untrusted, and may hold secrets.
        message: Option<String>,
        /// The HTTP status that the body itself names, from 400 up.
        status: Option<u16>,
    },
    /// The body is neither a reply nor an error.
    Unrecognised,
}
