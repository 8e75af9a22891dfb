//! What each learner has earned, if the learners that are left sold together.
//!
//! A learner's rewards end when its owner closes it, and the others can still sell ahead of the tokens that it took.
//! So those tokens fetch what they would add to the others' sale, shared among all that closed in the same step.

use prelaunch_core::{Event, EventKind, OwnerAct, TokenId, Tokens, VaultId, Wei};
use prelaunch_market::{JointSale, Sellers, World, signed, to_eth};

use super::EnvSpec;
use crate::reward::{Ledger, Reward};

#[derive(Clone)]
pub(super) struct Earnings {
    ledger: Ledger,
    cohort: u16,
    first: VaultId,
    /// By learner, in ETH: what selling together changes in the value of its presale, and of the tokens that it left
    /// with. The ledger books both as if it alone sold.
    corrections: Vec<f64>,
    /// Of the learners that closed in this step.
    departures: Vec<Departure>,
    /// By token: the ETH that each whole one would fetch, if the learners sold all that they have.
    sale_prices: Vec<f64>,
}

/// One position of a learner that closed.
#[derive(Clone, Copy)]
struct Departure {
    vault: VaultId,
    token: TokenId,
    tokens: Tokens,
    alone: Wei,
    /// To the proceeds of the learners that were still open.
    added: Wei,
}

impl Earnings {
    pub fn new(spec: &EnvSpec) -> Self {
        Self {
            ledger: Ledger::new(spec.scenario()),
            cohort: spec.cohort as u16,
            first: spec.first,
            corrections: vec![0.0; spec.learners().len()],
            departures: Vec::new(),
            sale_prices: vec![0.0; spec.scenario().market.tokens.len()],
        }
    }

    /// `world` is as it was before the event.
    #[inline]
    pub fn record(&mut self, event: &Event, world: &World) {
        self.ledger.record(event, world);
        if let EventKind::Owner { vault, act: OwnerAct::Close } = event.kind
            && world.account(vault).cohort == self.cohort
        {
            self.depart(vault, world);
        }
    }

    /// Call it once, after the owners who join at the start have done so. No others have a presale.
    pub fn value_presales(&mut self, world: &World) {
        let sale = self.sale(world);
        for (vault, correction) in (self.first.0..).map(VaultId).zip(&mut self.corrections) {
            *correction += to_eth(signed(world.account(vault).put_in) - signed(sale.worth(vault).put_in));
        }
    }

    /// Does the work that all the learners' readings share.
    pub fn end_step(&mut self, world: &World) {
        let sale = self.sale(world);
        for (token, price) in world.scenario().market.ids().zip(&mut self.sale_prices) {
            let offered = sale.offered(token);
            if !offered.is_zero() {
                *price = sale.proceeds(token, offered).to_f64() / offered.to_f64();
            }
        }
        self.departures.sort_by_key(|departure| departure.token);
        for leavers in self.departures.chunk_by(|a, b| a.token == b.token) {
            let proceeds: Wei = leavers.iter().map(|leaver| leaver.added).sum();
            let tokens: Tokens = leavers.iter().map(|leaver| leaver.tokens).sum();
            for leaver in leavers {
                let share = proceeds.mul_div_down(leaver.tokens.0, tokens.0);
                self.corrections[leaver.vault.index() - self.first.index()] +=
                    to_eth(signed(share) - signed(leaver.alone));
            }
        }
        self.departures.clear();
    }

    /// In ETH, since the vault opened. Call it after [`Earnings::end_step`].
    #[inline]
    pub fn earned(&self, world: &World, vault: VaultId) -> Reward<f64> {
        let mut earned = self.ledger.earned_eth(world, vault, &self.sale_prices);
        earned.exit_cost += self.corrections[vault.index() - self.first.index()];
        if let Some(claim) = &world.account(vault).claim {
            earned.exit_cost += to_eth(signed(self.sale(world).claim_value(vault)) - signed(claim.value));
        }
        earned
    }

    /// In ETH: what its cash and its share of the learners' sale come to.
    pub fn value(&self, world: &World, vault: VaultId) -> f64 {
        self.sale(world).worth(vault).value.to_f64()
    }

    #[cold]
    fn depart(&mut self, vault: VaultId, world: &World) {
        let sale = self.sale(world);
        self.departures.extend(world.account(vault).positions.iter().map(|position| {
            let (token, tokens) = (position.token, position.balance);
            let (value, offered) = (|tokens| sale.proceeds(token, tokens), sale.offered(token));
            let added = value(offered).0.saturating_sub(value(offered - tokens).0);
            Departure { vault, token, tokens, alone: world.sale_value(token, tokens), added: Wei(added) }
        }));
    }

    fn sale<'a>(&self, world: &'a World) -> JointSale<'a> {
        world.joint_sale(Sellers::Cohort(self.cohort)).without_leavers()
    }
}
