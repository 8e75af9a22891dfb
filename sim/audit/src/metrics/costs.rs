//! What gas and bots cost the vaults, and what the bots made.

use prelaunch_core::{BotAct, Decision, Event, EventKind, Outcome, Side, Time};

use super::{Metrics, Tally};
use crate::ledger::Ledger;
use crate::pool::part;

impl Metrics {
    /// `ledger` is as it was before the event.
    pub fn add_costs(&mut self, event: &Event, ledger: &Ledger) {
        let time = event.time;
        match event.kind {
            EventKind::Gas { vault, eth } => {
                self.charge(time, ledger.vaults[vault.index()].cohort, |tally| tally.gas += eth.0)
            }
            EventKind::Decision(Decision { vault, outcome: Outcome::Settled(order, fill), .. }) => {
                let lost = ledger.gain_of_bots(order.token, &fill);
                self.charge(time, ledger.vaults[vault.index()].cohort, |tally| tally.lost_to_bots += lost);
            }
            EventKind::Buyback { target, fill: Some(fill) } => {
                let lost = u128::try_from(ledger.gain_of_bots(target, &fill)).unwrap_or(0);
                let Some(harvest) = ledger.open_harvest().filter(|_| lost > 0) else { return };
                for vault in &ledger.vaults {
                    let own = part(lost, vault.account.now().balance(harvest.source), harvest.held.max(1));
                    self.charge(time, vault.cohort, |tally| tally.lost_to_bots += own as i128);
                }
            }
            EventKind::Bot { act: BotAct::Gas(eth), .. } => self.realise(time, -(eth.0 as i128)),
            EventKind::Bot { bot, act: BotAct::Trade { side: Side::Sell, token, fill } } => {
                let (_, cost) = ledger.bots[bot.index()].lots[token.index()];
                self.realise(time, fill.eth.0 as i128 - cost as i128);
            }
            EventKind::End => {
                let unsold = ledger.bots.iter().flat_map(|bot| &bot.lots).map(|&(_, cost)| cost as i128);
                self.realise(time, -unsold.sum::<i128>());
            }
            _ => {}
        }
    }

    fn charge(&mut self, time: Time, cohort: usize, add: impl Fn(&mut Tally)) {
        self.periods_at(time).for_each(|period| period.count(cohort, &add));
    }

    fn realise(&mut self, time: Time, profit: i128) {
        self.periods_at(time)
            .for_each(|period| period.tallies().for_each(|tally| tally.bot_profit += profit));
    }
}
