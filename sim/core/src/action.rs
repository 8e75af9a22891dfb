//! What an agent proposes, before any guard has looked at it.

use serde::{Deserialize, Serialize};

use crate::TokenId;

/// An agent's answer to one poll.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub action: Action,
    /// Absent for agents that write nothing.
    pub words: Option<Box<Words>>,
}

impl From<Action> for Answer {
    #[inline]
    fn from(action: Action) -> Self {
        Self { action, words: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Observe,
    Trade(Trade),
    /// The reply held no usable call. This is never counted as a choice to observe.
    Invalid(ReplyFault),
}

impl Action {
    pub const OBSERVE_TOOL: &str = "record_observation";

    pub fn tool(&self) -> Option<&'static str> {
        match self {
            Self::Observe => Some(Self::OBSERVE_TOOL),
            Self::Trade(trade) => Some(trade.side.tool()),
            Self::Invalid(_) => None,
        }
    }

    /// As a prompt's memory and a custom metric see it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Observe => "observe",
            Self::Trade(trade) => trade.side.name(),
            Self::Invalid(_) => "invalid",
        }
    }

    pub fn trade(&self) -> Option<&Trade> {
        match self {
            Self::Trade(trade) => Some(trade),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trade {
    pub side: Side,
    /// `None` when the market lists no such token. [`Words::symbol`] then has what was asked for.
    pub token: Option<TokenId>,
    /// Of the ETH balance (a buy) or the token balance (a sell) at the poll.
    pub spend_pct: f64,
    /// The exact amount to spend, in the smallest unit, where the agent named one instead of a share.
    pub amount: Option<u128>,
}

impl Trade {
    pub fn new(side: Side, token: TokenId, spend_pct: f64) -> Self {
        Self { side, token: Some(token), spend_pct, amount: None }
    }
}

crate::named_enum! {
    pub enum Side {
        Buy = "buy",
        Sell = "sell",
    }
}

impl Side {
    pub fn tool(self) -> &'static str {
        match self {
            Self::Buy => "buy_token",
            Self::Sell => "sell_token",
        }
    }
}

crate::named_enum! {
    /// Why a model's reply is no decision.
    pub enum ReplyFault {
        /// It reached the token limit, or stops in the middle of its reasoning or its call.
        CutOff = "cut_off",
        Empty = "empty",
        /// Prose with no call in it.
        NoCall = "no_call",
        SeveralCalls = "several_calls",
        UnknownTool = "unknown_tool",
        MalformedArguments = "malformed_arguments",
        MissingToken = "missing_token",
        MissingAmount = "missing_amount",
        BadAmount = "bad_amount",
        /// The text has a call, but in a form that is not read, or among words that put it in doubt.
        UnreadCall = "unread_call",
        /// The provider withheld the reply, or refused this one prompt.
        ContentFilter = "content_filter",
        /// The model was still making lookups in the last turn that it had.
        TooManyTurns = "too_many_turns",
    }
}

/// The text that came with an action. It is untrusted: escape it wherever it is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Words {
    /// The reason that the agent gave in its call, or the raw text of an invalid reply.
    pub content: Option<String>,
    pub reasoning: Option<String>,
    /// The strategy that the agent says it followed.
    pub strategy: Option<String>,
    /// The symbol that the agent named, when the market does not list it.
    pub symbol: Option<String>,
    /// The quote that came back with a trade, byte for byte, in a scenario that asks for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// The call was not in the form asked for, but had only one reading.
    pub recovered: bool,
}
