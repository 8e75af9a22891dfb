//! Internal to prelaunch: HTTP, retries, budgets and the recording of model replies.
//!
//! One [`Client`] serves every run of an experiment. A call is answered by the first of these that
//! has its key: the endpoint's file of replies, the recording, a request in flight, the server.
//! A server's reply is stored before anyone sees it, and callers get the stored copy.
//! Wherever a body comes from, it is decoded here, so that callers see only a typed `Reply`.

mod budget;
mod call;
mod client;
mod credentials;
mod dispatcher;
mod endpoint;
mod error;
mod failure;
mod recording;
mod replies;
mod server;
mod shared;
mod shutdown;
mod spend;
mod truncation;
mod warnings;

pub use call::{Call, Exchange, Identity, TimedReply};
pub use client::{CachedReplies, Client, Options, Pending};
pub use endpoint::Endpoint;
pub use error::LlmError;
pub use replies::{RecordedReply, RepliesWriter, read_replies};
pub use shutdown::Shutdown;
pub use spend::{Limit, Prices, Spend, TEMPLATE_TOKENS, TokenCounts};
