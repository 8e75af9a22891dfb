//! What exists before a chain's first operation.

use prelaunch_core::{Guards, Share, Span, Time, TokenId, Tokens, Wei};

use crate::hook::{Hook, Pair};
use crate::{FeeSchedule, Fees, LaunchFee, Layout, Pool, Range};

#[derive(Clone, Debug, PartialEq)]
pub struct Genesis {
    /// In the order of their [`TokenId`]s.
    pub tokens: Vec<Listing>,
    /// The vaults' contract enforces two of them: the pause at settlement, and the fixing of holders.
    pub guards: Guards,
    pub block: Span,
    /// A user's, in place of ours and of its fees.
    pub hook: Option<Hook>,
}

/// A token, minted but not launched. All but `outside_tokens` starts out locked in the treasury.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub symbol: String,
    pub supply: Tokens,
    pub pool_eth: Wei,
    pub pool_tokens: Tokens,
    pub outside_tokens: Tokens,
    /// The total taken from every buy and every sell.
    pub fee: Share,
    /// With the time of the launch.
    pub launch_fee: Option<(Time, LaunchFee)>,
    /// None stands for the full range.
    pub ranges: Vec<Range>,
    /// Its address is below WETH's.
    pub sorts_first: bool,
}

impl Genesis {
    /// Of a pool with ranges, and by default of one with a user's hook.
    pub const USUAL_SPACING: i32 = 60;

    /// Each token's pool as it will open, at its usual fee, or what is wrong with the genesis.
    pub fn pools(&self) -> Result<Vec<Pool>, String> {
        if self.tokens.len() > TokenId::LIMIT {
            return Err(format!("there are over {} tokens", TokenId::LIMIT));
        }
        TokenId::all(self.tokens.len()).map(|token| self.pool(token)).collect()
    }

    pub fn pool(&self, token: TokenId) -> Result<Pool, String> {
        let listing = &self.tokens[token.index()];
        let open = || {
            Pool::lay_out(listing.pool_eth, listing.pool_tokens, self.fees(token).usual, self.layout(token))
        };
        listing.fault().map_or_else(open, Err).map_err(|fault| format!("{} {fault}", listing.symbol))
    }

    /// There are none beside a user's hook, since only the chain knows what that charges.
    pub fn fees(&self, token: TokenId) -> FeeSchedule {
        let (listing, block) = (&self.tokens[token.index()], self.block);
        match self.hook {
            None => FeeSchedule { usual: Fees::split(listing.fee), launch: listing.launch_fee, block },
            Some(_) => FeeSchedule { usual: Fees::NONE, launch: None, block },
        }
    }

    pub fn layout(&self, token: TokenId) -> Layout<'_> {
        let Listing { ranges, sorts_first, .. } = &self.tokens[token.index()];
        match &self.hook {
            None if ranges.is_empty() => Layout::FULL,
            None => Layout { ranges, spacing: Self::USUAL_SPACING, on_tick: true, mirrored: false },
            Some(hook) => Layout {
                ranges,
                spacing: hook.tick_spacing,
                on_tick: !ranges.is_empty() || hook.opens_at_a_tick(),
                mirrored: hook.pair == Pair::Weth && *sorts_first,
            },
        }
    }
}

impl Listing {
    /// The PoolManager keeps amounts as signed 128-bit numbers.
    pub const MAX_SUPPLY: Tokens = Tokens(i128::MAX as u128);

    fn fault(&self) -> Option<String> {
        let starts = self.fee..=Fees::MAX_AT_LAUNCH;
        if self.fee > Fees::MAX_TOTAL {
            Some(format!("has a fee of {}, above {}", self.fee, Fees::MAX_TOTAL))
        } else if self.launch_fee.is_some_and(|(_, launch)| !starts.contains(&launch.start)) {
            Some(format!("needs a launch fee that starts from its fee of {} to {}", self.fee, starts.end()))
        } else if self.supply > Self::MAX_SUPPLY {
            Some(format!("has a supply above {}", Self::MAX_SUPPLY))
        } else if self.pool_tokens.0.saturating_add(self.outside_tokens.0) > self.supply.0 {
            Some(format!("gives its pool and outside holders more than its supply of {}", self.supply))
        } else {
            None
        }
    }
}
