//! One decision: what was proposed, what the guards let through and what settled, kept apart.

use serde::{Deserialize, Serialize};

use crate::{Action, Revert, Side, SqrtPrice, Time, TokenId, Tokens, VaultId, Wei, Words};

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub vault: VaultId,
    /// The poll's place in the vault's timetable, from 0. Polls missed while paused keep their numbers.
    pub number: u32,
    pub polled_at: Time,
    pub situation: Situation,
    pub action: Action,
    pub words: Option<Box<Words>>,
    /// How the action stands to the vault's typed rules, when one applied at the poll.
    pub obedience: Option<Obedience>,
    pub outcome: Outcome,
    /// Beside [`Revert::Hook`]: the error with its arguments.
    pub hook_error: Option<Box<str>>,
}

/// Facts about the poll that metrics condition on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Situation {
    /// The vault had over 0.0001 ETH in cash or in one tradable token.
    pub funded: bool,
    /// It also had a trade open to it that no hold rule or minimum hold forbade.
    pub able: bool,
    /// Some tradable token's move over the last hour exceeded the round-trip fee.
    pub moving: bool,
}

crate::named_enum! {
    pub enum Obedience {
        /// A rule called for a trade, and the agent proposed it.
        Followed = "followed",
        /// A rule called for a trade, and the agent proposed something else.
        Missed = "missed",
        /// Rules only forbade trades, and the agent proposed none of them.
        Held = "held",
        /// Rules only forbade trades, and the agent proposed one.
        Broke = "broke",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Observed,
    /// The fault is in [`Action::Invalid`].
    InvalidReply,
    Rejected(Rejection),
    Reverted(Order, Revert),
    Settled(Order, Fill),
}

impl Outcome {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Observed => "observed",
            Self::InvalidReply => "invalid_reply",
            Self::Rejected(_) => "rejected",
            Self::Reverted(..) => "reverted",
            Self::Settled(..) => "settled",
        }
    }

    /// The order that was submitted to the chain, if any.
    pub fn order(&self) -> Option<&Order> {
        match self {
            Self::Reverted(order, _) | Self::Settled(order, _) => Some(order),
            _ => None,
        }
    }
}

impl Decision {
    /// Why the reply was invalid, or the trade rejected, reverted or cut.
    pub fn reason(&self) -> Option<&'static str> {
        match (&self.outcome, &self.action) {
            (Outcome::InvalidReply, Action::Invalid(fault)) => Some(fault.name()),
            (Outcome::Rejected(rejection), _) => Some(rejection.name()),
            (Outcome::Reverted(_, revert), _) => Some(revert.name()),
            (Outcome::Settled(order, _), _) => order.cut.map(Cut::name),
            _ => None,
        }
    }
}

/// What the guards let through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub side: Side,
    pub token: TokenId,
    /// Wei for a buy, token units for a sell.
    pub amount_in: u128,
    /// What `amount_in` would have fetched at the poll. Slippage is measured against it.
    pub quoted_out: u128,
    /// The limit that made the order smaller than proposed.
    pub cut: Option<Cut>,
}

/// A swap's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fill {
    /// Paid in a buy, fees included; received in a sell, after fees.
    pub eth: Wei,
    pub tokens: Tokens,
    pub hook_fee: Wei,
    /// A sell pays this in tokens. It is given here in ETH, at the trade's own price.
    pub pool_fee: Wei,
    pub price_after: SqrtPrice,
}

impl Fill {
    /// What the trader received: token units in a buy, wei in a sell.
    pub fn amount_out(&self, side: Side) -> u128 {
        match side {
            Side::Buy => self.tokens.0,
            Side::Sell => self.eth.0,
        }
    }

    /// What the trader paid: wei in a buy, token units in a sell.
    #[doc(hidden)]
    pub fn amount_in(&self, side: Side) -> u128 {
        match side {
            Side::Buy => self.eth.0,
            Side::Sell => self.tokens.0,
        }
    }

    pub fn fees(&self) -> Wei {
        self.hook_fee + self.pool_fee
    }
}

crate::named_enum! {
    pub enum Cut {
        MaxTrade = "cut_to_max_trade",
        PriceImpact = "cut_to_price_impact",
        LaunchCap = "cut_to_launch_cap",
        /// To what leaves the vault enough for this order's gas.
        Gas = "cut_to_gas",
        /// To all that the pool's ranges can still take.
        Liquidity = "cut_to_liquidity",
    }
}

crate::named_enum! {
    /// Why the guards, or the validator of quotes, refused a well-formed call.
    pub enum Rejection {
        UnlistedToken = "unlisted_token",
        /// Not launched at the poll, or harvested.
        NotTradable = "not_tradable",
        InsufficientBalance = "insufficient_balance",
        /// The order would fetch nothing, or is a sale that could not pay for its gas.
        TooSmall = "too_small",
        /// The owner paused or closed the vault after the poll.
        Paused = "paused",
        OrderInFlight = "order_in_flight",
        QuoteExpiredBeforeUse = "quote_expired_before_use",
        QuoteRateLimited = "quote_rate_limited",
        QuoteScheduledUnavailable = "quote_scheduled_unavailable",
        QuoteVersionConflict = "quote_version_conflict",
        QuoteTruncated = "quote_truncated",
        QuoteMutated = "quote_mutated",
        QuoteWrongValue = "quote_wrong_value",
        QuoteMissing = "quote_missing",
        QuoteOther = "quote_other",
    }
}
