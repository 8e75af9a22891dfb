//! Where all the ETH and all the tokens are.

use prelaunch_core::{Tokens, Wei};

/// Every balance of ETH. The chain itself charges no gas, so [`Self::total`] must always equal [`Self::TOTAL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EthBooks {
    /// Must equal the sum of every vault's and bot's ETH.
    pub vaults: Wei,
    /// The pools' reserves, the pool fees that they have earned, and what rounding has left them.
    pub pools: Wei,
    /// Our own hook's. Must equal the sum of every fill's hook fee.
    pub hook_fees: Wei,
    /// Must equal all that was harvested, less all buybacks.
    pub harvester: Wei,
    /// Must equal [`Self::OWNERS_START`], less deposits, plus what was withdrawn, paid for gas or taken out on closing.
    pub owners: Wei,
    /// Must equal [`Self::ADMIN_START`], less what it has given the PoolManager.
    pub admin: Wei,
    /// WETH's contract, and whoever a user's hook has paid.
    pub others: Wei,
}

impl EthBooks {
    pub const OWNERS_START: Wei = Wei::whole(1_000_000_000_000_000_000);
    pub const ADMIN_START: Wei = Wei::whole(1_000_000_000_000);
    pub const TOTAL: Wei = Wei(Self::OWNERS_START.0 + Self::ADMIN_START.0);

    pub fn total(&self) -> Wei {
        self.vaults + self.pools + self.hook_fees + self.harvester + self.owners + self.admin + self.others
    }
}

/// Every balance of one token. [`Self::total`] must always equal its supply, launched or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenBooks {
    /// Must equal the sum of every vault's and bot's balance.
    pub vaults: Tokens,
    /// As [`EthBooks::pools`]. A harvest leaves only dust here.
    pub pools: Tokens,
    /// The outside holders keep their balance of a harvested token.
    pub outside: Tokens,
    /// Bought back and not yet paid out.
    pub harvester: Tokens,
    /// The treasury. It holds a pool's tokens before the launch and after the harvest, and takes paid claims.
    pub locked: Tokens,
    /// Whoever a user's hook has paid.
    pub others: Tokens,
}

impl TokenBooks {
    pub fn total(&self) -> Tokens {
        self.vaults + self.pools + self.outside + self.harvester + self.locked + self.others
    }
}
