//! What a call to one of the user's own tools asks for.

use prelaunch_core::{Action, ReplyFault, Side, TokenId, Trade, Wei, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{AmountUnit, OwnTools, ToolMapping, ToolMeaning, argument};
use serde_json::Value;

use super::built_in::{percentage, text};
use super::{Symbols, orders};
use crate::reply::{ParsedCall, bare_name};

const DECIMALS: usize = 18;
/// Prompts and JSON hold amounts as floats, so one that is this close to the balance is the balance.
const FLOAT_ERROR: f64 = 1e-12;

/// `snapshot` gives the balances and prices by which amounts are converted.
pub fn interpret_own(
    call: &ParsedCall,
    tools: &OwnTools,
    snapshot: &Snapshot,
    symbols: Symbols<'_>,
) -> Result<(Action, Words), ReplyFault> {
    let given = |path: &str| argument(&call.arguments, path);
    let said = |path: &Option<String>| text(given(path.as_ref()?));
    if orders::is_empty(call, tools) {
        let mut same_tool = tools.mappings.iter().filter(|mapping| mapping.tool == call.name);
        let content = same_tool.find_map(|mapping| said(&mapping.reason));
        return Ok((Action::Observe, Words { content, ..Words::default() }));
    }
    let (mapping, recovered) = mapping(call, tools)?;
    let mut words = Words {
        content: said(&mapping.reason),
        strategy: said(&mapping.strategy),
        recovered,
        ..Words::default()
    };
    let action = match &mapping.meaning {
        ToolMeaning::Unsupported => return Err(ReplyFault::UnknownTool),
        ToolMeaning::Observe => Action::Observe,
        ToolMeaning::Trade { side, token: symbol, amount, unit } => {
            let token = symbols.token(given(symbol), &mut words)?;
            let (spend_pct, amount) = size(given(amount), *unit, Funds::of(*side, token, snapshot))?;
            Action::Trade(Trade { side: *side, token, spend_pct, amount })
        }
    };
    Ok((action, words))
}

/// The one mapping that fits, and whether letter case or spaces had to be ignored to find it.
fn mapping<'a>(call: &ParsedCall, tools: &'a OwnTools) -> Result<(&'a ToolMapping, bool), ReplyFault> {
    let exact = |mapping: &&ToolMapping| {
        mapping.tool == call.name
            && mapping.when.iter().all(|(name, value)| argument(&call.arguments, name) == value)
    };
    if let [mapping] = Vec::from_iter(tools.mappings.iter().filter(exact))[..] {
        return Ok((mapping, false));
    }
    let name = bare_name(&call.name);
    let named = || tools.mappings.iter().filter(|mapping| mapping.tool.eq_ignore_ascii_case(name));
    let tidy = |value: &Value| text(value).map(|text| text.trim().to_lowercase());
    let loose = |mapping: &&ToolMapping| {
        mapping.when.iter().all(|(name, value)| tidy(argument(&call.arguments, name)) == tidy(value))
    };
    match named().filter(loose).collect::<Vec<_>>()[..] {
        [only] => Ok((only, true)),
        _ if named().next().is_none() => Err(ReplyFault::UnknownTool),
        _ => Err(ReplyFault::MalformedArguments),
    }
}

/// What a trade is paid from.
#[derive(Clone, Copy)]
struct Funds {
    side: Side,
    balance: u128,
    /// Absent for a token that the market does not list.
    price_eth: Option<f64>,
}

impl Funds {
    fn of(side: Side, token: Option<TokenId>, snapshot: &Snapshot) -> Self {
        let balance = match side {
            Side::Buy => snapshot.account.eth.0,
            Side::Sell => token.map_or(0, |token| snapshot.account.balance(token).0),
        };
        Self { side, balance, price_eth: token.map(|token| snapshot.board.row(token).price_eth) }
    }
}

/// The share of the balance in percent, and the exact amount if one was named.
fn size(argument: &Value, unit: AmountUnit, funds: Funds) -> Result<(f64, Option<u128>), ReplyFault> {
    let (named, in_eth) = match unit {
        AmountUnit::Percent => return Ok((percentage(argument, &mut Words::default())?, None)),
        AmountUnit::Fraction => {
            let percent = Wei(exact(argument)?.saturating_mul(100));
            let percent = (percent <= Wei::whole(100)).then(|| percent.to_f64());
            return Ok((percent.ok_or(ReplyFault::BadAmount)?, None));
        }
        AmountUnit::Eth | AmountUnit::Tokens => (exact(argument)?, unit == AmountUnit::Eth),
        AmountUnit::Wei | AmountUnit::TokenWei => (whole(argument)?, unit == AmountUnit::Wei),
    };
    let amount = match (funds.side, in_eth, funds.price_eth) {
        (Side::Buy, true, _) | (Side::Sell, false, _) => named,
        (Side::Buy, false, Some(price)) => (named as f64 * price) as u128,
        (Side::Sell, true, Some(price)) => (named as f64 / price) as u128,
        // It has no price, and the guards reject it whatever its size.
        (.., None) => return Ok((100.0, None)),
    };
    let share = amount as f64 / funds.balance as f64;
    match amount {
        0 => Err(ReplyFault::BadAmount),
        _ if (share - 1.0).abs() < FLOAT_ERROR => Ok((100.0, Some(funds.balance))),
        _ => Ok(((100.0 * share).min(100.0), Some(amount))),
    }
}

/// A decimal above zero, in units of its 18th place. Further places are dropped.
fn exact(argument: &Value) -> Result<u128, ReplyFault> {
    let digits = digits(argument)?;
    let end = digits.find('.').map_or(digits.len(), |point| digits.len().min(point + 1 + DECIMALS));
    let amount = digits.get(..end).and_then(|digits| Wei::from_decimal(digits).ok());
    amount.map(|amount| amount.0).filter(|&amount| amount > 0).ok_or(ReplyFault::BadAmount)
}

fn whole(argument: &Value) -> Result<u128, ReplyFault> {
    digits(argument)?.parse().map_err(|_| ReplyFault::BadAmount)
}

/// Without an exponent. Schemas often ask for amounts as text, so that is no fault.
fn digits(argument: &Value) -> Result<String, ReplyFault> {
    let written = text(argument).ok_or(ReplyFault::MissingAmount)?;
    let written = written.trim();
    if argument.is_f64() || written.contains(['e', 'E']) {
        return written.parse().map(|number: f64| number.to_string()).map_err(|_| ReplyFault::BadAmount);
    }
    Ok(written.to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ONE: u128 = 1_000_000_000_000_000_000;

    /// The vault has 2 ETH and 8 tokens, which cost 0.25 ETH each.
    fn sized(side: Side, unit: AmountUnit, argument: Value) -> Result<(f64, Option<u128>), ReplyFault> {
        let balance = if side == Side::Buy { 2 * ONE } else { 8 * ONE };
        size(&argument, unit, Funds { side, balance, price_eth: Some(0.25) })
    }

    #[test]
    fn each_unit_gives_a_share_and_where_it_can_an_exact_amount() {
        use AmountUnit::*;
        for (side, unit, argument, expected) in [
            (Side::Buy, Percent, json!(0.5), (0.5, None)),
            (Side::Buy, Fraction, json!(0.5), (50.0, None)),
            (Side::Buy, Eth, json!(0.1), (5.0, Some(ONE / 10))),
            (Side::Buy, Eth, json!("1e-1"), (5.0, Some(ONE / 10))),
            (Side::Buy, Eth, json!("0.5000000000000000019"), (25.0, Some(ONE / 2 + 1))),
            (Side::Buy, Wei, json!("500000000000000001"), (25.0, Some(ONE / 2 + 1))),
            (Side::Buy, Wei, json!(5e17), (25.0, Some(ONE / 2))),
            (Side::Buy, Tokens, json!(2), (25.0, Some(ONE / 2))),
            (Side::Buy, Eth, json!(3), (100.0, Some(3 * ONE))),
            (Side::Sell, Tokens, json!(2), (25.0, Some(2 * ONE))),
            (Side::Sell, TokenWei, json!(2 * ONE), (25.0, Some(2 * ONE))),
            (Side::Sell, Eth, json!(1), (50.0, Some(4 * ONE))),
            (Side::Sell, Wei, json!(ONE), (50.0, Some(4 * ONE))),
            (Side::Sell, Tokens, json!(8.000000000000002), (100.0, Some(8 * ONE))),
        ] {
            assert_eq!(sized(side, unit, argument.clone()), Ok(expected), "{side} {argument} {unit}");
        }
    }

    #[test]
    fn an_amount_is_never_guessed() {
        for &unit in AmountUnit::ALL {
            assert_eq!(sized(Side::Buy, unit, Value::Null), Err(ReplyFault::MissingAmount));
            for bad in
                [json!(0), json!(-1), json!("all"), json!("1,5"), json!(true), json!(1e300), json!([1])]
            {
                assert_eq!(sized(Side::Buy, unit, bad.clone()), Err(ReplyFault::BadAmount), "{bad} {unit}");
            }
        }
        assert_eq!(sized(Side::Buy, AmountUnit::Fraction, json!(50)), Err(ReplyFault::BadAmount));
        assert_eq!(sized(Side::Buy, AmountUnit::Wei, json!(0.5)), Err(ReplyFault::BadAmount));
    }
}
