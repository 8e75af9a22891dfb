//! An action, written as a call to the user's own tools.

use prelaunch_core::{Share, Side, Trade, Wei, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{AmountUnit, OwnTools, ToolMeaning};
use prelaunch_wire::chat_completions::trainer::{call_message, text_message};
use serde_json::{Value, json};

/// It has the arguments that the scenario gives a meaning, and no others. `quote` is an argument's name and its value.
pub(super) fn own_message(
    own: &OwnTools,
    seen: &Snapshot,
    trade: Option<(&Trade, &str)>,
    words: &Words,
    quote: Option<(&str, &str)>,
) -> Option<Value> {
    let note = words.content.as_deref().unwrap_or_default();
    let called = own.mappings.iter().find_map(|mapping| {
        let mut given =
            Vec::from_iter(mapping.when.iter().map(|(name, value)| (name.as_str(), value.clone())));
        match (&mapping.meaning, trade) {
            (ToolMeaning::Observe, None) => {}
            (ToolMeaning::Trade { side, token, amount, unit }, Some((trade, symbol)))
                if *side == trade.side =>
            {
                let size = size(trade, *unit, seen)?;
                let as_text = own.types(&mapping.tool, amount) == ["string"];
                let size = if as_text { size.into() } else { serde_json::from_str(&size).ok()? };
                given.extend([(token.as_str(), symbol.into()), (amount.as_str(), size)]);
            }
            _ => return None,
        }
        given.extend(mapping.reason.as_deref().map(|name| (name, note.into())));
        given.extend(mapping.strategy.as_deref().zip(words.strategy.as_deref().map(Value::from)));
        given.extend(quote.filter(|_| trade.is_some()).map(|(name, text)| (name, text.into())));
        let mut arguments = json!({});
        given.into_iter().for_each(|(path, value)| *place(&mut arguments, own, &mapping.tool, path) = value);
        Some(call_message(&mapping.tool, arguments))
    });
    called.or_else(|| trade.is_none().then(|| no_order(own, note))?)
}

/// For tools that have no call which means to observe.
fn no_order(own: &OwnTools, note: &str) -> Option<Value> {
    if own.no_call {
        // A reply with no text at all would be invalid.
        return Some(text_message(if note.is_empty() { "No trade." } else { note }));
    }
    let mapping = own.mappings.first()?;
    let (order, _) = mapping.deciding_arguments().next()?.split_once('.')?;
    let is_list = own.types(&mapping.tool, order).iter().any(|kind| kind == "array");
    Some(call_message(&mapping.tool, json!({ order: is_list.then(Vec::<Value>::new) })))
}

/// Makes the objects on the way to a dotted path, and a list of one wherever the schema has a list.
fn place<'a>(arguments: &'a mut Value, own: &OwnTools, tool: &str, path: &str) -> &'a mut Value {
    let (mut owner, mut from) = (arguments, 0);
    for (dot, _) in path.match_indices('.') {
        let types = own.types(tool, &path[..dot]);
        if !types.is_empty() {
            owner = &mut owner[&path[std::mem::replace(&mut from, dot + 1)..dot]];
        }
        if types.iter().any(|kind| kind == "array") {
            *owner = if owner.is_array() { owner.take() } else { json!([{}]) };
            owner = &mut owner[0];
        }
    }
    &mut owner[&path[from..]]
}

/// As a decimal.
fn size(trade: &Trade, unit: AmountUnit, seen: &Snapshot) -> Option<String> {
    let amount = |in_eth: bool| {
        let (token, account) = (trade.token?, &seen.account);
        let balance = if trade.side == Side::Buy { account.eth.0 } else { account.balance(token).0 };
        let spent = trade.amount.unwrap_or_else(|| Share::from_percent(trade.spend_pct).of(balance));
        let price = seen.board.row(token).price_eth;
        let amount = match (trade.side, in_eth) {
            (Side::Buy, true) | (Side::Sell, false) => spent,
            (Side::Buy, false) => (spent as f64 / price) as u128,
            (Side::Sell, true) => (spent as f64 * price) as u128,
        };
        (amount > 0).then_some(amount)
    };
    Some(match unit {
        AmountUnit::Percent => trade.spend_pct.to_string(),
        AmountUnit::Fraction => Share::from_percent(trade.spend_pct).to_f64().to_string(),
        AmountUnit::Eth | AmountUnit::Tokens => Wei(amount(unit == AmountUnit::Eth)?).to_string(),
        AmountUnit::Wei | AmountUnit::TokenWei => amount(unit == AmountUnit::Wei)?.to_string(),
    })
}
