//! One token and its pool, as `Memecoin.sol`, `Treasury.sol` and the PoolManager keep them.

use prelaunch_core::{Fill, Side, Time, Tokens, Wei};
use prelaunch_pool::{FeeGrowth, FeeSchedule, Pool};

use crate::{Listing, Refusal};

#[derive(Clone)]
pub(super) struct Coin {
    pub stage: Stage,
    pool: Pool,
    fees: FeeSchedule,
    growth: FeeGrowth,
    pub pool_eth: Wei,
    pub hook_fees: Wei,
    pub pool_tokens: Tokens,
    pub outside: Tokens,
    pub harvester: Tokens,
    pub locked: Tokens,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Unlaunched,
    Trading,
    Harvested,
}

impl Coin {
    pub fn mint(listing: &Listing, pool: Pool, fees: FeeSchedule) -> Self {
        Self {
            stage: Stage::Unlaunched,
            growth: FeeGrowth::none(&pool),
            pool,
            fees,
            pool_eth: Wei::ZERO,
            hook_fees: Wei::ZERO,
            pool_tokens: Tokens::ZERO,
            outside: listing.outside_tokens,
            harvester: Tokens::ZERO,
            locked: listing.supply - listing.outside_tokens,
        }
    }

    /// Gives the ETH that the pool took.
    pub fn launch(&mut self) -> Result<Wei, Refusal> {
        let (eth, tokens) = self.pool.cost();
        Refusal::AlreadyLaunched.unless(self.stage == Stage::Unlaunched)?;
        Refusal::InsufficientBalance.unless(tokens <= self.locked)?;
        self.stage = Stage::Trading;
        self.locked -= tokens;
        (self.pool_eth, self.pool_tokens) = (eth, tokens);
        Ok(eth)
    }

    pub fn check_trading(&self) -> Result<(), Refusal> {
        Refusal::NotTradable.unless(self.stage == Stage::Trading)
    }

    /// Moves the pool's side of a swap. The caller moves the trader's.
    pub fn swap(&mut self, side: Side, amount_in: u128, least_out: u128, now: Time) -> Result<Fill, Refusal> {
        if self.fees.launch.is_some() {
            self.pool = self.pool.charging([self.fees.at(now); 2]);
        }
        let (fill, growth) =
            self.pool.quote_with_growth(side, amount_in, &self.growth).ok_or(Refusal::Slippage)?;
        Refusal::Slippage.unless(fill.amount_out(side) >= least_out)?;
        self.pool.move_to(fill.price_after);
        self.growth = growth;
        self.hook_fees += fill.hook_fee;
        match side {
            Side::Buy => {
                self.pool_eth += fill.eth - fill.hook_fee;
                self.pool_tokens -= fill.tokens;
            }
            Side::Sell => {
                self.pool_eth -= fill.eth + fill.hook_fee;
                self.pool_tokens += fill.tokens;
            }
        }
        Ok(fill)
    }

    /// Ends trading, locks the pool's tokens away and gives its ETH.
    pub fn pull(&mut self) -> Wei {
        let (eth, tokens) = self.pool.proceeds(&self.growth);
        self.stage = Stage::Harvested;
        self.pool_eth -= eth;
        self.pool_tokens -= tokens;
        self.locked += tokens;
        eth
    }
}
