//! What a call to one of our three tools asks for.

use prelaunch_core::{Action, ReplyFault, Side, Trade, Words};
use serde_json::Value;

use super::Symbols;
use crate::reply::{ParsedCall, bare_name};

/// `Words::recovered` says whether the name or an argument needed tidying.
pub fn interpret(call: &ParsedCall, symbols: Symbols<'_>) -> Result<(Action, Words), ReplyFault> {
    let name = bare_name(&call.name).to_ascii_lowercase();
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
    let token = symbols.token(&call.arguments["token"], &mut words)?;
    let spend_pct = percentage(&call.arguments["spend_pct"], &mut words)?;
    Ok((Action::Trade(Trade { side, token, spend_pct, amount: None }), words))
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
