//! The run's transactions on a fresh EVM: each receipt against its event, and the balances against the ledger.

use std::cell::RefCell;
use std::rc::Rc;

use prelaunch_chain::{Chain, EthBooks, Op, Receipt};
use prelaunch_core::{
    BotAct, Decision, Event, EventKind, Fill, Outcome, OwnerAct, Revert, Side, Span, Time, TokenId, Tokens,
    VaultId, Wei,
};
use prelaunch_scenario::Scenario;

use crate::disagreement::{Check, Disagreement, same};
use crate::hook::Hook;
use crate::ledger::{Ledger, longest_decision};

pub struct Evm {
    chain: Rc<RefCell<Chain>>,
    pub transactions: u64,
    pub balances: u64,
}

impl Evm {
    pub fn new(scenario: &Scenario) -> Check<Self> {
        let keep = scenario.market.hook.as_ref().map_or(Span::ZERO, |_| longest_decision(scenario));
        let chain = Chain::with_past(&scenario.genesis(), keep)
            .map_err(|error| Disagreement::new("the market", "a finished run", error))?;
        Ok(Self { chain: Rc::new(chain.into()), transactions: 0, balances: 0 })
    }

    /// Call it before the first transaction.
    pub fn hook(&self, scenario: &Scenario) -> Check<Option<Hook>> {
        scenario.market.hook.as_ref().map(|_| Hook::new(scenario, Rc::clone(&self.chain))).transpose()
    }

    /// `ledger` is as it was before the event.
    pub fn replay(&mut self, event: &Event, ledger: &Ledger) -> Check {
        let Some(op) = Op::of(event) else { return Ok(()) };
        if let EventKind::Owner { vault, act: OwnerAct::Close } = event.kind {
            self.check_vault(vault, ledger)?;
        }
        self.transactions += 1;
        self.chain.borrow_mut().advance(event.time);
        let receipt = self.chain.borrow_mut().execute(&op);
        let receipt = receipt.map_err(|error| Disagreement::new("the transaction", "carried out", error))?;
        let (stored, time) = (stored_receipt(&event.kind), event.time);
        match (&event.kind, stored.clone(), receipt.clone()) {
            (
                EventKind::Decision(Decision { outcome: Outcome::Settled(order, stored), .. }),
                _,
                Receipt::Swapped(fill),
            ) => check_swap(stored, &fill, (order.side, order.token, order.amount_in), time, ledger),
            (&EventKind::Buyback { target, .. }, Receipt::Swapped(stored), Receipt::Swapped(fill)) => {
                check_swap(&stored, &fill, (Side::Buy, target, stored.eth.0), time, ledger)
            }
            (
                &EventKind::Bot { act: BotAct::Trade { side, token, fill: stored }, .. },
                _,
                Receipt::Swapped(fill),
            ) => check_swap(&stored, &fill, (side, token, stored.amount_in(side)), time, ledger),
            (
                EventKind::Decision(decision),
                Receipt::Reverted(revert @ Revert::Hook(_)),
                Receipt::RevertedByHook(error),
            ) => {
                same("the reason for the revert", revert, error.revert())?;
                same("the hook's error", decision.hook_error.as_deref().unwrap_or_default(), &error.text)
            }
            _ if stored == receipt => Ok(()),
            _ => Err(Disagreement::new("the transaction's result", describe(stored), describe(receipt))),
        }
    }

    /// Every vault, and the total of everyone else who has ETH or tokens.
    pub fn check_balances(&mut self, ledger: &Ledger) -> Check {
        for (vault, ..) in ledger.scenario.vaults() {
            self.check_vault(vault, ledger)?;
        }
        for (id, bot) in ledger.scenario.bot_ids().zip(&ledger.bots) {
            let name = &ledger.scenario.bots[id.index()].name;
            self.balances += 1;
            same(
                format_args!("the ETH of the bot {name}"),
                Wei(bot.eth),
                self.chain.borrow().vault_eth(id.account()),
            )?;
        }
        let books = self.chain.borrow().eth_books();
        let unspent = ledger.harvests.iter().map(|harvest| harvest.eth - harvest.spent).sum();
        let in_vaults = ledger.vaults.iter().map(|vault| vault.account.now().eth);
        let in_vaults = in_vaults.chain(ledger.bots.iter().map(|bot| bot.eth)).sum();
        for (holder, added_up, on_chain) in [
            ("the vaults", in_vaults, books.vaults),
            ("our own hook", if ledger.hook.is_some() { 0 } else { ledger.hook_fees }, books.hook_fees),
            ("the harvester", unspent, books.harvester),
            ("the owners", EthBooks::OWNERS_START.0 + ledger.withdrawn - ledger.deposited, books.owners),
            ("everyone together", EthBooks::TOTAL.0, books.total()),
        ] {
            self.balances += 1;
            same(format_args!("the ETH of {holder}"), Wei(added_up), on_chain)?;
        }
        for token in ledger.scenario.market.ids() {
            let books = self.chain.borrow().token_books(token);
            for (holder, added_up, on_chain) in [
                ("the vaults", ledger.held_by_vaults(token), books.vaults),
                ("the outside holders", ledger.coin(token).outside, books.outside),
                ("everyone together", ledger.scenario.market.token(token).supply.0, books.total()),
            ] {
                self.balances += 1;
                same(format_args!("the {} of {holder}", ledger.symbol(token)), Tokens(added_up), on_chain)?;
            }
        }
        Ok(())
    }

    fn check_vault(&mut self, vault: VaultId, ledger: &Ledger) -> Check {
        let account = ledger.account(vault).now();
        let name = ledger.scenario.vault_name(vault).unwrap_or_default();
        self.balances += 1 + ledger.coins.len() as u64;
        same(format_args!("the ETH of {name}"), Wei(account.eth), self.chain.borrow().vault_eth(vault))?;
        ledger.scenario.market.ids().try_for_each(|token| {
            let (added_up, on_chain) =
                (account.balance(token), self.chain.borrow().vault_tokens(vault, token));
            same(format_args!("the {} of {name}", ledger.symbol(token)), Tokens(added_up), on_chain)
        })
    }
}

fn stored_receipt(event: &EventKind) -> Receipt {
    match *event {
        EventKind::Decision(Decision { outcome: Outcome::Settled(_, fill), .. })
        | EventKind::Bot { act: BotAct::Trade { fill, .. }, .. }
        | EventKind::Buyback { fill: Some(fill), .. } => Receipt::Swapped(fill),
        EventKind::Decision(Decision { outcome: Outcome::Reverted(_, revert), .. }) => {
            Receipt::Reverted(revert)
        }
        EventKind::Harvest { eth, .. } => Receipt::Harvested(eth),
        EventKind::Payout { tokens, .. }
        | EventKind::Bot { act: BotAct::Payout { tokens, .. }, .. }
        | EventKind::OutsidePayout { tokens, .. } => Receipt::Paid(tokens),
        _ => Receipt::Done,
    }
}

fn describe(receipt: Receipt) -> String {
    match receipt {
        Receipt::Done => "done".to_owned(),
        Receipt::Swapped(_) => "settled".to_owned(),
        Receipt::Reverted(revert) => format!("reverted ({revert})"),
        Receipt::RevertedByHook(error) => format!("reverted by the hook ({error})"),
        Receipt::Harvested(eth) => format!("{eth} ETH harvested"),
        Receipt::Paid(tokens) => format!("{tokens} tokens paid"),
    }
}

/// The EVM confirms that the contracts give this fill, and our own arithmetic that the scenario's pool and fee do.
/// Only the second is evidence for the pool's fee, which no contract reports.
fn check_swap(
    stored: &Fill,
    replayed: &Fill,
    swap: (Side, TokenId, u128),
    time: Time,
    ledger: &Ledger,
) -> Check {
    let (side, token, amount) = swap;
    same_fill(stored, replayed, "on the EVM")?;
    if ledger.hook.is_some() {
        return Ok(());
    }
    let computed = ledger.pool_now(token, time).swap(side, amount);
    let computed =
        computed.ok_or_else(|| Disagreement::new("the swap", "settled", "beyond the pool's range"))?;
    same_fill(stored, &computed, "by the pool's formula")
}

fn same_fill(stored: &Fill, recomputed: &Fill, how: &str) -> Check {
    same(format_args!("the swap's ETH, {how}"), stored.eth, recomputed.eth)?;
    same(format_args!("the swap's tokens, {how}"), stored.tokens, recomputed.tokens)?;
    same(format_args!("the hook's fee, {how}"), stored.hook_fee, recomputed.hook_fee)?;
    same(format_args!("the pool's fee, {how}"), stored.pool_fee, recomputed.pool_fee)?;
    same(format_args!("the price after the swap, {how}"), stored.price_after.0, recomputed.price_after.0)
}
