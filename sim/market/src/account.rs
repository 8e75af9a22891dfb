//! One vault's money, settings and strategies.

use prelaunch_core::{Fill, Limits, Sliders, Time, TokenId, TokenSet, Tokens, Wei, named_enum};
use prelaunch_scenario::{Cohort, Priority, RowOrder, Rule};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// The cohort's position in the scenario.
    pub cohort: u16,
    pub status: Status,
    pub eth: Wei,
    pub sliders: Sliders,
    pub limits: Limits,
    /// Those with a balance, in token order. A harvested token leaves this list and becomes a claim.
    pub positions: Vec<Position>,
    pub claim: Option<Claim>,
    /// In order of precedence.
    pub strategies: Vec<Standing>,
    pub opened_at: Time,
    pub last_trade: Option<Time>,
    /// The tokens that it has ever bought.
    pub bought: TokenSet,
    /// Deposits, and presale tokens at what they alone would have fetched from the opening pool. Agents see this
    /// and `taken_out`. Returns and rewards come from a [`crate::JointSale`].
    pub put_in: Wei,
    /// Withdrawals, and on closing, tokens at what they alone would have fetched then.
    pub taken_out: Wei,
    pub row_order: RowOrder,
    /// Shuffles the rows, where `row_order` asks for that.
    pub screen_seed: u32,
}

named_enum! {
    pub enum Status {
        /// The owner has not joined yet.
        Absent = "absent",
        Running = "running",
        Paused = "paused",
        Closed = "closed",
    }
}

impl Status {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Paused)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub token: TokenId,
    pub balance: Tokens,
    /// `balance` in whole tokens, kept because every poll needs it.
    pub units: f64,
    /// What the balance cost, fees included. A sale takes its share of the cost with it.
    pub cost_eth: f64,
    /// When the balance last rose from zero.
    pub since: Time,
    pub last_trade: Option<Time>,
    /// Some has been sold since the last buy.
    pub trimmed: bool,
}

/// A harvested position that is still to be paid for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub source: TokenId,
    pub target: TokenId,
    pub tokens: Tokens,
    pub cost_eth: f64,
    /// Its share of the harvested ETH.
    pub value: Wei,
}

/// A strategy in force.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// Into the cohort's strategies. Absent for the owner's order to wind down.
    pub index: Option<u8>,
    /// With the owner's pick of token filled in.
    pub rule: Option<Rule>,
    pub priority: Priority,
    pub since: Time,
    pub expires: Option<Time>,
    /// The one buy that the rule asks for has settled.
    pub fulfilled: bool,
}

impl Account {
    /// What `sell` gives for each of its positions, and its claim to a payout.
    #[inline]
    pub fn token_value(&self, sell: impl Fn(TokenId, Tokens) -> Wei) -> Wei {
        let sales = self.positions.iter().map(|position| sell(position.token, position.balance));
        sales.chain(self.claim.map(|claim| claim.value)).sum()
    }

    pub(crate) fn absent(position: usize, cohort: &Cohort, screen_seed: u32) -> Self {
        Self {
            cohort: position as u16,
            status: Status::Absent,
            eth: Wei::ZERO,
            sliders: Sliders::default(),
            limits: cohort.limits,
            positions: Vec::new(),
            claim: None,
            strategies: Vec::new(),
            opened_at: Time::START,
            last_trade: None,
            bought: TokenSet::EMPTY,
            put_in: Wei::ZERO,
            taken_out: Wei::ZERO,
            row_order: cohort.row_order,
            screen_seed,
        }
    }

    #[inline]
    pub fn position(&self, token: TokenId) -> Option<&Position> {
        self.positions.iter().find(|position| position.token == token)
    }

    pub fn balance(&self, token: TokenId) -> Tokens {
        self.position(token).map_or(Tokens::ZERO, |position| position.balance)
    }

    #[inline]
    pub fn held(&self) -> TokenSet {
        self.positions.iter().map(|position| position.token).collect()
    }

    pub(crate) fn buy(&mut self, token: TokenId, fill: &Fill, now: Time) {
        self.eth -= fill.eth;
        if let Some(position) = self.receive(token, fill.tokens, fill.eth.to_f64(), now) {
            (position.last_trade, position.trimmed) = (Some(now), false);
        }
        self.last_trade = Some(now);
        self.bought.insert(token);
        for standing in &mut self.strategies {
            standing.fulfilled |= matches!(standing.rule, Some(Rule::AllocateAndHold { token: wanted, .. }) if wanted == Some(token));
        }
    }

    pub(crate) fn sell(&mut self, token: TokenId, fill: &Fill, now: Time) {
        self.eth += fill.eth;
        self.last_trade = Some(now);
        let position = self.positions.iter_mut().find(|position| position.token == token);
        let position = position.expect("a vault sold a token that it did not hold");
        position.balance -= fill.tokens;
        let units = position.balance.to_f64();
        position.cost_eth *= units / position.units;
        (position.units, position.last_trade, position.trimmed) = (units, Some(now), true);
        self.positions.retain(|position| !position.balance.is_zero());
    }

    /// Adds to a position, opening it if need be. Nothing opens nothing.
    pub(crate) fn receive(
        &mut self,
        token: TokenId,
        tokens: Tokens,
        cost_eth: f64,
        now: Time,
    ) -> Option<&mut Position> {
        if tokens.is_zero() {
            return None;
        }
        let at =
            self.positions.binary_search_by_key(&token, |position| position.token).unwrap_or_else(|at| {
                let (balance, last_trade) = (Tokens::ZERO, None);
                let empty = Position {
                    token,
                    balance,
                    units: 0.0,
                    cost_eth: 0.0,
                    since: now,
                    last_trade,
                    trimmed: false,
                };
                self.positions.insert(at, empty);
                at
            });
        let position = &mut self.positions[at];
        position.balance += tokens;
        position.units = position.balance.to_f64();
        position.cost_eth += cost_eth;
        Some(position)
    }

    pub(crate) fn add_strategy(&mut self, cohort: &Cohort, index: u8, pick: Option<TokenId>, now: Time) {
        let strategy = &cohort.strategies[usize::from(index)];
        let rule = strategy.rule.map(|rule| match rule {
            Rule::AllocateAndHold { token, spend, eth } => {
                Rule::AllocateAndHold { token: token.or(pick), spend, eth }
            }
            other => other,
        });
        let (priority, expires) = (strategy.priority, strategy.ends(now));
        self.strategies.push(Standing {
            index: Some(index),
            rule,
            priority,
            since: now,
            expires,
            fulfilled: false,
        });
        self.strategies.sort_by_key(|standing| (standing.priority, standing.index));
    }

    pub(crate) fn wind_down(&mut self, now: Time) {
        let (rule, priority) = (Some(Rule::SellAll), Priority::High);
        self.strategies =
            vec![Standing { index: None, rule, priority, since: now, expires: None, fulfilled: false }];
    }
}
