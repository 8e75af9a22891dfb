//! Why the contracts refused an order.

use crate::custom_name::kept;

const BY_HOOK: &str = "hook: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revert {
    Slippage,
    Paused,
    MaxTrade,
    InsufficientBalance,
    NotTradable,
    /// By a user's hook. It holds the whole name, such as `hook: TooLarge`.
    Hook(&'static str),
}

impl Revert {
    /// Those of our own contracts. A position here is part of the digest.
    pub const ALL: &[Self] =
        &[Self::Slippage, Self::Paused, Self::MaxTrade, Self::InsufficientBalance, Self::NotTradable];

    /// `error` has no arguments, since each distinct one is kept for the life of the process.
    pub fn by_hook(error: &str) -> Self {
        Self::Hook(kept(&format!("{BY_HOOK}{error}")))
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Slippage => "slippage",
            Self::Paused => "paused",
            Self::MaxTrade => "max_trade",
            Self::InsufficientBalance => "insufficient_balance",
            Self::NotTradable => "not_tradable",
            Self::Hook(name) => name,
        }
    }

    /// The hook's own words in a reason, if it is a hook's.
    pub fn hooks_part(reason: &str) -> Option<&str> {
        reason.strip_prefix(BY_HOOK)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let ours = Self::ALL.iter().copied().find(|revert| revert.name() == name);
        ours.or_else(|| Self::hooks_part(name).map(Self::by_hook))
    }
}

impl std::fmt::Display for Revert {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
