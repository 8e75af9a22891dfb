//! `[token.SYMBOL]`.

use prelaunch_core::{Share, Time, TokenId, Tokens, Wei};
use prelaunch_pool::{LaunchFee, Range};

use super::market::MARKET;
use crate::error::Result;
use crate::keys::{Table, list, table, text, time_in_run};
use crate::limits;
use crate::read::Item;

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Token {
        pub symbol: String,
        /// Its own, in place of the market's.
        pub fee: Option<Share>,
    }

    static TOKEN: TokenKeys = {
        /// This token's whole supply.
        pub supply: Tokens = MARKET.supply.inherited("the market's");
        /// The ETH in this token's pool when it opens.
        pub pool_eth: Wei = MARKET.pool_eth.inherited("the market's");
        /// The tokens in its pool when it opens.
        pub pool_tokens: Tokens = MARKET.pool_tokens.inherited("the market's");
        /// The tokens that are held by people who never trade.
        pub outside_tokens: Tokens = MARKET.outside_tokens.inherited("the market's");
        /// When the token is launched. Without this key it trades from the start, and has no launch cap.
        pub launch_at: Option<Time> = time_in_run().optional();
        /// Other names by which a model may call the token, such as its address.
        pub aliases: Vec<String> =
            list(text().read_with(name), limits::ALIASES).called("a list of names").or(Vec::new()).omit_default();
        /// The total fee that is taken from each buy and each sell of this token.
        fee: Share = MARKET.fee.inherited("the market's") => |token| token.fee;
        /// Its fee just after its launch.
        pub launch_fee: Option<LaunchFee> = MARKET.launch_fee.inherited("the market's");
        /// The ranges of prices over which its pool has its liquidity.
        pub ranges: Vec<Range> = MARKET.ranges.inherited("the market's");
        /// With `pair = "weth"`: its address is below WETH's.
        pub sorts_first: bool = MARKET.sorts_first.inherited("the market's");
    }
    .listed_first(&[&["launch_at"], &SHARES_OF_SUPPLY[..]].concat());
}

/// The keys that must add up.
const SHARES_OF_SUPPLY: [&str; 3] = ["supply", "pool_tokens", "outside_tokens"];

impl Token {
    /// A token that trades from the start has none.
    pub fn decaying_fee(&self) -> Option<(Time, LaunchFee)> {
        self.launch_at.zip(self.launch_fee)
    }

    /// Its symbol, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.symbol).chain(&self.aliases)
    }
}

/// By its symbol or an alias, whatever the letter case.
pub(crate) fn find(tokens: &[Token], symbol: &str) -> Option<TokenId> {
    let symbol = symbol.to_lowercase();
    TokenId::all(tokens.len()).find(|id| tokens[id.index()].names().any(|name| name.to_lowercase() == symbol))
}

pub(super) fn is_symbol(text: &str) -> bool {
    let unfit = |c: char| c.is_whitespace() || c.is_control() || c == ',';
    !text.contains(unfit) && (1..=limits::SYMBOL_CHARS).contains(&text.chars().count())
}

fn name(item: &Item) -> Result<String> {
    let name = item.text()?.trim();
    if !is_symbol(name) {
        return Err(
            item.error(format!("must have 1 to {} characters, with no space or comma", limits::SYMBOL_CHARS))
        );
    }
    Ok(name.to_owned())
}

pub(super) fn read(item: &Item, market: &Table, symbol: &str) -> Result<Token> {
    let own = TOKEN.open(item)?;
    let (fee, table) = (own.given(&TOKEN.fee)?, own.inheriting(market));
    let token = Token::from_table(&table, symbol.to_owned(), fee)?;
    if SHARES_OF_SUPPLY.iter().any(|key| table.get(key).is_some()) {
        check_supply(&table, &token)?;
    }
    Ok(token)
}

pub(super) fn check_supply(table: &Table, token: &Token) -> Result<()> {
    let Token { symbol, supply, pool_tokens, outside_tokens, .. } = token;
    if *pool_tokens + *outside_tokens <= *supply {
        return Ok(());
    }
    Err(table
        .error(
            &[&SHARES_OF_SUPPLY[..], &["pool_eth"]].concat(),
            format!("hands out more {symbol} than its supply of {supply}"),
        )
        .note(format!("the pool has {pool_tokens}, and outside holders have {outside_tokens}"))
        .help("raise `supply`, or lower `pool_tokens` or `outside_tokens`"))
}
