//! Who has what, by adding up the events. It takes only events that the EVM has confirmed.

use std::collections::BTreeMap;

use prelaunch_core::{
    BotAct, Decision, Event, EventKind, Fill, Outcome, OwnerAct, Side, Span, Time, TokenId, TokenSet, VaultId,
};
use prelaunch_scenario::{Cohort, Scenario};

use crate::bots::Bot;
use crate::fees::Fees;
use crate::history::History;
use crate::hook::Hook;
use crate::opening::opening;
use crate::pool::{Pool, part};

/// Amounts are in the smallest unit.
pub struct Ledger<'a> {
    pub scenario: &'a Scenario,
    pub hook: Option<Hook>,
    pub vaults: Vec<Vault>,
    pub bots: Vec<Bot>,
    pub coins: Vec<Coin>,
    /// The last is open until the outside holders are paid.
    pub harvests: Vec<Harvest>,
    pub hook_fees: u128,
    pub deposited: u128,
    pub withdrawn: u128,
}

pub struct Vault {
    /// A position in the scenario's cohorts.
    pub cohort: usize,
    pub account: History<Account>,
}

#[derive(Clone, Default)]
pub struct Account {
    pub status: Status,
    pub eth: u128,
    /// It has no zeros.
    pub tokens: BTreeMap<TokenId, u128>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Status {
    #[default]
    Unopened,
    Running,
    Paused,
    Closed,
}

/// Its pools charge nothing until they are given the fees of some time.
pub struct Coin {
    pub opening: Pool,
    pub pool: History<Pool>,
    /// The pool's price again, since every decision needs it for every token.
    pub price: History<f64>,
    /// ETH paid in buys less ETH received from sales, since the start.
    flow: History<i128>,
    /// Both are [`Time::NEVER`] until they happen.
    pub launched: Time,
    pub harvested: Time,
    pub outside: u128,
}

pub struct Harvest {
    pub time: Time,
    pub source: TokenId,
    pub target: TokenId,
    pub eth: u128,
    /// Of the source, by vaults, bots and outside holders.
    pub held: u128,
    pub spent: u128,
    pub lost_to_bots: u128,
    pub bought: u128,
    pub paid: u128,
    pub open: bool,
}

/// The longest time from a poll to its outcome.
pub fn longest_decision(scenario: &Scenario) -> Span {
    Span(scenario.timing.delay_max.0 + scenario.timing.block.0)
}

impl<'a> Ledger<'a> {
    pub fn new(scenario: &'a Scenario, hook: Option<Hook>) -> Self {
        let keep = longest_decision(scenario);
        let vault = |(_, cohort, _)| Vault { cohort, account: History::new(Account::default(), keep) };
        let coins = scenario.market.tokens.iter().map(|token| {
            let opening = Pool::open(opening(token, &scenario.market));
            Coin {
                pool: History::new(opening.clone(), keep),
                price: History::new(opening.price(), Span(keep.0 + Span::HOUR.0)),
                flow: History::new(0, Span(keep.0 + Span::HOUR.0)),
                launched: Time::NEVER,
                harvested: Time::NEVER,
                outside: token.outside_tokens.0,
                opening,
            }
        });
        Self {
            scenario,
            hook,
            vaults: scenario.vaults().map(vault).collect(),
            bots: vec![Bot::new(scenario.market.tokens.len()); scenario.bots.len()],
            coins: coins.collect(),
            harvests: Vec::new(),
            hook_fees: 0,
            deposited: 0,
            withdrawn: 0,
        }
    }

    pub fn account(&self, vault: VaultId) -> &History<Account> {
        &self.vaults[vault.index()].account
    }

    pub fn cohort(&self, vault: VaultId) -> &'a Cohort {
        &self.scenario.cohorts[self.vaults[vault.index()].cohort]
    }

    pub fn coin(&self, token: TokenId) -> &Coin {
        &self.coins[token.index()]
    }

    pub fn symbol(&self, token: TokenId) -> &'a str {
        &self.scenario.market.token(token).symbol
    }

    pub fn open_harvest(&self) -> Option<&Harvest> {
        self.harvests.last().filter(|harvest| harvest.open)
    }

    /// With the bots, whose accounts on the chain are vaults too.
    pub fn held_by_vaults(&self, token: TokenId) -> u128 {
        self.vaults.iter().map(|vault| vault.account.now().balance(token)).sum::<u128>()
            + self.held_by_bots(token)
    }

    /// What a swap that is about to happen adds to the value of the bots' tokens, before fees.
    pub fn gain_of_bots(&self, token: TokenId, fill: &Fill) -> i128 {
        let (mut pool, held) = (self.coin(token).pool.now().clone(), self.held_by_bots(token));
        if held == 0 {
            return 0;
        }
        let before = pool.sale_value(held);
        pool.move_to(fill.price_after);
        pool.sale_value(held) as i128 - before as i128
    }

    fn held_by_bots(&self, token: TokenId) -> u128 {
        self.bots.iter().map(|bot| bot.lots[token.index()].0).sum()
    }

    /// Its share of the harvested ETH, if a payout is due to it.
    pub fn claim(&self, account: &Account) -> Option<u128> {
        let harvest = self.open_harvest()?;
        account.tokens.get(&harvest.source).map(|&amount| part(harvest.eth, amount, harvest.held))
    }

    /// What selling each of its positions would fetch by our own arithmetic. A harvested token fetches nothing.
    pub fn positions_value(&self, account: &Account, time: Time) -> u128 {
        let unharvested =
            account.tokens.iter().filter(|&(&token, _)| self.coin(token).harvested == Time::NEVER);
        unharvested.map(|(&token, &amount)| self.pool_now(token, time).sale_value(amount)).sum()
    }

    /// From the pool as it is, at the fees of this time. No time asks the pool as it opened, at its usual fees.
    pub fn sale_value(&self, token: TokenId, amount: u128, sellers: usize, time: Option<Time>) -> u128 {
        let coin = self.coin(token);
        let time = time.filter(|_| coin.launched != Time::NEVER).map(|time| time.min(self.scenario.end()));
        match (&self.hook, time) {
            _ if amount == 0 => 0,
            (Some(hook), _) => {
                hook.sale_value(time, token, time.map_or(&coin.opening, |_| coin.pool.now()), amount, sellers)
            }
            (None, Some(time)) => self.pool_now(token, time).sale_value(amount),
            (None, None) => coin.opening.charging(Fees::of(self.scenario, token, None)).sale_value(amount),
        }
    }

    /// What an order would have fetched at its poll.
    pub fn quote(&self, poll: Time, token: TokenId, side: Side, amount: u128) -> u128 {
        let pool = self.coin(token).pool.at(poll);
        match &self.hook {
            Some(hook) => hook.quote_at_poll(poll, token, pool, side, amount),
            None => pool.charging(Fees::of(self.scenario, token, Some(poll))).fetches(side, amount),
        }
    }

    /// With the fees of this time.
    pub fn pool_now(&self, token: TokenId, time: Time) -> Pool {
        let coin = self.coin(token);
        coin.pool.now().charging(Fees::of(
            self.scenario,
            token,
            (coin.launched != Time::NEVER).then_some(time),
        ))
    }

    /// The tokens that it holds. A claim to a payout is no position.
    pub fn positions(&self, account: &Account) -> TokenSet {
        account.tokens.keys().copied().filter(|&token| self.coin(token).harvested == Time::NEVER).collect()
    }

    pub fn record(&mut self, event: &Event) {
        let time = event.time;
        match event.kind {
            EventKind::Decision(Decision { vault, outcome: Outcome::Settled(order, fill), .. }) => {
                self.swap(time, order.side, order.token, &fill);
                self.change(time, vault, |account| {
                    let (eth, tokens) = (account.eth, account.balance(order.token));
                    let (eth, tokens) = match order.side {
                        Side::Buy => (eth - fill.eth.0, tokens + fill.tokens.0),
                        Side::Sell => (eth + fill.eth.0, tokens - fill.tokens.0),
                    };
                    account.eth = eth;
                    account.set_balance(order.token, tokens);
                });
            }
            EventKind::Owner { vault, act } => self.owner(time, vault, act),
            EventKind::Launch { token } => self.coins[token.index()].launched = time,
            EventKind::Harvest { source, target, eth } => {
                self.coins[source.index()].harvested = time;
                let (eth, held) = (eth.0, self.held_by_vaults(source) + self.coin(source).outside);
                let (spent, bought, paid) = (0, 0, 0);
                self.harvests.push(Harvest {
                    time,
                    source,
                    target,
                    eth,
                    held,
                    spent,
                    lost_to_bots: 0,
                    bought,
                    paid,
                    open: true,
                });
            }
            EventKind::Buyback { target, fill: Some(fill) } => {
                let lost = u128::try_from(self.gain_of_bots(target, &fill)).unwrap_or(0);
                self.harvest().lost_to_bots += lost.min(fill.eth.0);
                self.swap(time, Side::Buy, target, &fill);
                self.harvest().spent += fill.eth.0;
                self.harvest().bought += fill.tokens.0;
            }
            EventKind::Payout { vault, target, tokens } => {
                self.harvest().paid += tokens.0;
                let source = self.harvest().source;
                self.change(time, vault, |account| {
                    account.set_balance(source, 0);
                    account.set_balance(target, account.balance(target) + tokens.0);
                });
            }
            EventKind::OutsidePayout { target, tokens } => {
                self.coins[target.index()].outside += tokens.0;
                self.harvest().open = false;
            }
            EventKind::Gas { vault, eth } => {
                self.withdrawn += eth.0;
                self.change(time, vault, |account| account.eth -= eth.0);
            }
            EventKind::Bot { bot, act } => {
                match act {
                    BotAct::Open(eth) => self.deposited += eth.0,
                    BotAct::Gas(eth) => self.withdrawn += eth.0,
                    BotAct::Trade { side, token, fill } => self.swap(time, side, token, &fill),
                    BotAct::Payout { tokens, .. } => self.harvest().paid += tokens.0,
                }
                let source = self.open_harvest().map(|harvest| harvest.source.index());
                self.bots[bot.index()].record(act, source);
            }
            _ => {}
        }
    }

    fn owner(&mut self, time: Time, vault: VaultId, act: OwnerAct) {
        match act {
            OwnerAct::Open { deposit, .. } => {
                self.deposited += deposit.0;
                self.change(time, vault, |account| {
                    (account.status, account.eth) = (Status::Running, deposit.0)
                });
            }
            OwnerAct::Presale { token, tokens } => {
                self.change(time, vault, |account| {
                    account.set_balance(token, account.balance(token) + tokens.0)
                });
            }
            OwnerAct::Deposit(eth) => {
                self.deposited += eth.0;
                self.change(time, vault, |account| account.eth += eth.0);
            }
            OwnerAct::Withdraw(eth) => {
                self.withdrawn += eth.0;
                self.change(time, vault, |account| account.eth -= eth.0);
            }
            OwnerAct::Pause => self.change(time, vault, |account| account.status = Status::Paused),
            OwnerAct::Resume => self.change(time, vault, |account| account.status = Status::Running),
            OwnerAct::Close => {
                let last = self.vaults[vault.index()].account.now();
                self.withdrawn += last.eth;
                last.tokens.iter().for_each(|(token, amount)| self.coins[token.index()].outside += amount);
                self.change(time, vault, |account| {
                    *account = Account { status: Status::Closed, ..Account::default() }
                });
            }
            _ => {}
        }
    }

    fn swap(&mut self, time: Time, side: Side, token: TokenId, fill: &Fill) {
        let coin = &mut self.coins[token.index()];
        coin.pool.change(time, |pool| pool.move_to(fill.price_after));
        coin.price.change(time, |price| *price = coin.pool.now().price());
        let eth = fill.eth.0 as i128;
        coin.flow.change(time, |flow| *flow += if side == Side::Buy { eth } else { -eth });
        self.hook_fees += fill.hook_fee.0;
    }

    fn change(&mut self, time: Time, vault: VaultId, edit: impl FnOnce(&mut Account)) {
        self.vaults[vault.index()].account.change(time, edit);
    }

    fn harvest(&mut self) -> &mut Harvest {
        self.harvests.last_mut().expect("the EVM refuses buybacks and payouts without a harvest")
    }
}

impl Account {
    pub fn balance(&self, token: TokenId) -> u128 {
        self.tokens.get(&token).copied().unwrap_or(0)
    }

    /// The balance that such a trade pays from.
    pub fn purse(&self, side: Side, token: TokenId) -> u128 {
        if side == Side::Buy { self.eth } else { self.balance(token) }
    }

    fn set_balance(&mut self, token: TokenId, amount: u128) {
        if amount == 0 {
            self.tokens.remove(&token);
        } else {
            self.tokens.insert(token, amount);
        }
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unopened => "not yet open",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Closed => "closed",
        }
    }
}

impl Coin {
    pub fn trades_at(&self, time: Time) -> bool {
        (self.launched..self.harvested).contains(&time)
    }

    /// As a fraction, over the hour up to `time`.
    pub fn change_in_hour(&self, time: Time) -> f64 {
        let before =
            hour_before(time).map_or_else(|| self.opening.price(), |earlier| *self.price.at(earlier));
        self.price.at(time) / before - 1.0
    }

    pub fn flow_in_hour(&self, time: Time) -> i128 {
        self.flow.at(time) - hour_before(time).map_or(0, |earlier| *self.flow.at(earlier))
    }
}

fn hour_before(time: Time) -> Option<Time> {
    time.0.checked_sub(Span::HOUR.0).map(Time)
}
