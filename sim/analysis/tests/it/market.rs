//! Builds a stream of events by hand, and feeds it to a world and a meter.

use std::sync::Arc;

use prelaunch_analysis::timeline::{Timeline, TimelineRecorder};
use prelaunch_analysis::{Measures, Meter};
use prelaunch_core::{
    Action, Decision, Event, EventKind, Order, Outcome, OwnerAct, Side, Situation, Sliders,
};
use prelaunch_core::{Time, TokenId, Tokens, Trade, VaultId, Wei};
use prelaunch_market::World;
use prelaunch_scenario::Scenario;

pub const A: TokenId = TokenId(0);
pub const B: TokenId = TokenId(1);
pub const C: TokenId = TokenId(2);
pub const HOUR: u32 = 3600;

#[derive(Clone)]
pub struct Market {
    pub world: World,
    meter: Meter,
    recorder: TimelineRecorder,
    now: Time,
}

impl Market {
    /// Every vault has 100 ETH. `more` is the rest of the scenario, in dotted keys.
    pub fn new(duration: &str, vaults: u32, more: &str) -> Self {
        let mut market = Self::unopened(duration, vaults, more);
        for vault in 0..market.world.scenario().vault_count() {
            market.open(vault, 100);
        }
        market
    }

    /// Each pool has 100 ETH and 100 tokens and, unless `more` sets one, no fee: the product stays 10,000.
    pub fn unopened(duration: &str, vaults: u32, more: &str) -> Self {
        let fee = if more.contains("market.fee") { "" } else { "market.fee = '0%'" };
        let text = format!(
            "duration = '{duration}'\ncohort.crowd.vaults = {vaults}\nmarket.tokens = ['A', 'B', 'C']\n\
             market.pool_eth = 100\nmarket.pool_tokens = 100\nmarket.outside_tokens = 100\n{fee}\n{more}"
        );
        let scenario = Arc::new(Scenario::parse(&text).unwrap_or_else(|error| panic!("{error}")));
        let (world, meter) = (World::new(Arc::clone(&scenario)), Meter::new(&scenario));
        let mut market = Self { world, meter, recorder: TimelineRecorder::new(&scenario), now: Time::START };
        for token in scenario.market.ids().filter(|&token| scenario.market.token(token).launch_at.is_none()) {
            market.emit(EventKind::Launch { token });
        }
        market
    }

    pub fn at(&mut self, second: u32) -> &mut Self {
        self.now = Time(second);
        self
    }

    pub fn emit(&mut self, kind: EventKind) -> &mut Self {
        let event = Event { time: self.now, kind };
        self.meter.record(&event, &self.world);
        self.recorder.record(&event, &self.world);
        self.world.apply(&event);
        self
    }

    pub fn owner(&mut self, vault: u32, act: OwnerAct) -> &mut Self {
        self.emit(EventKind::Owner { vault: VaultId(vault), act })
    }

    pub fn open(&mut self, vault: u32, eth: u64) -> &mut Self {
        let limits = self.world.account(VaultId(vault)).limits;
        self.owner(vault, OwnerAct::Open { deposit: Wei::whole(eth), sliders: Sliders::default(), limits })
    }

    pub fn presale(&mut self, vault: u32, token: TokenId, tokens: f64) -> &mut Self {
        self.owner(vault, OwnerAct::Presale { token, tokens: Tokens::from_f64(tokens) })
    }

    /// An observation by a vault that could have traded, as `change` leaves it.
    pub fn decide(&mut self, vault: u32, change: impl FnOnce(&mut Decision)) -> &mut Self {
        let mut decision = Decision {
            vault: VaultId(vault),
            number: 0,
            polled_at: self.now,
            situation: Situation { funded: true, able: true, moving: false },
            action: Action::Observe,
            words: None,
            obedience: None,
            hook_error: None,
            outcome: Outcome::Observed,
        };
        change(&mut decision);
        self.emit(EventKind::Decision(decision))
    }

    pub fn observe(&mut self, vault: u32) -> &mut Self {
        self.decide(vault, |_| {})
    }

    pub fn order(&self, side: Side, token: TokenId, amount_in: u128) -> Order {
        let quoted_out = self.world.pool(token).quote(side, amount_in).unwrap().amount_out(side);
        Order { side, token, amount_in, quoted_out, cut: None }
    }

    pub fn settle(&mut self, vault: u32, order: Order, polled_at: u32) -> &mut Self {
        let fill = self.world.pool(order.token).quote(order.side, order.amount_in).unwrap();
        self.decide(vault, |decision| {
            decision.polled_at = Time(polled_at);
            decision.action = Action::Trade(Trade::new(order.side, order.token, 1.0));
            decision.outcome = Outcome::Settled(order, fill);
        })
    }

    pub fn buy(&mut self, vault: u32, token: TokenId, eth: f64) -> &mut Self {
        self.settle(vault, self.order(Side::Buy, token, Wei::from_f64(eth).0), self.now.0)
    }

    pub fn sell(&mut self, vault: u32, token: TokenId, tokens: f64) -> &mut Self {
        self.settle(vault, self.order(Side::Sell, token, Tokens::from_f64(tokens).0), self.now.0)
    }

    pub fn sell_all(&mut self, vault: u32, token: TokenId) -> &mut Self {
        let balance = self.world.account(VaultId(vault)).balance(token);
        self.settle(vault, self.order(Side::Sell, token, balance.0), self.now.0)
    }

    pub fn measures(&self) -> Measures {
        self.ended().meter.measures()
    }

    pub fn timeline(&self) -> Timeline {
        self.ended().recorder.timeline()
    }

    /// A copy, so that a test can go on and measure again.
    fn ended(&self) -> Self {
        let mut ended = self.clone();
        ended.now = self.now.max(self.world.scenario().end());
        ended.emit(EventKind::End);
        ended
    }
}
