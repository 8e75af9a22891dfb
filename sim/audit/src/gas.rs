//! Each order's gas, which is stored just after the order.

use prelaunch_core::{BotAct, EventKind, VaultId, Wei};

use crate::disagreement::{Check, require, same};
use crate::ledger::Ledger;

#[derive(Default)]
pub struct Gas {
    /// The account that sent the event before this one, if that was an order.
    sender: Option<Sender>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sender {
    Vault(VaultId),
    Bot(usize),
}

impl Gas {
    /// `ledger` is as it was before the event.
    pub fn check(&mut self, event: &EventKind, ledger: &Ledger) -> Check {
        let (price, owes) = (ledger.scenario.market.gas_eth, self.sender.take());
        let due = match owes {
            // A vault whose order was reverted may have less.
            Some(Sender::Vault(vault)) => price.min(Wei(ledger.account(vault).now().eth)),
            Some(Sender::Bot(_)) => price,
            None => Wei::ZERO,
        };
        let (pays, paid) = match *event {
            EventKind::Gas { vault, eth } => (Some(Sender::Vault(vault)), eth),
            EventKind::Bot { bot, act: BotAct::Gas(eth) } => (Some(Sender::Bot(bot.index())), eth),
            _ => (None, Wei::ZERO),
        };
        same("the gas of the order before", paid, due)?;
        require(pays.is_none() || pays == owes, "the payer of the gas", "another", "the order's sender")?;
        self.sender = match event {
            EventKind::Decision(decision) => decision.outcome.order().map(|_| Sender::Vault(decision.vault)),
            EventKind::Bot { bot, act: BotAct::Trade { .. } } => Some(Sender::Bot(bot.index())),
            _ => None,
        };
        Ok(())
    }
}
