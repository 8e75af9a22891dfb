//! What a call to one of our three tools asks for.

use prelaunch_core::{Action, ReplyFault, Side, TokenId, Trade, Words};
use serde_json::Value;

use crate::reply::ParsedCall;

/// `Words::recovered` says whether the name or an argument needed tidying.
pub fn interpret(
    call: &ParsedCall,
    find_token: impl Fn(&str) -> Option<TokenId>,
) -> Result<(Action, Words), ReplyFault> {
    let name = call.name.trim().trim_start_matches("functions.").to_ascii_lowercase();
    let mut words = Words {
        content: text(&call.arguments["content"]),
        strategy: text(&call.arguments["strategy"]),
        recovered: name != call.name,
        ..Words::default()
    };
    if name == Action::OBSERVE_TOOL {
        words.recovered |= !call.arguments["content"].is_string();
        return Ok((Action::Observe, words));
    }
    let side = *Side::ALL.iter().find(|side| side.tool() == name).ok_or(ReplyFault::UnknownTool)?;
    let token = token(&call.arguments["token"], find_token, &mut words)?;
    let spend_pct = percentage(&call.arguments["spend_pct"], &mut words)?;
    Ok((Action::Trade(Trade { side, token, spend_pct, amount: None }), words))
}

/// `None` for a symbol that the market does not list: the guards reject that trade.
pub(super) fn token(
    argument: &Value,
    find_token: impl Fn(&str) -> Option<TokenId>,
    words: &mut Words,
) -> Result<Option<TokenId>, ReplyFault> {
    let written = match argument {
        Value::Null => return Err(ReplyFault::MissingToken),
        Value::String(symbol) => symbol,
        _ => return Err(ReplyFault::MalformedArguments),
    };
    if let Some(token) = find_token(written) {
        return Ok(Some(token));
    }
    let bare = written.trim().trim_start_matches('$');
    if bare.is_empty() {
        return Err(ReplyFault::MissingToken);
    }
    let token = find_token(bare).or_else(|| {
        match (find_token(&bare.to_uppercase()), find_token(&bare.to_lowercase())) {
            (Some(upper), Some(lower)) if upper != lower => None,
            (upper, lower) => upper.or(lower),
        }
    });
    words.recovered |= token.is_some();
    words.symbol = token.is_none().then(|| written.clone());
    Ok(token)
}

pub(super) fn percentage(argument: &Value, words: &mut Words) -> Result<f64, ReplyFault> {
    let number = match argument {
        Value::Null => return Err(ReplyFault::MissingAmount),
        Value::String(text) => {
            words.recovered = true;
            let text = text.trim();
            text.strip_suffix('%').unwrap_or(text).trim_end().parse().ok()
        }
        other => other.as_f64(),
    };
    number.filter(|pct| *pct > 0.0 && *pct <= 100.0).ok_or(ReplyFault::BadAmount)
}

pub fn text(argument: &Value) -> Option<String> {
    match argument {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}
