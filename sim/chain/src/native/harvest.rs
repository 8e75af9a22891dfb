//! The rules of `Harvester.sol`.

use std::mem;

use prelaunch_core::{Fill, Side, Time, TokenId, Tokens, VaultId, Wei};

use super::Native;
use super::vaults::open_vault;
use crate::Refusal;

#[derive(Clone)]
pub(super) struct Harvest {
    source: TokenId,
    target: TokenId,
    /// Of the source, by vaults and outside holders, when it was halted.
    held: Tokens,
    unspent: Wei,
    bought: Tokens,
    paying: bool,
}

impl Native {
    pub(super) fn harvest(&mut self, source: TokenId, target: TokenId) -> Result<Wei, Refusal> {
        Refusal::HarvestOpen.unless(self.harvest.is_none())?;
        Refusal::SameToken.unless(source != target)?;
        self.coins[target.index()].check_trading()?;
        self.coins[source.index()].check_trading()?;
        let unspent = self.coins[source.index()].pull();
        let books = self.token_books(source);
        let held = books.vaults + books.outside;
        self.harvest = Some(Harvest { source, target, held, unspent, bought: Tokens::ZERO, paying: false });
        self.harvester_eth += unspent;
        Ok(unspent)
    }

    pub(super) fn buy_back(&mut self, eth: Wei, now: Time) -> Result<Fill, Refusal> {
        let harvest = self.harvest.as_mut().ok_or(Refusal::NoHarvest)?;
        Refusal::PayoutsBegun.unless(!harvest.paying)?;
        Refusal::InsufficientBalance.unless(eth <= harvest.unspent)?;
        let target = &mut self.coins[harvest.target.index()];
        let fill = target.swap(Side::Buy, eth.0, 0, now)?;
        target.harvester += fill.tokens;
        harvest.bought += fill.tokens;
        harvest.unspent -= eth;
        self.harvester_eth -= eth;
        Ok(fill)
    }

    pub(super) fn pay_vault(&mut self, id: VaultId) -> Result<Tokens, Refusal> {
        let harvest = self.harvest.as_mut().ok_or(Refusal::NoHarvest)?;
        let (source, target) = (harvest.source.index(), harvest.target.index());
        let vault = open_vault(&mut self.vaults, id)?;
        Refusal::NoClaim.unless(!vault.tokens[source].is_zero())?;
        let claim = mem::take(&mut vault.tokens[source]);
        let paid = harvest.bought.mul_div_down(claim.0, harvest.held.0);
        harvest.paying = true;
        vault.tokens[target] += paid;
        self.coins[source].locked += claim;
        self.coins[target].harvester -= paid;
        Ok(paid)
    }

    pub(super) fn pay_outside(&mut self) -> Result<Tokens, Refusal> {
        let harvest = self.harvest.as_ref().ok_or(Refusal::NoHarvest)?;
        Refusal::UnpaidClaim.unless(self.token_books(harvest.source).vaults.is_zero())?;
        let target = &mut self.coins[harvest.target.index()];
        let paid = mem::take(&mut target.harvester);
        target.outside += paid;
        self.harvest = None;
        Ok(paid)
    }
}
