//! `[market]`.

use prelaunch_core::{Share, Span, TokenId, Tokens, Wei};

use super::token;
use crate::error::Result;
use crate::keys::{Table, eth, list, nested, percentage, span, table, text, token_amount};
use crate::read::Item;
use crate::{Token, limits};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Market {
        pub tokens: Vec<Token>,
    }

    static MARKET: MarketKeys = {
        /// The symbols of the market's tokens. A symbol has no spaces or commas.
        tokens: Vec<String> = list(text(), limits::TOKENS)
            .read_with(symbols)
            .called("a list of symbols")
            .or(SYMBOLS.map(str::to_owned).to_vec())
            => |market| Vec::from_iter(market.tokens.iter().map(|token| token.symbol.clone()));
        /// The total fee that is taken from each buy and each sell.
        pub fee: Share = percentage(Share::ZERO..=Share::percent(50)).or(Share::from_percent(2.3));
        /// What each order pays for [gas](../concepts/market.md#gas), even if it is reverted.
        pub gas_eth: Wei = eth(Wei::ZERO).or(Wei::ZERO).omit_default();
        /// The limit on the size of a buy while a token is newly launched.
        pub launch_cap: LaunchCap = nested(&LAUNCH_CAP, LaunchCap::from_table).or_empty();
        /// The whole supply of each token. It must cover the pool, the outside holders, and every cohort's
        /// `holdings` and `presale`.
        supply: Tokens = token_amount(Tokens::whole(1)).or(Tokens::whole(1_000_000_000));
        /// The tokens in each pool when it opens.
        pool_tokens: Tokens = token_amount(Tokens::whole(1)).or(Tokens::whole(150_000_000));
        /// The tokens that are held by people who never trade. They share in the payout of a harvest.
        outside_tokens: Tokens = token_amount(Tokens::ZERO).or(Tokens::whole(300_000_000));
        /// The ETH in each pool when it opens.
        pool_eth: Wei = eth(limits::LEAST_POOL_ETH).or(Wei::whole(50));
    };
}

const SYMBOLS: [&str; 12] = [
    "OTTER", "WAFFLE", "SIGMA", "KAZOO", "PLINTH", "MARMOT", "QUILT", "NIMBUS", "TURNIP", "FJORD", "GIZMO",
    "BANJO",
];

impl Market {
    pub fn token(&self, id: TokenId) -> &Token {
        &self.tokens[id.index()]
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = TokenId> + Clone + use<> {
        TokenId::all(self.tokens.len())
    }

    /// By its symbol or an alias. Those are unique whatever their letter case.
    pub fn find(&self, symbol: &str) -> Option<TokenId> {
        token::find(&self.tokens, symbol)
    }
}

table! {
    /// The largest buy of a new token: `first`, doubling each `doubles_every`, and gone after `lasts`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
    pub struct LaunchCap {}

    static LAUNCH_CAP: LaunchCapKeys = {
        /// The largest buy at the moment of the launch.
        pub first: Wei = eth(Wei::ZERO).above_zero().or(Wei::from_f64(0.01));
        /// How often the cap doubles.
        pub doubles_every: Span = span(Span(1)).or(Span::minutes(5));
        /// How long after the launch the cap is lifted.
        pub lasts: Span = span(Span::ZERO).or(Span::HOUR);
    };
}

impl LaunchCap {
    /// The cap on a token of this age, if it still has one.
    pub fn at(&self, age: Span) -> Option<Wei> {
        let factor = 2u128.saturating_pow(age.0 / self.doubles_every.0);
        (age < self.lasts).then(|| Wei(self.first.0.saturating_mul(factor)))
    }
}

/// Reads `[market]`, and then lays each `[token.SYMBOL]` over it.
pub(super) fn read(top: &Table) -> Result<Market> {
    let table = MARKET.open(&top.item.section("market"))?;
    let usual = Token::from_table(&Table::empty().inheriting(&table), String::new())?;
    let tokens = table.read(&MARKET.tokens)?.into_iter().map(|symbol| Token { symbol, ..usual.clone() });
    let mut market = Market::from_table(&table, tokens.collect())?;
    for (symbol, item) in top.item.section("token").distinct_entries()? {
        let at = item.token_among(symbol, &market.tokens)?.index();
        let token = token::read(&item, &table, &market.tokens[at].symbol)?;
        let is_taken = |alias: &&String| market.find(alias).is_some_and(|other| other.index() != at);
        if let Some(alias) = token.aliases.iter().find(is_taken) {
            return Err(item
                .section("aliases")
                .error(format!("has `{alias}`, which is another token's name")));
        }
        market.tokens[at] = token;
    }
    market.tokens.iter().try_for_each(|token| token::check_supply(&table, token))?;
    Ok(market)
}

fn symbols(list: &Item) -> Result<Vec<String>> {
    let mut symbols: Vec<String> = Vec::new();
    for item in list.list(limits::TOKENS)? {
        let symbol = item.text()?.trim();
        let count = !list.is_list() && symbol.parse::<f64>().is_ok();
        if count || !token::is_symbol(symbol) {
            let problem =
                format!("must be a symbol: 1 to {} characters, with no space or comma", limits::SYMBOL_CHARS);
            return Err(item.error(problem).help("list the tokens by name, such as [\"OTTER\", \"WAFFLE\"]"));
        }
        if let Some(other) = symbols.iter().find(|other| other.to_lowercase() == symbol.to_lowercase()) {
            return Err(item
                .error(format!("repeats `{other}`"))
                .help("symbols must differ in more than letter case"));
        }
        symbols.push(symbol.to_owned());
    }
    if symbols.is_empty() { Err(list.error("must list at least one token")) } else { Ok(symbols) }
}
