//! What a swap would fetch and what it would pay in fees: by our own arithmetic, or by asking a user's hook.

use std::cell::RefMut;

use prelaunch_chain::Chain;
use prelaunch_core::{Fill, Share, Side, SqrtPrice, Time, TokenId, Tokens, Wei};
use prelaunch_pool::{Fees, Pool};

use super::World;
use crate::hooked::fee_share;
use crate::{Account, Stage};

impl World {
    /// Before its launch, a token's pool is as it will open. Beside a user's hook it only gives estimates, from the
    /// fees that were last measured.
    #[inline]
    pub fn pool(&self, token: TokenId) -> &Pool {
        &self.listings[token.index()].pool
    }

    /// Every pool, with the fees of a time since the last transaction.
    pub fn pools_at(&self, time: Time) -> Vec<Pool> {
        self.scenario.market.ids().map(|token| self.pool(token).charging(self.fees_at(token, time))).collect()
    }

    /// The only chain of a market on a user's hook. It follows the events, so others may rehearse and not execute.
    pub fn hooked_chain(&self) -> Option<RefMut<'_, Chain>> {
        self.hooked.as_ref().map(|hooked| hooked.chain())
    }

    /// What an order would have fetched at a poll, when the pool had this price. `None` if that is nothing.
    ///
    /// One that a user's hook would have refused may yet be allowed in its block. It gets the pool's quote without fees.
    pub fn quote_at_poll(
        &self,
        poll: (Time, SqrtPrice),
        token: TokenId,
        side: Side,
        amount_in: u128,
    ) -> Option<u128> {
        let (time, pool) = (poll.0, self.pool(token).at(poll.1));
        let by = |pool: Pool| pool.quote(side, amount_in).map(|fill| fill.amount_out(side));
        let Some(hooked) = &self.hooked else { return by(pool.charging(self.fees_at(token, time))) };
        let quote = hooked.chain().dry_run(time, hooked.next_block(time)).quote(token, side, amount_in);
        quote.map_or_else(|by_hook| by_hook.and_then(|_| by(pool.without_fees())), Some)
    }

    /// Of a swap that comes next, in this block. `None` if it would fail.
    pub fn fill_now(&self, token: TokenId, side: Side, amount_in: u128) -> Option<Fill> {
        match self.hooked_chain() {
            None => self.pool(token).quote(side, amount_in).filter(|_| self.board.tradable.contains(token)),
            Some(mut chain) => {
                Some(chain.dry_run(Time::NEVER, self.board.time).swap(token, side, amount_in).ok()?.fill)
            }
        }
    }

    /// The largest input that the pool is sure to take.
    #[inline]
    pub fn capacity(&self, token: TokenId, side: Side) -> u128 {
        match self.hooked {
            None => self.pool(token).capacity(side),
            Some(_) => self.pool(token).without_fees().capacity(side),
        }
    }

    /// The ETH that selling `tokens` would fetch now, if nobody else sold.
    #[inline]
    pub fn sale_value(&self, token: TokenId, tokens: Tokens) -> Wei {
        self.sale_value_at(self.board.time, token, tokens, 1)
    }

    /// The same from the pool as it opens, once any launch fee is over.
    pub fn opening_value(&self, token: TokenId, tokens: Tokens) -> Wei {
        self.opening_value_for(token, tokens, 1)
    }

    pub(super) fn opening_value_for(&self, token: TokenId, tokens: Tokens, sellers: u32) -> Wei {
        let pool = self.opening_pool(token);
        match &self.hooked {
            Some(hooked) if !tokens.is_zero() => hooked.opening_value(token, pool, tokens, sellers),
            _ => pool.sale_value(tokens),
        }
    }

    pub fn opening_pool(&self, token: TokenId) -> &Pool {
        &self.listings[token.index()].opening_pool
    }

    /// What selling each of the account's positions would fetch, with an unpaid claim at its share of the harvested ETH.
    ///
    /// It assumes that nobody else sells, so it must not be added up over vaults. [`World::joint_sale`] can be.
    pub fn token_value(&self, account: &Account) -> Wei {
        account.token_value(|token, tokens| self.sale_value(token, tokens))
    }

    /// At a time since the last transaction. Fees stand still once the run has ended.
    #[inline]
    pub(super) fn sale_value_at(&self, time: Time, token: TokenId, tokens: Tokens, sellers: u32) -> Wei {
        let (pool, time) = (self.pool(token), time.min(self.scenario.end()));
        match (&self.hooked, self.board.row(token).stage) {
            _ if tokens.is_zero() => Wei::ZERO,
            (_, Stage::Upcoming) => self.opening_value_for(token, tokens, sellers),
            (Some(hooked), _) => hooked.sale_value(token, pool, tokens, sellers, time),
            (None, _) if self.listings[token.index()].fees.launch.is_none() => pool.sale_value(tokens),
            (None, _) => pool.charging(self.fees_at(token, time)).sale_value(tokens),
        }
    }

    /// Brings each pool's fees up to the present.
    pub(super) fn refresh_fees(&mut self) {
        let now = self.board.time;
        for token in self.board.tradable.iter() {
            while let due = self.listings[token.index()].fees_stale_at
                && due <= now
            {
                let time = if self.hooked.is_some() { due } else { now };
                let pool = self.pool(token).charging(self.fees_at(token, time));
                let listing = &mut self.listings[token.index()];
                listing.fees_stale_at = match &mut self.hooked {
                    Some(hooked) => hooked.measured(token, time, pool != listing.pool),
                    None => listing.fees.changes_after(now),
                };
                listing.pool = pool;
            }
        }
        let stale_at = self.board.tradable.iter().map(|token| self.listings[token.index()].fees_stale_at);
        self.fees_stale_at = stale_at.min().unwrap_or(Time::NEVER);
        self.board.fee = self.typical_fee();
    }

    /// A fill that paid another fee than the one that is shown brings the next measurement forward.
    pub(super) fn notice_fee(&mut self, token: TokenId, side: Side, fill: &Fill) {
        let listing = &mut self.listings[token.index()];
        if let Some(hooked) = &mut self.hooked
            && (fee_share(side, fill) - listing.pool.fees(side).total().to_f64()).abs() > 1e-4
        {
            listing.fees_stale_at =
                listing.fees_stale_at.min(hooked.soonest_measurement(token, self.board.time));
            self.fees_stale_at = self.fees_stale_at.min(listing.fees_stale_at);
        }
    }

    /// The median over the tokens that trade, or over all if none does. Of two in the middle it is the lower.
    fn typical_fee(&self) -> Share {
        let tradable = self.board.tradable;
        let tokens =
            self.scenario.market.ids().filter(|&token| tradable.is_empty() || tradable.contains(token));
        let both_ways =
            |token| Side::ALL.iter().map(|&side| self.pool(token).fees(side).total().0).sum::<u32>();
        let mut fees = Vec::from_iter(tokens.map(|token| Share(both_ways(token) / 2)));
        fees.sort_unstable();
        fees[(fees.len() - 1) / 2]
    }

    fn fees_at(&self, token: TokenId, time: Time) -> [Fees; 2] {
        let listing = &self.listings[token.index()];
        match (&self.hooked, self.board.row(token).stage) {
            (None, Stage::Trading) => [listing.fees.at(time); 2],
            (Some(hooked), Stage::Trading) => hooked.fees(token, &listing.pool, Some(time)),
            _ => [Side::Buy, Side::Sell].map(|side| listing.opening_pool.fees(side)),
        }
    }
}
