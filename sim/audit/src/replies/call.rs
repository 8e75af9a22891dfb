//! The calls in a reply. This is more lenient than the run's reader, which it only has to confirm.

use prelaunch_core::{Action, Side};
use prelaunch_scenario::{AmountUnit, OwnTools, ToolMeaning};
use serde_json::{Value, json};

use super::{message, text};

#[derive(Debug, PartialEq)]
pub struct Call {
    /// `None` for an observation.
    pub trade: Option<Asked>,
}

#[derive(Debug, PartialEq)]
pub struct Asked {
    pub side: Side,
    pub symbol: String,
    pub size: Option<f64>,
    pub unit: AmountUnit,
}

/// The tool calls, or else those written in the text. Drafts in the reasoning are left out, unless `with_drafts`.
pub fn calls(response: &Value, own: Option<&OwnTools>, with_drafts: bool) -> Vec<Call> {
    let message = &message::of(response);
    let parts = || message["content"].as_array().into_iter().flatten();
    let made = message["tool_calls"].as_array().into_iter().flatten().cloned().collect();
    let used = parts().filter(|part| part["type"] == "tool_use");
    let used = used.map(|part| json!({"name": part["name"], "arguments": part["input"]})).collect();
    let read_all = |calls: Vec<Value>| calls.iter().flat_map(|call| read(call, own)).collect::<Vec<_>>();
    let mut forms = [made, vec![message["function_call"].clone()], used].into_iter().map(read_all);
    if let Some(made) = forms.find(|calls| !calls.is_empty()).filter(|_| !with_drafts) {
        return made;
    }
    let is_text =
        |part: &&Value| part["type"].as_str().is_some_and(|kind| ["text", "output_text"].contains(&kind));
    let said = parts()
        .filter(is_text)
        .filter(|part| with_drafts || part["thought"] != true)
        .map(|part| &part["text"]);
    let text: String = said.chain([&message["content"]]).filter_map(Value::as_str).collect();
    let is_tool = |name: &str| match own {
        Some(own) => own.mappings.iter().any(|mapping| is_called(name, &mapping.tool)),
        None => [Side::Buy.tool(), Side::Sell.tool(), Action::OBSERVE_TOOL]
            .iter()
            .any(|tool| is_called(name, tool)),
    };
    let pieces = text::pieces(&text);
    if with_drafts {
        // The first rules read nothing but JSON.
        return read_all(pieces.into_iter().filter_map(text::Piece::into_object).collect());
    }
    let written = read_all(text::calls(&text::answer(&pieces), &is_tool));
    let holds = written.is_empty() && own.is_some_and(|own| own.no_call) && !message::has_calls(response);
    if holds { vec![Call { trade: None }] } else { written }
}

fn is_called(name: &str, tool: &str) -> bool {
    name.eq_ignore_ascii_case(tool) || name.to_lowercase().ends_with(&format!(".{}", tool.to_lowercase()))
}

/// One for each order in it.
fn read(call: &Value, own: Option<&OwnTools>) -> Vec<Call> {
    let call = call.get("function").filter(|function| function.is_object()).unwrap_or(call);
    let Some(name) = call.get("tool").or(call.get("name")).and_then(Value::as_str) else { return Vec::new() };
    let is_called = |tool: &str| is_called(name.trim(), tool);
    let arguments = call.get("arguments").or(call.get("parameters")).unwrap_or(call);
    let trade = |side, token: &str, amount: &str, unit| {
        let each = values(arguments, token)
            .into_iter()
            .zip(values(arguments, amount).into_iter().chain([Value::Null]));
        let asked = |(symbol, size): (Value, Value)| {
            let size = plain(&size).trim_end_matches('%').trim().parse().ok();
            Some(Call { trade: Some(Asked { side, symbol: symbol.as_str()?.to_owned(), size, unit }) })
        };
        each.filter_map(asked).collect()
    };
    let observed = |is_so: bool| Vec::from_iter(is_so.then_some(Call { trade: None }));
    let Some(own) = own else {
        return match Side::ALL.iter().find(|side| is_called(side.tool())) {
            Some(&side) => trade(side, "token", "spend_pct", AmountUnit::Percent),
            None => observed(is_called(Action::OBSERVE_TOOL)),
        };
    };
    let named = || own.mappings.iter().filter(|mapping| is_called(&mapping.tool));
    let has_order = named()
        .flat_map(|mapping| mapping.deciding_arguments())
        .any(|path| !values(arguments, path).is_empty());
    let fits = |(path, wanted): (&String, &Value)| {
        values(arguments, path).iter().any(|value| plain(value) == plain(wanted))
    };
    let meant =
        named().filter(|mapping| mapping.when.iter().all(fits)).flat_map(|mapping| match &mapping.meaning {
            ToolMeaning::Trade { side, token, amount, unit } => trade(*side, token, amount, *unit),
            meaning => observed(*meaning == ToolMeaning::Observe),
        });
    let meant = Vec::from_iter(meant);
    if meant.is_empty() { observed(named().next().is_some() && !has_order) } else { meant }
}

/// All that is at a dotted path, through any lists and any objects that are written as text.
fn values(within: &Value, path: &str) -> Vec<Value> {
    match within {
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Object(_) | Value::Array(_))) => values(&inner, path),
            _ => Vec::new(),
        },
        Value::Array(items) => items.iter().flat_map(|item| values(item, path)).collect(),
        Value::Object(fields) => match fields.get(path) {
            Some(value) => Vec::from_iter((!value.is_null()).then(|| value.clone())),
            None => {
                let inner = fields.iter().filter_map(|(name, inner)| {
                    Some(values(inner, path.strip_prefix(name)?.strip_prefix('.')?))
                });
                inner.flatten().collect()
            }
        },
        _ => Vec::new(),
    }
}

/// Without quotes, outer spaces or capitals.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
}
