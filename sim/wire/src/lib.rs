//! Internal to prelaunch: typed requests and replies, and the wire formats of model APIs.
//!
//! A [`Request`] and a [`Reply`] are the same whichever API a server speaks. An [`Api`] encodes the one and decodes
//! the other, so no other crate needs to know where a body keeps its fields. Nothing here does I/O.

mod anthropic;
mod api;
pub mod chat_completions;
mod errors;
mod json;
mod parts;
pub mod program;
mod reply;
mod request;
mod responses;
mod usage;

pub use api::{Api, NotAReply};
pub use parts::RequestParts;
pub use reply::{Alternative, OLLAMA, Reply, ReplyRules, StopReason, TokenLogprobs, ToolCall, Verbatim};
pub use request::{Lookup, LookupTurn, Message, Output, Request, ResponseSchema, Role, Sampling, Tool};
pub use usage::Usage;
