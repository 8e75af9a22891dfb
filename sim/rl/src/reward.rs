//! What each vault has earned, in parts that add up to its profit.
//!
//! Profit is the vault's share of what its cohort would fetch if it sold everything together, plus what its owner took
//! out, less what its owner put in. The ledger gives totals since the vault opened, so the reward over any span is the
//! difference of two readings.

use std::array::from_fn;
use std::ops::Sub;

use prelaunch_core::{Decision, Event, EventKind, Outcome, OwnerAct, Side, TokenId, Tokens, VaultId, Wei};
pub use prelaunch_market::to_eth;
use prelaunch_market::{Account, JointSale, Sellers, World, signed};
use prelaunch_scenario::Scenario;

/// In ETH: what an invalid reply costs unless the user says otherwise. It is never part of a [`Reward`].
pub const INVALID_PENALTY: f64 = 0.01;

/// The names of [`Reward::parts`].
pub const PARTS: [&str; 5] = ["fees", "price_impact", "harvest", "spot", "exit_cost"];

/// In wei as `i128`, or in ETH as `f64`. A loss is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reward<T = i128> {
    /// Paid on its trades, with the gas of its orders.
    pub fees: T,
    /// What its trades lost, before fees, against the spot price just before each.
    pub price_impact: T,
    /// What harvests gave it, less the spot value of the tokens that they took.
    pub harvest: T,
    /// From moves in the spot prices of what it held.
    pub spot: T,
    /// The fees and price impact that selling its tokens would still cost, with the rest of its cohort selling too.
    pub exit_cost: T,
}

impl<T: Copy + std::iter::Sum> Reward<T> {
    #[inline]
    pub fn parts(&self) -> [T; PARTS.len()] {
        [self.fees, self.price_impact, self.harvest, self.spot, self.exit_cost]
    }

    #[inline]
    pub fn total(&self) -> T {
        self.parts().into_iter().sum()
    }
}

impl<T> From<[T; PARTS.len()]> for Reward<T> {
    #[inline]
    fn from([fees, price_impact, harvest, spot, exit_cost]: [T; PARTS.len()]) -> Self {
        Self { fees, price_impact, harvest, spot, exit_cost }
    }
}

impl<T: Copy + std::iter::Sum + Sub<Output = T>> Sub for Reward<T> {
    type Output = Self;

    #[inline]
    fn sub(self, earlier: Self) -> Self {
        let (now, then) = (self.parts(), earlier.parts());
        from_fn(|part| now[part] - then[part]).into()
    }
}

/// The sale that values a vault in exports and forks.
pub(crate) fn cohort_sale(world: &World, vault: VaultId) -> JointSale<'_> {
    world.joint_sale(Sellers::Cohort(world.account(vault).cohort))
}

/// In wei, since the vault opened. It needs no ledger, and is what a ledger's parts add up to.
pub fn profit(world: &World, vault: VaultId) -> i128 {
    cohort_sale(world, vault).worth(vault).profit()
}

/// A fold over a run's events. Only trades, harvests and owners' acts cost it anything.
#[derive(Clone, Debug)]
pub struct Ledger {
    /// By vault: its parts if its tokens were worth nothing, with its presale and its closing valued as if it alone
    /// sold. A reading adds what the tokens are worth, and what selling together changes.
    booked: Vec<Reward>,
    /// The same in ETH.
    booked_eth: Vec<Reward<f64>>,
}

impl Ledger {
    pub fn new(scenario: &Scenario) -> Self {
        let vaults = scenario.vault_count() as usize;
        Self { booked: vec![Reward::default(); vaults], booked_eth: vec![Reward::default(); vaults] }
    }

    /// `world` is as it was before the event.
    #[inline]
    pub fn record(&mut self, event: &Event, world: &World) {
        if !matches!(event.kind, EventKind::Decision(Decision { outcome: Outcome::Observed, .. })) {
            self.record_change(event, world);
        }
    }

    /// Since the vault opened. The parts add up to its profit, to the wei.
    pub fn earned(&self, world: &World, vault: VaultId) -> Reward {
        let mut earned = self.booked[vault.index()];
        let positions = world.account(vault).positions.iter();
        earned.spot += positions.map(|held| spot_value(world, held.token, held.balance)).sum::<i128>();
        earned.exit_cost += profit(world, vault) - earned.total();
        earned
    }

    /// In floats, which is many times faster, and off by about 1e-15 of the vault's value. Its positions are part of
    /// a sale in which each whole token fetches `sale_prices`. All else is as if it alone sold.
    #[inline]
    pub(crate) fn earned_eth(&self, world: &World, vault: VaultId, sale_prices: &[f64]) -> Reward<f64> {
        let mut earned = self.booked_eth[vault.index()];
        for position in &world.account(vault).positions {
            let spot = position.units * world.board().row(position.token).price_eth;
            earned.spot += spot;
            earned.exit_cost += position.units * sale_prices[position.token.index()] - spot;
        }
        earned
    }

    /// Whatever is rounded here is added to one part and taken from another, so the total stays exact.
    fn record_change(&mut self, event: &Event, world: &World) {
        match event.kind {
            EventKind::Decision(Decision { vault, outcome: Outcome::Settled(order, fill), .. }) => {
                let (eth, spot) = (signed(fill.eth), spot_value(world, order.token, fill.tokens));
                let (eth, spot) = if order.side == Side::Buy { (-eth, spot) } else { (eth, -spot) };
                self.book(vault, |booked| {
                    booked.fees -= signed(fill.fees());
                    booked.price_impact += eth + signed(fill.fees()) + spot;
                    booked.spot -= spot;
                });
            }
            EventKind::Owner { vault, act: OwnerAct::Presale { token, tokens } } => {
                // It may be a second lot, and the two are valued as one.
                let (pool, had) = (world.opening_pool(token), world.account(vault).balance(token));
                let added = |value: &dyn Fn(Tokens) -> i128| value(had + tokens) - value(had);
                let spot = added(&|held| at_price(held, pool.price().eth_per_token()));
                self.book(vault, |booked| {
                    booked.spot -= spot;
                    booked.exit_cost += spot - added(&|held| signed(world.opening_value(token, held)));
                });
            }
            EventKind::Owner { vault, act: OwnerAct::Close } => {
                let account = world.account(vault);
                self.book(vault, |booked| {
                    add_holdings(booked, world, account);
                    // Only with a guard switched off can it close while it is owed a payout, which is then lost.
                    booked.harvest -= account.claim.map_or(0, |claim| signed(claim.value));
                });
            }
            EventKind::Gas { vault, eth } => self.book(vault, |booked| booked.fees -= signed(eth)),
            EventKind::Harvest { source, eth, .. } => self.harvest(world, source, eth),
            EventKind::Payout { vault, target, tokens } => {
                let claim = world.account(vault).claim.map_or(0, |claim| signed(claim.value));
                let spot = spot_value(world, target, tokens);
                self.book(vault, |booked| {
                    booked.harvest += spot - claim;
                    booked.spot -= spot;
                });
            }
            _ => {}
        }
    }

    /// Each holder's position becomes a claim on its share of `eth`.
    fn harvest(&mut self, world: &World, source: TokenId, eth: Wei) {
        let balances = world.accounts().map(|(vault, account)| (vault, account.balance(source)));
        let total_held = world.total_held(source);
        for (vault, held) in balances.filter(|(_, held)| !held.is_zero()) {
            let spot = spot_value(world, source, held);
            self.book(vault, |booked| {
                booked.harvest += signed(eth.mul_div_down(held.0, total_held.0)) - spot;
                booked.spot += spot;
            });
        }
    }

    fn book(&mut self, vault: VaultId, change: impl FnOnce(&mut Reward)) {
        let booked = &mut self.booked[vault.index()];
        change(booked);
        self.booked_eth[vault.index()] = booked.parts().map(to_eth).into();
    }
}

fn add_holdings(reward: &mut Reward, world: &World, account: &Account) {
    for position in &account.positions {
        let spot = spot_value(world, position.token, position.balance);
        reward.spot += spot;
        reward.exit_cost += signed(world.sale_value(position.token, position.balance)) - spot;
    }
}

fn spot_value(world: &World, token: TokenId, tokens: Tokens) -> i128 {
    at_price(tokens, world.board().row(token).price_eth)
}

fn at_price(tokens: Tokens, price_eth: f64) -> i128 {
    (tokens.to_f64() * price_eth * 1e18) as i128
}
