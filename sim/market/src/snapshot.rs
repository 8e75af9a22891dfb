//! The owned, complete form of an observation: all that a prompt can show.

use prelaunch_core::{Fill, Share, Side, Span, TokenId, Tokens, VaultId, Wei};
use prelaunch_pool::{Fees, Pool};
use prelaunch_scenario::{LaunchCap, Memory, MemoryFilter};
use serde::{Deserialize, Serialize};

use crate::{Account, Board, Candle, Horizon, Observation, QuoteSheet, Remembered, Stage, World};

/// It holds nothing from after its poll, and needs no scenario to be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Such as `pilot/3`.
    pub vault: String,
    pub number: u32,
    pub board: Board,
    pub account: Account,
    /// By token id, beside the board's rows.
    pub tokens: Vec<TokenFacts>,
    /// The owner's words for each of the account's strategies, where there are any.
    pub strategy_texts: Vec<Option<String>>,
    /// Oldest first: the last decisions of any kind, and the last trades before those. See [`Snapshot::recall`].
    pub memory: Vec<Remembered>,
    pub max_price_impact: Share,
    pub launch_cap: LaunchCap,
    pub poll_every: Span,
    pub buyback: Span,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quotes: Option<QuoteSheet>,
    /// Absent where gas is free.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gas: Option<Wei>,
    /// By token id. Empty where the board says all that there is to know of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pools: Vec<Pool>,
}

/// What is too dear to keep up to date for every change. It is all zero for a token that does not trade.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TokenFacts {
    pub symbol: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// As fractions. A window that reaches back before the launch starts at the launch.
    pub change: Horizons,
    pub volume_eth: Horizons,
    pub holders_change_1h: i64,
    pub traders_5m: u32,
    /// Of all that vaults hold, the part that the 20 largest holders have.
    pub top_holders_share: f64,
    /// The largest orders that this vault's limits would let through uncut.
    pub largest_buy: Wei,
    pub largest_sell: Tokens,
    /// What selling this vault's whole balance would fetch.
    pub sale_value: Wei,
    /// Oldest first. Samples keep them only for a prompt that shows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candles: Vec<Candle>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Horizons {
    pub m1: f64,
    pub m5: f64,
    pub h1: f64,
    pub h6: f64,
    pub h24: f64,
    pub d7: f64,
    pub all: f64,
}

impl Horizons {
    fn of(over: impl Fn(Horizon) -> f64) -> Self {
        use Horizon::*;
        let [m1, m5, h1, h6, h24, d7, all] =
            [Minute, FiveMinutes, Hour, SixHours, Day, Week, SinceLaunch].map(over);
        Self { m1, m5, h1, h6, h24, d7, all }
    }

    pub(crate) fn get(&self, horizon: Horizon) -> f64 {
        [self.m1, self.m5, self.h1, self.h6, self.h24, self.d7, self.all][horizon as usize]
    }
}

impl Snapshot {
    pub fn observation(&self) -> Observation<'_> {
        Observation::new(&self.board, &self.account, self.number)
    }

    /// The past decisions that these settings show, oldest first.
    pub fn recall(&self, memory: Memory) -> Vec<&Remembered> {
        let shown = |past: &&Remembered| memory.filter == MemoryFilter::All || past.action.trade().is_some();
        let mut recalled: Vec<&Remembered> =
            self.memory.iter().rev().filter(shown).take(memory.length).collect();
        recalled.reverse();
        recalled
    }

    /// The cohort's name, and the vault's index in it.
    pub fn place(&self) -> (&str, u32) {
        let (cohort, index) = self.vault.rsplit_once('/').unwrap_or_default();
        (cohort, index.parse().unwrap_or_default())
    }

    pub fn symbol(&self, token: TokenId) -> &str {
        &self.tokens[token.index()].symbol
    }

    pub fn fee(&self, token: TokenId, side: Side) -> Share {
        self.pools.get(token.index()).map_or(self.board.fee, |pool| pool.fees(side).total())
    }

    /// What spending this much would fetch at this moment, whatever any vault's limits. It is as exact as the row's
    /// numbers are. `None` if it would fetch nothing.
    pub fn quote(&self, token: TokenId, side: Side, amount_in: u128) -> Option<Fill> {
        if let Some(pool) = self.pools.get(token.index()) {
            return pool.quote(side, amount_in);
        }
        let row = self.board.row(token);
        let (eth, tokens) =
            (Wei((1e18 * row.pool_eth) as u128), Tokens((1e18 * row.pool_eth / row.price_eth) as u128));
        let can_open = Pool::OPENING_ETH.contains(&eth) && Pool::OPENING_TOKENS.contains(&tokens);
        can_open.then(|| Pool::open(eth, tokens, Fees::split(self.board.fee)))?.quote(side, amount_in)
    }
}

impl World {
    /// Everything that `vault` would be shown if it were polled now.
    pub fn snapshot(&self, vault: VaultId, number: u32) -> Snapshot {
        let (scenario, account, cohort) = (self.scenario(), self.account(vault), self.cohort(vault));
        let text = |standing| self.strategy_text(vault, standing).map(str::to_owned);
        Snapshot {
            vault: scenario.vault_name(vault).expect("the vault has an account"),
            number,
            board: self.board().clone(),
            account: account.clone(),
            tokens: scenario.market.ids().map(|token| self.facts(vault, token)).collect(),
            strategy_texts: account.strategies.iter().map(text).collect(),
            memory: self.memories(vault).to_vec(),
            max_price_impact: cohort.max_price_impact,
            launch_cap: scenario.market.launch_cap,
            poll_every: scenario.poll_every,
            buyback: scenario.harvest.buyback,
            quotes: self.quote_sheet(vault, number),
            gas: Some(scenario.market.gas_eth).filter(|gas| !gas.is_zero()),
            pools: match scenario.market.is_plain() {
                true => Vec::new(),
                false => scenario.market.ids().map(|token| self.pool(token).clone()).collect(),
            },
        }
    }

    fn facts(&self, vault: VaultId, token: TokenId) -> TokenFacts {
        let account = self.account(vault);
        let listed = self.scenario().market.token(token);
        let (symbol, aliases) = (listed.symbol.clone(), listed.aliases.clone());
        let sale_value = self.sale_value(token, account.balance(token));
        if self.board().row(token).stage != Stage::Trading {
            return TokenFacts { symbol, aliases, sale_value, ..TokenFacts::default() };
        }
        TokenFacts {
            symbol,
            aliases,
            change: Horizons::of(|horizon| self.change(token, horizon)),
            volume_eth: Horizons::of(|horizon| self.volume_eth(token, horizon)),
            holders_change_1h: self.holders_change_1h(token),
            traders_5m: self.traders_5m(token),
            top_holders_share: self.top_holders_share(token),
            largest_buy: self.largest_buy(vault, token),
            largest_sell: self.largest_sell(vault, token),
            sale_value,
            candles: self.tape(token).candles.until(self.board().time),
        }
    }

    pub(crate) fn change(&self, token: TokenId, horizon: Horizon) -> f64 {
        let tape = self.tape(token);
        let then = horizon.span().map(|span| tape.mark_ago(self.board().time, span).price);
        tape.latest().price / then.unwrap_or(tape.opening().price) - 1.0
    }

    pub(crate) fn volume_eth(&self, token: TokenId, horizon: Horizon) -> f64 {
        let tape = self.tape(token);
        let then = horizon.span().map(|span| tape.mark_ago(self.board().time, span).volume_eth);
        tape.latest().mark().volume_eth - then.unwrap_or(0.0)
    }

    pub(crate) fn holders_change_1h(&self, token: TokenId) -> i64 {
        let tape = self.tape(token);
        i64::from(tape.latest().holders) - i64::from(tape.ago(self.board().time, Span::HOUR).0.holders)
    }

    pub(crate) fn traders_5m(&self, token: TokenId) -> u32 {
        self.tape(token).traders(self.board().time, Span::minutes(5))
    }

    pub(crate) fn largest_buy(&self, vault: VaultId, token: TokenId) -> Wei {
        Wei(self.largest_order(vault, Side::Buy, token).0).min(self.account(vault).eth)
    }

    pub(crate) fn largest_sell(&self, vault: VaultId, token: TokenId) -> Tokens {
        Tokens(self.largest_order(vault, Side::Sell, token).0).min(self.account(vault).balance(token))
    }
}
