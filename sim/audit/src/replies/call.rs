//! The calls in a chat completion. This is more lenient than the run's reader, which it only has to confirm.

use prelaunch_core::{Action, Side};
use prelaunch_scenario::{AmountUnit, OwnTools, ToolMeaning};
use serde_json::{Value, json};

use super::text;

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
    let message = &response["choices"][0]["message"];
    let parts = || message["content"].as_array().into_iter().flatten();
    let made = message["tool_calls"].as_array().into_iter().flatten().cloned().collect();
    let used = parts().filter(|part| part["type"] == "tool_use");
    let used = used.map(|part| json!({"name": part["name"], "arguments": part["input"]})).collect();
    let read_all = |calls: Vec<Value>| calls.iter().filter_map(|call| read(call, own)).collect::<Vec<_>>();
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
    read_all(text::calls(&text::answer(&pieces), &is_tool))
}

fn is_called(name: &str, tool: &str) -> bool {
    name.eq_ignore_ascii_case(tool) || name.to_lowercase().ends_with(&format!(".{}", tool.to_lowercase()))
}

fn read(call: &Value, own: Option<&OwnTools>) -> Option<Call> {
    let call = call.get("function").filter(|function| function.is_object()).unwrap_or(call);
    let name = call.get("tool").or(call.get("name"))?.as_str()?.trim();
    let is_called = |tool: &str| is_called(name, tool);
    let arguments = match call.get("arguments").or(call.get("parameters")) {
        Some(Value::String(text)) => serde_json::from_str(text).unwrap_or_default(),
        Some(arguments) => arguments.clone(),
        None => call.clone(),
    };
    let trade = |side, token: &str, amount: &str, unit| {
        let size = plain(&arguments[amount]).trim_end_matches('%').trim().parse().ok();
        Some(Call { trade: Some(Asked { side, symbol: arguments[token].as_str()?.to_owned(), size, unit }) })
    };
    let Some(own) = own else {
        return match Side::ALL.iter().find(|side| is_called(side.tool())) {
            Some(&side) => trade(side, "token", "spend_pct", AmountUnit::Percent),
            None => is_called(Action::OBSERVE_TOOL).then_some(Call { trade: None }),
        };
    };
    let fits = |(key, value): (&String, &Value)| plain(&arguments[key]) == plain(value);
    match &own.mappings.iter().find(|it| is_called(&it.tool) && it.when.iter().all(fits))?.meaning {
        ToolMeaning::Trade { side, token, amount, unit } => trade(*side, token, amount, *unit),
        ToolMeaning::Observe => Some(Call { trade: None }),
        ToolMeaning::Unsupported => None,
    }
}

/// Without quotes, outer spaces or capitals.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
}
