//! The functions by which a template asks about one token: its row, and what a trade of any size would fetch.

use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Error, ErrorKind, Value, context};
use prelaunch_core::{Side, TokenId};
use prelaunch_market::Snapshot;
use serde_json::json;

pub const NAMES: [&str; 3] = ["find_token", "buy_quote", "sell_quote"];

pub const QUOTE_FIELDS: [&str; 5] = ["eth", "tokens", "fee_eth", "price_eth", "price_change_pct"];

/// By their names. Each gives none for a token that does not trade.
pub fn over(snapshot: &Snapshot) -> Value {
    let snapshot = Arc::new(snapshot.clone());
    let quoter = |side| {
        let snapshot = snapshot.clone();
        Value::from_function(move |name: &str, amount: &Value| {
            let amount = f64::try_from(amount.clone()).ok().or_else(|| amount.as_str()?.trim().parse().ok());
            let amount = amount.ok_or_else(|| {
                Error::new(ErrorKind::InvalidOperation, "a quote needs a number as its size")
            })?;
            Ok(Value::from(Serde(
                find(&snapshot, name).and_then(|token| quote(&snapshot, token, side, amount)),
            )))
        })
    };
    let (buy_quote, sell_quote) = (quoter(Side::Buy), quoter(Side::Sell));
    let find_token = Value::from_function(move |name: &str| {
        Value::from(Serde(find(&snapshot, name).map(|token| super::context::token(&snapshot, token))))
    });
    context! { find_token, buy_quote, sell_quote }
}

/// By its symbol or an alias, in any letter case, and with or without a `$`.
fn find(snapshot: &Snapshot, name: &str) -> Option<TokenId> {
    let by = |tidy: fn(&str) -> String| {
        let wanted = tidy(name);
        snapshot.board.tradable.iter().find(|token| {
            let facts = &snapshot.tokens[token.index()];
            std::iter::once(&facts.symbol).chain(&facts.aliases).any(|own| tidy(own) == wanted)
        })
    };
    by(|name| name.trim().to_lowercase())
        .or_else(|| by(|name| name.trim().trim_start_matches('$').to_lowercase()))
}

/// `amount` is ETH for a buy, and whole tokens for a sell. Both have 18 decimals.
fn quote(snapshot: &Snapshot, token: TokenId, side: Side, amount: f64) -> Option<serde_json::Value> {
    let fill = snapshot.quote(token, side, (1e18 * amount) as u128)?;
    let (eth, tokens, spot) = (fill.eth.to_f64(), fill.tokens.to_f64(), snapshot.board.row(token).price_eth);
    Some(json!({
        "eth": eth,
        "tokens": tokens,
        "fee_eth": fill.fees().to_f64(),
        "price_eth": eth / tokens,
        "price_change_pct": 100.0 * (fill.price_after.eth_per_token() / spot - 1.0),
    }))
}
