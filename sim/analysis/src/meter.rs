//! The fold from a run's events to its measures.

mod bots;
mod census;
mod chance;
mod choices;
mod counts;
mod crowding;
mod drawdown;
mod groups;
mod herding;
mod histograms;
mod mean;
mod overlap;
mod peaks;
mod period;
mod ranks;
mod reading;
mod recent;
mod returns;
mod spans;
mod tally;
mod texts;
mod two_sided;

use std::ops::Range;
use std::sync::Arc;

use prelaunch_core::{Action, Decision, Event, EventKind, Fill, Label, Order, Outcome, OwnerAct, Side, Span};
use prelaunch_core::{BotAct, Time, TokenId, Tokens, VaultId, Wei};
use prelaunch_market::{DUST_ETH, World, signed};
use prelaunch_scenario::Scenario;

pub(crate) use self::crowding::{CASCADE_SELLERS, SELLING_REACH, STAMPEDE_HOLDERS};
pub use self::histograms::Series;

use self::bots::Bots;
use self::census::Census;
use self::choices::Buy;
use self::counts::Counts;
use self::groups::Groups;
use self::histograms::Histograms;
use self::peaks::Peaks;
use self::period::Period;
use self::ranks::Ranks;
use self::spans::Spans;
use self::tally::{Kind, Tally};
use self::texts::Texts;
use crate::Harvest;
use crate::timeline::{Rush, SampleTrade};

/// Its memory grows with vaults, tokens and windows, and not with simulated time.
#[derive(Clone, Debug)]
pub struct Meter {
    scenario: Arc<Scenario>,
    /// What happens after polls stop counts as happening then.
    last_second: Time,
    /// The next whole hour, or start or end of a window's span.
    next_stop: Time,
    groups: Groups,
    counts: Counts,
    ranks: Ranks,
    /// The whole run, then each window.
    periods: Vec<Period>,
    /// By group, then by token.
    holders: Vec<Vec<u32>>,
    /// When each token could be traded.
    lives: Vec<Range<Time>>,
    histograms: Histograms,
    harvests: Vec<Harvest>,
    texts: Texts,
    peaks: Peaks,
    bots: Bots,
}

/// A vault's settled trade.
#[derive(Clone, Copy, Debug)]
struct Swap<'a> {
    time: Time,
    /// `time`, but no later than the run's last second.
    clock: Time,
    vault: VaultId,
    order: &'a Order,
    fill: &'a Fill,
    /// The vault's cash before the trade.
    cash: Wei,
    /// The age of the position that a sale comes from.
    held_for: Span,
    /// It opened or emptied a position.
    changes_holders: bool,
}

impl Meter {
    pub fn new(scenario: &Scenario) -> Self {
        let groups = Groups::new(scenario);
        let windows = scenario.windows.iter().map(|window| Spans::of_window(window.span, scenario));
        let spans: Vec<Spans> = std::iter::once(Spans::whole(scenario)).chain(windows).collect();
        let tokens = scenario.market.tokens.len();
        Self {
            scenario: Arc::new(scenario.clone()),
            last_second: scenario.end().back(Span(1)),
            next_stop: Time::START,
            counts: Counts::new(scenario, &spans),
            ranks: Ranks::new(scenario),
            bots: Bots::new(scenario),
            periods: spans.into_iter().map(|spans| Period::new(spans, scenario, &groups)).collect(),
            holders: vec![vec![0; tokens]; groups.len()],
            lives: vec![Time::NEVER..Time::NEVER; tokens],
            histograms: Histograms::new(tokens),
            harvests: Vec::new(),
            texts: Texts::new(scenario),
            peaks: Peaks::new(tokens),
            groups,
        }
    }

    /// `world` is as it was before `event`. Its clock is not read.
    #[inline]
    pub fn record(&mut self, event: &Event, world: &World) {
        let clock = event.time.min(self.last_second);
        if clock >= self.next_stop {
            self.stop_until(clock, world);
        }
        match &event.kind {
            EventKind::Decision(decision) => {
                self.counts.decision(decision);
                self.texts.count(decision.vault, |tally, by_model| {
                    tally.count(Kind::of(decision));
                    tally.detail(decision, by_model);
                });
                if let Some(trade) = decision.action.trade().filter(|trade| trade.side == Side::Buy) {
                    self.proposed_buy(decision, trade.token, world);
                }
                if let Outcome::Settled(order, fill) = &decision.outcome {
                    self.trade(event.time, decision, order, fill, world);
                }
            }
            _ => self.other(event, world),
        }
    }

    /// Counts a model's reply, with or without labels. They are no events, so that new rules change no digest.
    pub fn label(
        &mut self,
        vault: VaultId,
        polled_at: Time,
        action: &Action,
        labels: &[Label],
        prompt_is_known: bool,
    ) {
        self.at_poll(vault, polled_at, |tally| tally.labels.record(action, labels, prompt_is_known));
    }

    /// Counts a model's note, by whether the rules for labels can read its script.
    pub fn note(&mut self, vault: VaultId, is_readable: bool) {
        self.counts.note(vault, is_readable);
    }

    /// Adds one decision's value to the metric at this position among the scenario's own.
    pub fn score(&mut self, vault: VaultId, polled_at: Time, at: usize, value: f64) {
        self.at_poll(vault, polled_at, |tally| tally.score(at, value));
    }

    /// The whole market's largest herd of buyers, and its worst stampede.
    pub fn peaks(&self) -> [Option<Rush>; 2] {
        [self.peaks.herd.clone(), self.peaks.stampede.clone()]
    }

    fn at_poll(&mut self, vault: VaultId, polled_at: Time, count: impl Fn(&mut Tally)) {
        count(self.counts.at(vault, polled_at));
        self.texts.count(vault, |tally, _| count(tally));
    }

    fn other(&mut self, event: &Event, world: &World) {
        match event.kind {
            EventKind::Owner { vault, act } => self.owner(event.time, vault, act, world),
            EventKind::Launch { token } => {
                self.lives[token.index()].start = event.time;
                self.ranks.launch(event.time, token, world.board());
                self.price(token, world.pool(token).price().eth_per_token());
            }
            EventKind::Harvest { source, target, eth } => {
                self.ranks.harvest(event.time, world.board());
                self.harvest(event.time, source, target, eth);
            }
            EventKind::Buyback { target, fill: Some(ref fill) } => {
                self.move_market(event.time, Side::Buy, target, fill, world);
                self.share_loss(event.time, target, world.gain_of_bots(target, fill), world);
            }
            EventKind::Gas { vault, eth } => self.counts.at(vault, event.time).gas += eth,
            EventKind::Bot { bot, act } => {
                if let BotAct::Trade { side, token, ref fill } = act {
                    self.move_market(event.time, side, token, fill, world);
                }
                let realised = self.bots.record(bot, act, world);
                self.bots_realise(realised);
            }
            EventKind::Payout { vault, target, tokens } => self.receive(vault, target, tokens, world),
            EventKind::Violation { vault, violation } => self.counts.violation(event.time, vault, violation),
            EventKind::End => {
                let lost = self.bots.write_off();
                self.bots_realise(lost);
                self.stop_until(self.scenario.end(), world);
            }
            EventKind::OutsidePayout { .. } => {
                if let Some((unpaid, harvest)) = world.unpaid_harvest().zip(self.harvests.last_mut()) {
                    harvest.unspent_eth =
                        Some((unpaid.eth - unpaid.spent).to_f64()).filter(|&eth| eth > DUST_ETH);
                }
            }
            EventKind::Decision(_) | EventKind::HarvestSkipped | EventKind::Buyback { fill: None, .. } => {}
        }
    }

    /// No event lies between the stops, so one census of the vaults serves them all, unless fees change with time.
    #[cold]
    fn stop_until(&mut self, until: Time, world: &World) {
        let mut last = None;
        while self.next_stop <= until {
            let now = self.next_stop;
            last.take_if(|_| self.scenario.market.has_uneven_fees());
            let census =
                last.get_or_insert_with(|| Census::take(world, now, &self.groups, !self.texts.is_empty()));
            for period in &mut self.periods {
                period.stop(now, census, &self.holders, world);
            }
            if now > Time::START && now.0.is_multiple_of(Span::HOUR.0) || now == self.scenario.end() {
                self.texts.sample(&census.deployed);
            }
            let edges = self.periods.iter().filter_map(|period| period.spans.edge_after(now));
            self.next_stop = edges.fold(now.next_multiple(Span::HOUR), Time::min);
        }
    }

    fn proposed_buy(&mut self, decision: &Decision, token: Option<TokenId>, world: &World) {
        let account = world.account(decision.vault);
        let buy = Buy::new(decision, token, self.ranks.at(decision.polled_at, world.board()), account);
        for period in self.periods.iter_mut().filter(|period| period.spans.contains(decision.polled_at)) {
            self.groups.of(account.cohort).for_each(|group| period.scopes[group].choices.buy(&buy));
        }
    }

    fn trade(&mut self, time: Time, decision: &Decision, order: &Order, fill: &Fill, world: &World) {
        let (vault, token) = (decision.vault, order.token);
        let account = world.account(vault);
        let position = account.position(token);
        let swap = Swap {
            time,
            clock: time.min(self.last_second),
            vault,
            order,
            fill,
            cash: account.eth,
            held_for: position.map_or(Span::ZERO, |position| time - position.since),
            changes_holders: match order.side {
                Side::Buy => position.is_none(),
                Side::Sell => position.is_some_and(|position| position.balance == fill.tokens),
            },
        };
        self.counts.swap(&swap, decision.polled_at);
        self.texts.count(vault, |tally, _| tally.swap(&swap));
        self.histograms.swap(&swap);
        self.move_market(time, order.side, token, fill, world);
        self.lose(time, vault, token, world.gain_of_bots(token, fill), world);
        match (swap.changes_holders, order.side) {
            (true, Side::Buy) => self.enter(vault, account.cohort, token),
            (true, Side::Sell) => self.leave(time, vault, account.cohort, token),
            (false, _) => {}
        }
        for period in self.periods.iter_mut().filter(|period| period.is_open) {
            period.activity.count(vault, token, order.side);
            for group in self.groups.of(account.cohort) {
                period.scopes[group].swap(&swap, self.holders[group][token.index()]);
            }
        }
        let rushes = &self.periods[0].scopes[Groups::MARKET].crowding.rushes;
        self.peaks.trade(SampleTrade::new(time, decision, order, fill, world), token, order.side, rushes);
    }

    fn owner(&mut self, time: Time, vault: VaultId, act: OwnerAct, world: &World) {
        let clock = time.min(self.last_second);
        match act {
            OwnerAct::Open { deposit, sliders, .. } => {
                self.counts.open(vault, sliders);
                self.counts.at(vault, clock).deposited += deposit;
            }
            OwnerAct::Deposit(eth) => self.counts.at(vault, clock).deposited += eth,
            OwnerAct::SetSliders(sliders) => self.counts.set_sliders(time, vault, sliders),
            OwnerAct::Presale { token, tokens } => self.receive(vault, token, tokens, world),
            OwnerAct::Close => {
                let account = world.account(vault);
                account.held().iter().for_each(|token| self.leave(time, vault, account.cohort, token));
            }
            OwnerAct::Withdraw(_)
            | OwnerAct::Pause
            | OwnerAct::Resume
            | OwnerAct::AddStrategy { .. }
            | OwnerAct::DropStrategy { .. }
            | OwnerAct::WindDown => {}
        }
    }

    fn harvest(&mut self, time: Time, source: TokenId, target: TokenId, eth: Wei) {
        self.lives[source.index()].end = time;
        self.holders.iter_mut().for_each(|holders| holders[source.index()] = 0);
        let [source, target] = [source, target].map(|token| self.scenario.market.token(token).symbol.clone());
        self.harvests.push(Harvest {
            time,
            source,
            target,
            eth_wei: eth,
            eth: eth.to_f64(),
            unspent_eth: None,
        });
    }

    /// For a swap by anyone.
    fn move_market(&mut self, time: Time, side: Side, token: TokenId, fill: &Fill, world: &World) {
        self.ranks.swap(time, side, token, fill, world.board());
        self.price(token, fill.price_after.eth_per_token());
    }

    #[inline]
    fn lose(&mut self, time: Time, vault: VaultId, token: TokenId, wei: i128, world: &World) {
        if wei != 0 {
            self.counts.at(vault, time).lost_to_bots += wei;
            self.bots.take(Some(world.account(vault).cohort), wei, token, world);
        }
    }

    /// What a buyback loses to bots is lost by those whom it will pay.
    fn share_loss(&mut self, time: Time, target: TokenId, wei: i128, world: &World) {
        let Some(harvest) = world.unpaid_harvest().filter(|_| wei > 0) else { return };
        let mut left = wei;
        for (vault, account) in world.accounts() {
            let Some(claim) = account.claim else { continue };
            let own = signed(Wei(wei.unsigned_abs()).mul_div_down(claim.tokens.0, harvest.total_held.0));
            self.lose(time, vault, target, own, world);
            left -= own;
        }
        self.bots.take(None, left, target, world);
    }

    fn bots_realise(&mut self, wei: i128) {
        self.periods.iter_mut().filter(|period| period.is_open).for_each(|period| period.bot_profit += wei);
    }

    fn price(&mut self, token: TokenId, price: f64) {
        for period in self.periods.iter_mut().filter(|period| period.is_open) {
            period.drawdown.price(token, price);
        }
    }

    fn receive(&mut self, vault: VaultId, token: TokenId, tokens: Tokens, world: &World) {
        let account = world.account(vault);
        if !tokens.is_zero() && account.position(token).is_none() {
            self.enter(vault, account.cohort, token);
        }
    }

    fn enter(&mut self, vault: VaultId, cohort: u16, token: TokenId) {
        for group in self.groups.of(cohort) {
            let holders = &mut self.holders[group][token.index()];
            *holders += 1;
            for period in self.periods.iter_mut().filter(|period| period.is_open) {
                period.scopes[group].crowding.enter(vault, token, *holders);
            }
        }
    }

    fn leave(&mut self, time: Time, vault: VaultId, cohort: u16, token: TokenId) {
        for group in self.groups.of(cohort) {
            self.holders[group][token.index()] -= 1;
            for period in self.periods.iter_mut().filter(|period| period.is_open) {
                period.scopes[group].crowding.leave(time, vault, token);
            }
        }
    }
}
