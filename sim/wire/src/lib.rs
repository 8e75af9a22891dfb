//! Internal to prelaunch: typed requests and replies, and the wire formats of model APIs.
//!
//! A [`Request`] and a [`Reply`] are the same whichever API a server speaks. An [`Api`] encodes the one and decodes
//! the other, so no other crate needs to know where a body keeps its fields. Nothing here does I/O.

mod api;
pub mod chat_completions;
mod reply;
mod request;

pub use api::{Api, NotAReply, RequestParts};
pub use reply::{Alternative, Reply, ReplyRules, StopReason, TokenLogprobs, ToolCall, Usage, Verbatim};
pub use request::{Message, Output, Request, ResponseSchema, Role, Sampling, Tool};
