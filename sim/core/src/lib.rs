//! Internal to prelaunch: time, amounts, random streams, actions and events.
//!
//! A run is one ordered stream of [`Event`]s. Everything else, the [`Digest`] included, is a fold over it.

mod action;
mod amount;
mod custom_name;
mod decision;
mod digest;
mod event;
mod guard;
mod ids;
mod key;
mod label;
mod metric;
mod names;
mod quote;
mod random;
mod revert;
mod sliders;
mod time;

pub use action::{Action, Answer, ReplyFault, Side, Trade, Words};
pub use amount::{AmountError, Share, SqrtPrice, Tokens, Wei};
pub use custom_name::CustomName;
pub use decision::{Cut, Decision, Fill, Obedience, Order, Outcome, Rejection, Situation};
pub use digest::Digest;
pub use event::{BotAct, Event, EventKind, Limits, OwnerAct};
pub use guard::{Guard, Guards, Violation};
pub use ids::{BotId, TokenId, TokenSet, VaultId};
pub use key::{dotted_key, key_part};
pub use label::Label;
pub use metric::Metric;
pub use quote::QuoteLabel;
pub use random::{Draws, Purpose, Stream, Uniforms};
pub use revert::Revert;
pub use sliders::{Level, Slider, Sliders};
pub use time::{Span, Time};
