//! Why an operation was not carried out.

use prelaunch_core::Revert;

use crate::{Op, Receipt};

/// A bug in the caller or in the chain, or a fault of a user's hook. The state is as it was before the operation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChainError {
    #[error("the chain cannot start: {0}")]
    Genesis(String),
    #[error("{0:?} names a token that is not listed")]
    Unlisted(Box<Op>),
    #[error("the chain refused {0:?}: {1}")]
    Refused(Box<Op>, Refusal),
    #[error("the EVM failed: {0}")]
    Evm(String),
    /// The message is for the user.
    #[error("{0}")]
    Hook(String),
}

/// How a user's hook ended a transaction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct HookError {
    /// Such as `TooLarge`, or the message of a `require`.
    pub name: String,
    /// With its arguments.
    pub text: String,
}

impl HookError {
    pub const OUT_OF_GAS: &str = "out of gas";

    pub(crate) fn plain(text: &str) -> Self {
        Self { name: text.to_owned(), text: text.to_owned() }
    }

    pub fn revert(&self) -> Revert {
        Revert::by_hook(&self.name)
    }
}

/// The contracts' errors. The native backend gives the same ones in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the sender may not do this")]
    Unauthorized,
    #[error("the vault was opened before")]
    VaultExists,
    #[error("the vault is not open")]
    NotOpen,
    #[error("a limit is above 100%")]
    BadLimits,
    #[error("the vault is paused or closed")]
    Paused,
    #[error("the token is not trading")]
    NotTradable,
    #[error("the balance is too small")]
    InsufficientBalance,
    #[error("the buy is above the vault's largest trade")]
    MaxTrade,
    #[error("the swap would fetch too little")]
    Slippage,
    #[error("the token was launched before")]
    AlreadyLaunched,
    #[error("a token cannot be harvested into itself")]
    SameToken,
    #[error("another harvest is still open")]
    HarvestOpen,
    #[error("no harvest is open")]
    NoHarvest,
    #[error("payouts have begun")]
    PayoutsBegun,
    #[error("the vault holds none of the harvested token")]
    NoClaim,
    #[error("a vault's claim is unpaid")]
    UnpaidClaim,
}

impl Refusal {
    /// A refused swap is part of the market's life, unless its vault never existed. All else is a bug.
    pub(crate) fn receipt_for(self, op: &Op) -> Result<Receipt, ChainError> {
        Ok(Receipt::Reverted(match (op, self) {
            (Op::Swap { .. }, Self::Paused) => Revert::Paused,
            (Op::Swap { .. }, Self::NotTradable) => Revert::NotTradable,
            (Op::Swap { .. }, Self::InsufficientBalance) => Revert::InsufficientBalance,
            (Op::Swap { .. }, Self::MaxTrade) => Revert::MaxTrade,
            (Op::Swap { .. }, Self::Slippage) => Revert::Slippage,
            _ => return Err(ChainError::Refused(Box::new(*op), self)),
        }))
    }

    pub(crate) fn unless(self, allowed: bool) -> Result<(), Self> {
        if allowed { Ok(()) } else { Err(self) }
    }
}
