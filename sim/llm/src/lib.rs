//! Internal to prelaunch: HTTP, programs, retries, budgets and the recording of model replies.
//!
//! One [`Client`] serves every run of an experiment. A call is answered by the first of these that
//! has its key: the endpoint's file of replies, the recording, a request in flight, the server or program.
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
mod pending;
mod process;
mod program;
mod recording;
mod remedy;
mod replies;
mod router;
mod server;
mod shared;
mod shutdown;
mod spend;
mod truncation;
mod warnings;

pub use call::{Call, Exchange, Identity, TimedReply};
pub use client::{CachedReplies, Client, Options};
pub use endpoint::{Endpoint, Launch};
pub use error::LlmError;
pub use pending::{Conversation, Pending};
pub use replies::{JUDGED, RecordedReply, RepliesWriter, read_replies};
pub use shutdown::Shutdown;
pub use spend::{Limit, Prices, Spend, TEMPLATE_TOKENS, TokenCounts};
