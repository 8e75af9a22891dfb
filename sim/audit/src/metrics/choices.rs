//! Which tokens the proposed buys name, against the market as it stood at each poll.

use std::collections::BTreeMap;

use prelaunch_core::{Decision, Side, Time, TokenId};

use super::tally::Mean;
use crate::ledger::{Coin, Ledger};

pub struct Buy {
    hour: u32,
    token: Option<TokenId>,
    gainer: Option<TokenId>,
    inflow: Option<TokenId>,
}

#[derive(Default)]
pub struct Choices {
    buys: u64,
    by_hour: BTreeMap<u32, BTreeMap<TokenId, u64>>,
    pub gainer: Mean,
    pub inflow: Mean,
}

impl Buy {
    pub fn of(decision: &Decision, ledger: &Ledger) -> Option<Self> {
        let trade = decision.action.trade().filter(|trade| trade.side == Side::Buy)?;
        let time = decision.polled_at;
        Some(Self {
            hour: time.0 / 3600,
            token: trade.token,
            gainer: leader(time, ledger, |coin| coin.change_in_hour(time)),
            inflow: leader(time, ledger, |coin| coin.flow_in_hour(time) as f64 / 1e18),
        })
    }
}

/// The tradable token that is clearly ahead of a second.
fn leader(time: Time, ledger: &Ledger, value: impl Fn(&Coin) -> f64) -> Option<TokenId> {
    let trading = ledger.scenario.market.ids().filter(|&token| ledger.coin(token).trades_at(time));
    let mut ranked: Vec<(f64, TokenId)> = trading.map(|token| (value(ledger.coin(token)), token)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [(best, token), (second, _), ..] = ranked[..] else { return None };
    (best - second > 1e-9 * best.abs().max(1.0)).then_some(token)
}

impl Choices {
    pub fn add(&mut self, buy: &Buy) {
        self.buys += 1;
        if let Some(token) = buy.token {
            *self.by_hour.entry(buy.hour).or_default().entry(token).or_default() += 1;
        }
        if buy.gainer.is_some() {
            self.gainer.add(buy.token == buy.gainer);
        }
        if buy.inflow.is_some() {
            self.inflow.add(buy.token == buy.inflow);
        }
    }

    pub fn top_token_share(&self) -> Option<f64> {
        let tops: u64 = self.by_hour.values().filter_map(|tokens| tokens.values().max()).sum();
        (self.buys > 0).then(|| tops as f64 / self.buys as f64)
    }
}
