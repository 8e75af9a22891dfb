//! The rules of `Vaults.sol`.

use std::mem;

use prelaunch_core::{BotId, Fill, Guard, Limits, Order, Share, Side, Time, TokenId, Tokens, VaultId, Wei};

use super::Native;
use super::coin::{Coin, Stage};
use crate::Refusal;

#[derive(Clone)]
pub(super) struct Vault {
    status: Status,
    limits: Limits,
    pub eth: Wei,
    pub tokens: Box<[Tokens]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Active,
    Paused,
    Closed,
}

impl Native {
    pub(super) fn open(&mut self, id: VaultId, deposit: Wei, limits: Limits) -> Result<(), Refusal> {
        Refusal::InsufficientBalance.unless(deposit <= self.owners_eth)?;
        Refusal::VaultExists.unless(self.vault(id).is_none())?;
        Refusal::BadLimits.unless(limits.max_trade.max(limits.slippage) <= Share::ALL)?;
        if self.vaults.len() <= slot(id) {
            self.vaults.resize(slot(id) + 1, None);
        }
        let tokens = vec![Tokens::ZERO; self.coins.len()].into();
        self.vaults[slot(id)] = Some(Vault { status: Status::Active, limits, eth: deposit, tokens });
        self.owners_eth -= deposit;
        Ok(())
    }

    pub(super) fn presale(&mut self, id: VaultId, token: TokenId, tokens: Tokens) -> Result<(), Refusal> {
        let coin = &mut self.coins[token.index()];
        Refusal::NotTradable.unless(coin.stage != Stage::Harvested)?;
        Refusal::InsufficientBalance.unless(tokens <= coin.locked)?;
        open_vault(&mut self.vaults, id)?.tokens[token.index()] += tokens;
        coin.locked -= tokens;
        Ok(())
    }

    pub(super) fn deposit(&mut self, id: VaultId, eth: Wei) -> Result<(), Refusal> {
        Refusal::InsufficientBalance.unless(eth <= self.owners_eth)?;
        open_vault(&mut self.vaults, id)?.eth += eth;
        self.owners_eth -= eth;
        Ok(())
    }

    pub(super) fn withdraw(&mut self, id: VaultId, eth: Wei) -> Result<(), Refusal> {
        let vault = open_vault(&mut self.vaults, id)?;
        Refusal::InsufficientBalance.unless(eth <= vault.eth)?;
        vault.eth -= eth;
        self.owners_eth += eth;
        Ok(())
    }

    pub(super) fn set_paused(&mut self, id: VaultId, paused: bool) -> Result<(), Refusal> {
        open_vault(&mut self.vaults, id)?.status = if paused { Status::Paused } else { Status::Active };
        Ok(())
    }

    pub(super) fn close(&mut self, id: VaultId) -> Result<(), Refusal> {
        let vault = open_vault(&mut self.vaults, id)?;
        let is_owed = |(coin, held): (&Coin, &Tokens)| !held.is_zero() && coin.stage == Stage::Harvested;
        let is_owed = self.coins.iter().zip(&vault.tokens).any(is_owed);
        Refusal::UnpaidClaim.unless(!(is_owed && self.guards.has(Guard::FixHolders)))?;
        for (coin, held) in self.coins.iter_mut().zip(&mut vault.tokens) {
            coin.outside += mem::take(held);
        }
        vault.status = Status::Closed;
        self.owners_eth += mem::take(&mut vault.eth);
        Ok(())
    }

    pub(super) fn swap(&mut self, id: VaultId, order: &Order, now: Time) -> Result<Fill, Refusal> {
        let vault = self.vaults.get_mut(slot(id)).and_then(Option::as_mut).ok_or(Refusal::NotOpen)?;
        let coin = &mut self.coins[order.token.index()];
        let overlooked = vault.status == Status::Paused && !self.guards.has(Guard::RecheckPause);
        Refusal::Paused.unless(vault.status == Status::Active || overlooked)?;
        coin.check_trading()?;
        let held = &mut vault.tokens[order.token.index()];
        let least_out = vault.limits.slippage.rest().of(order.quoted_out);
        match order.side {
            Side::Buy => {
                Refusal::InsufficientBalance.unless(order.amount_in <= vault.eth.0)?;
                Refusal::MaxTrade.unless(order.amount_in <= vault.limits.max_trade.of(vault.eth.0))?;
                let fill = coin.swap(Side::Buy, order.amount_in, least_out, now)?;
                vault.eth -= fill.eth;
                *held += fill.tokens;
                Ok(fill)
            }
            Side::Sell => {
                Refusal::InsufficientBalance.unless(order.amount_in <= held.0)?;
                let fill = coin.swap(Side::Sell, order.amount_in, least_out, now)?;
                *held -= fill.tokens;
                vault.eth += fill.eth;
                Ok(fill)
            }
        }
    }
}

/// A paused vault is still open.
pub(super) fn open_vault(vaults: &mut [Option<Vault>], id: VaultId) -> Result<&mut Vault, Refusal> {
    let vault = vaults.get_mut(slot(id)).and_then(Option::as_mut);
    vault.filter(|vault| vault.status != Status::Closed).ok_or(Refusal::NotOpen)
}

/// Bots' accounts have the highest ids, and wrap around to the first slots.
pub(super) fn slot(id: VaultId) -> usize {
    id.0.wrapping_add(BotId::LIMIT as u32) as usize
}
