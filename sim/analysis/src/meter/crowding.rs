//! Rushes to buy or to sell one token: `peak_buyers`, `sell_cascades` and `stampede`.

use prelaunch_core::{Metric, Span, Time, TokenId, VaultId};

use super::Swap;
use super::chance::SaleHistory;
use super::recent::Recent;

/// An hour is 3,600 consecutive seconds.
pub const BUYING_REACH: u32 = Span::HOUR.0 - 1;
pub const SELLING_REACH: u32 = Span::minutes(10).0;
pub const CASCADE_SELLERS: u32 = 10;
pub const STAMPEDE_HOLDERS: u32 = 20;

#[derive(Clone, Debug)]
pub struct Crowding {
    pub rushes: Rushes,
    /// By token.
    watches: Vec<Watch>,
    /// By token: those who held it a short while ago, and no longer do.
    leavers: Vec<Recent<SELLING_REACH>>,
    /// By token.
    pub sales: Vec<SaleHistory>,
}

/// The three counts, over all tokens.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rushes {
    pub peak_buyers: u32,
    pub cascades: u32,
    pub stampede: Option<f64>,
    /// The sellers in that stampede, and the holders.
    pub stampede_of: [u32; 2],
}

/// One token's latest trades, real or drawn by chance.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    buyers: Recent<BUYING_REACH>,
    sellers: Recent<SELLING_REACH>,
    /// Those whose sales are in no cascade yet.
    unused: Recent<SELLING_REACH>,
}

impl Crowding {
    pub fn new(tokens: usize) -> Self {
        Self {
            rushes: Rushes::default(),
            watches: vec![Watch::default(); tokens],
            leavers: vec![Recent::default(); tokens],
            sales: vec![SaleHistory::default(); tokens],
        }
    }

    /// At the start of a span, since no rush reaches back before it. `holders` is by token.
    pub fn restart(&mut self, holders: &[u32]) {
        self.watches.fill(Watch::default());
        self.leavers.fill(Recent::default());
        holders.iter().for_each(|&holders| self.rushes.note_stampede(0, holders));
    }

    pub fn enter(&mut self, vault: VaultId, token: TokenId, holders: u32) {
        self.leavers[token.index()].forget(vault);
        self.rushes.note_stampede(0, holders);
    }

    pub fn leave(&mut self, now: Time, vault: VaultId, token: TokenId) {
        self.leavers[token.index()].push(now, vault);
    }

    pub fn buy(&mut self, swap: &Swap) {
        self.watches[swap.order.token.index()].buy(swap.time, swap.vault, &mut self.rushes);
    }

    /// `holders` is after the sale.
    pub fn sell(&mut self, swap: &Swap, holders: u32) {
        let token = swap.order.token.index();
        let held = holders + self.leavers[token].vaults(swap.time);
        self.watches[token].sell(swap.time, swap.vault, |_| held, &mut self.rushes);
        self.sales[token].push(holders, swap.changes_holders);
    }

    pub fn metrics(&self) -> [(Metric, Option<f64>); 3] {
        [
            (Metric::PeakBuyers, Some(self.rushes.peak_buyers.into())),
            (Metric::SellCascades, Some(self.rushes.cascades.into())),
            (Metric::Stampede, self.rushes.stampede),
        ]
    }
}

impl Watch {
    pub fn buy(&mut self, now: Time, vault: VaultId, rushes: &mut Rushes) {
        rushes.peak_buyers = rushes.peak_buyers.max(self.buyers.push(now, vault));
    }

    /// From the number of sales in the last ten minutes, `held` gives the vaults that held the token in them.
    pub fn sell(&mut self, now: Time, vault: VaultId, held: impl FnOnce(usize) -> u32, rushes: &mut Rushes) {
        let sellers = self.sellers.push(now, vault);
        rushes.note_stampede(sellers, held(self.sellers.acts()).max(sellers));
        if self.unused.push(now, vault) == CASCADE_SELLERS {
            rushes.cascades += 1;
            self.unused.clear();
        }
    }
}

impl Rushes {
    fn note_stampede(&mut self, sellers: u32, held: u32) {
        let share = f64::from(sellers) / f64::from(held);
        if held >= STAMPEDE_HOLDERS && self.stampede.is_none_or(|worst| share > worst) {
            (self.stampede, self.stampede_of) = (Some(share), [sellers, held]);
        }
    }
}
