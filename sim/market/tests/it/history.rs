//! A world of one token that is fed events by hand, and a plain list of all that happened in it.

use std::sync::Arc;

use prelaunch_core::{
    Action, Decision, Event, EventKind, Order, Outcome, OwnerAct, Side, Situation, Sliders, Time, TokenId,
    Trade, VaultId, Wei,
};
use prelaunch_market::{Snapshot, World};
use prelaunch_scenario::Scenario;

pub const TOKEN: TokenId = TokenId(0);
pub const VAULTS: u32 = 40;
/// Off the five-minute grid.
pub const LAUNCH: u32 = 1000;

pub struct History {
    pub world: World,
    pub swaps: Vec<Swap>,
    /// By vault.
    pub balances: Vec<u128>,
}

pub struct Swap {
    pub time: u32,
    pub vault: u32,
    /// Negative for a sale.
    pub eth: f64,
    pub price_after: f64,
    pub holders_after: usize,
}

impl History {
    /// Each vault has 1,000 ETH, and remembers three decisions.
    pub fn new() -> Self {
        let text = format!(
            "duration = '30d'\nmarket.tokens = ['A']\ntoken.A.launch_at = '{LAUNCH}s'
            model.m = {{ url = 'http://127.0.0.1', name = 'unused' }}
            cohort.v = {{ vaults = {VAULTS}, agent = 'llm', memory.length = 3 }}"
        );
        let scenario = Arc::new(Scenario::parse(&text).expect("the scenario is valid"));
        let (deposit, limits) = (Wei::whole(1000), scenario.cohorts[0].limits);
        let act = OwnerAct::Open { deposit, sliders: Sliders::default(), limits };
        let mut world = World::new(scenario);
        for vault in (0..VAULTS).map(VaultId) {
            world.apply(&Event { time: Time::START, kind: EventKind::Owner { vault, act } });
        }
        world.apply(&Event { time: Time(LAUNCH), kind: EventKind::Launch { token: TOKEN } });
        Self { world, swaps: Vec::new(), balances: vec![0; VAULTS as usize] }
    }

    pub fn swap(&mut self, time: u32, vault: u32, side: Side, amount_in: u128) {
        let fill = self.world.pool(TOKEN).quote(side, amount_in).expect("the swap fetches something");
        let order = Order { side, token: TOKEN, amount_in, quoted_out: fill.amount_out(side), cut: None };
        self.decide(time, vault, Action::Trade(Trade::new(side, TOKEN, 1.0)), Outcome::Settled(order, fill));
        let balance = &mut self.balances[vault as usize];
        *balance = if side == Side::Buy { *balance + fill.tokens.0 } else { *balance - amount_in };
        self.swaps.push(Swap {
            time,
            vault,
            eth: if side == Side::Buy { fill.eth.to_f64() } else { -fill.eth.to_f64() },
            price_after: fill.price_after.eth_per_token(),
            holders_after: self.balances.iter().filter(|&&balance| balance > 0).count(),
        });
    }

    pub fn decide(&mut self, time: u32, vault: u32, action: Action, outcome: Outcome) {
        let (time, vault, situation) = (Time(time), VaultId(vault), Situation::default());
        let (words, obedience) = (None, None);
        let decision = Decision {
            vault,
            number: 0,
            polled_at: time,
            situation,
            action,
            words,
            obedience,
            outcome,
            hook_error: None,
        };
        self.world.apply(&Event { time, kind: EventKind::Decision(decision) });
    }

    /// What the first vault sees.
    pub fn seen_at(&mut self, time: u32) -> Snapshot {
        self.world.advance(Time(time));
        self.world.snapshot(VaultId(0), 0)
    }
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, what: impl std::fmt::Display) {
    assert!((actual - expected).abs() < 1e-8 * (1.0 + expected.abs()), "{what}: {actual} is not {expected}");
}
