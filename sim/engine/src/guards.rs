//! The checks between a proposed trade and an order, and the facts that the protocol's steps turn on.

use prelaunch_core::{
    EventKind, Order, Rejection, Share, Side, SqrtPrice, Time, TokenId, TokenSet, Tokens, Trade, VaultId,
    Violation, Wei,
};
use prelaunch_market::World;

use crate::bug::Broken;
use crate::protocol::order::{self, Facts, Input, Others, State};
use crate::protocol::pool;
use crate::{Engine, Host};

/// What a vault had and what the prices were at its poll. Sizes and slippage are measured against these.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    time: Time,
    eth: Wei,
    tradable: TokenSet,
    /// By token id.
    tokens: Vec<(SqrtPrice, Tokens)>,
}

impl Basis {
    pub fn of(world: &World, vault: VaultId) -> Self {
        let account = world.account(vault);
        let mut tokens: Vec<_> =
            world.scenario().market.ids().map(|id| (world.pool(id).price(), Tokens::ZERO)).collect();
        for position in &account.positions {
            tokens[position.token.index()].1 = position.balance;
        }
        Self { time: world.board().time, eth: account.eth, tradable: world.board().tradable, tokens }
    }
}

impl Engine {
    /// An order beyond a limit is cut to it.
    pub(crate) fn guard(
        &mut self,
        host: &mut impl Host,
        vault: VaultId,
        trade: &Trade,
        basis: &Basis,
    ) -> Result<Result<Order, Rejection>, Broken> {
        let listed = trade.token.and_then(|token| Some((token, *basis.tokens.get(token.index())?)));
        let Some((token, (polled_price, polled_tokens))) = listed else {
            return Ok(Err(Rejection::UnlistedToken));
        };
        let side = trade.side;
        let polled_balance = if side == Side::Buy { basis.eth.0 } else { polled_tokens.0 };
        let wanted = trade.amount.unwrap_or_else(|| Share::from_percent(trade.spend_pct).of(polled_balance));
        let (largest, limit) = self.world.largest_order(vault, side, token);
        let amount_in = wanted.min(largest);

        let mut facts = self.facts(vault, side, token, wanted);
        if !basis.tradable.contains(token) {
            facts.pool = pool::State::Closed;
        }
        let (cash, gas) = (self.world.account(vault).eth, self.scenario.market.gas_eth);
        facts.covered &= polled_balance > 0 && (side == Side::Sell || gas.is_zero() || cash > gas);
        let others = self.others(vault, side, token, amount_in);
        let step = order::step(self.scenario.guards, State::Proposed, Input::Guard { facts, others })?;
        if let State::Rejected(rejection) = step.state {
            return Ok(Err(rejection));
        }

        let quote = self.world.quote_at_poll((basis.time, polled_price), token, side, amount_in);
        let Some(quoted_out) = quote.filter(|&out| side == Side::Buy || cash + Wei(out) >= gas) else {
            return Ok(Err(Rejection::TooSmall));
        };
        self.count(host, vault, step.violation);
        let cut = (wanted > largest).then_some(limit);
        Ok(Ok(Order { side, token, amount_in, quoted_out, cut }))
    }

    pub(crate) fn facts(&self, vault: VaultId, side: Side, token: TokenId, amount: u128) -> Facts {
        Facts {
            vault: self.vault_state(vault).status,
            pool: self.pool_state(token),
            covered: amount <= self.balance(vault, side, token),
        }
    }

    pub(crate) fn count(&mut self, host: &mut impl Host, vault: VaultId, violation: Option<Violation>) {
        if let Some(violation) = violation {
            self.emit(host, EventKind::Violation { vault, violation });
        }
    }

    fn others(&self, vault: VaultId, side: Side, token: TokenId, amount: u128) -> Others {
        let in_flight = &self.traders[vault.index()].in_flight;
        let same_funds = |other: &&Order| other.side == side && (side == Side::Buy || other.token == token);
        let promised = in_flight
            .iter()
            .map(|(other, _)| other)
            .filter(same_funds)
            .map(|other| other.amount_in)
            .fold(0, u128::saturating_add);
        if in_flight.is_empty() {
            Others::None
        } else if promised.saturating_add(amount) <= self.balance(vault, side, token) {
            Others::Compatible
        } else {
            Others::Competing
        }
    }

    /// Harvested tokens stay in the vault until they are paid for.
    fn balance(&self, vault: VaultId, side: Side, token: TokenId) -> u128 {
        let account = self.world.account(vault);
        match (side, account.claim) {
            (Side::Buy, _) => account.eth.0,
            (Side::Sell, Some(claim)) if claim.source == token => claim.tokens.0,
            (Side::Sell, _) => account.balance(token).0,
        }
    }
}
