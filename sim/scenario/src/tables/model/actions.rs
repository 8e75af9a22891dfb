//! `tools`, `actions` and `lookups` in `[model.NAME]`. Every call that the schemas allow must have exactly one meaning.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_core::Side;
use serde_json::{Map, Value as Json, json};

use super::coverage::{overlap, unmapped};
use super::schemas::{self, Argument, Tool};
use super::{MODEL, tool_file};
use crate::error::Result;
use crate::keys::{Key, Table, by_hand, free_table, keys, keyword, switch, text};
use crate::read::Item;
use crate::{AmountUnit, OwnTools, ReplyMode, ToolMapping, ToolMeaning, limits, suggestion};

keys! {
    static ACTIONS: ActionsKeys for OwnTools = {
        /// The calls that buy. There must be at least one.
        buy: Json = by_hand(|| CALL.shape().list()) => |tools| calls(tools, "buy");
        /// The calls that sell. There must be at least one.
        sell: Json = like_buy() => |tools| calls(tools, "sell");
        /// The calls that neither buy nor sell. There must be at least one, unless an order can be left empty.
        observe: Json = like_buy() => |tools| calls(tools, "observe");
        /// The calls that the market has nothing for. They count as invalid replies.
        unsupported: Json = like_buy() => |tools| calls(tools, "unsupported");
    };
}

keys! {
    static CALL: CallKeys for ToolMapping = {
        /// The name of the tool that is called.
        tool: String = text().or(String::new()).unset("none: give this or `no_call`") => |call| call.tool.clone();
        /// In `observe`, and with no other key: a reply that calls no tool is a decision to observe.
        no_call: bool = switch().or(false);
        /// The values that its arguments must have, such as `{ side = "buy" }`.
        when: Map<String, Json> = free_table().or(Map::new()) => |call| call.when.clone();
        /// The argument that holds the token's symbol, such as `"ticker"` or `"order.asset"`. A buy or a sell needs it.
        token: Option<String> = text().optional() => |call| call.meaning.token().cloned();
        /// The argument that holds the size of the trade. A buy or a sell needs it.
        amount: Option<String> = text().optional() => |call| match &call.meaning {
            ToolMeaning::Trade { amount, .. } => Some(amount.clone()),
            _ => None,
        };
        /// The [unit](tools.md#what-a-call-means) of that size. A buy or a sell needs it.
        unit: Option<AmountUnit> = keyword(AmountUnit::ALL, AmountUnit::name).optional()
            => |call| if let ToolMeaning::Trade { unit, .. } = call.meaning { Some(unit) } else { None };
        /// The argument that holds the model's note on its decision.
        reason: Option<String> = text().optional() => |call| call.reason.clone();
        /// The argument that names the strategy that the model followed.
        strategy: Option<String> = text().optional() => |call| call.strategy.clone();
    }
    .written_first(&["tool", "when", "reason", "strategy"]);
}

const MOST_MAPPINGS: usize = 100;
const TRADE_KEYS: [&str; 3] = ["token", "amount", "unit"];

pub(super) fn own_tools(model: &Table) -> Result<Option<OwnTools>> {
    // `false` takes back an earlier layer's tools, so that a variant can go back to the built-in ones.
    let file = match model.get("tools") {
        Some(item) if item.is_false() => return Ok(None),
        Some(item) => item,
        None => {
            let refused = model.refuse(&["actions", "lookups"], "without `tools`");
            return refused
                .map(|()| None)
                .map_err(|error| error.help("or name the file that has their schemas in `tools`"));
        }
    };
    if model.read(&MODEL.reply)? == ReplyMode::Json {
        return Err(file
            .key_error("cannot be sent when `reply` is \"json\", since such a request has no tools")
            .help("set `reply = \"tools\"`, or set `tools = false` to use the built-in actions"));
    }
    let schemas = tool_file::read(&file, model.read(&MODEL.api)?)?;
    let tools = schemas::tools(&schemas);
    let example = r#"{ buy = { tool = "buy", token = "ticker", amount = "size", unit = "eth" } }"#;
    let item = model.require("actions", example)?;
    let actions = ACTIONS.open(&item)?;
    let (mut mappings, mut no_call) = (Vec::<ToolMapping>::new(), false);
    for &key in ACTIONS.names() {
        let entries = actions.list(key, MOST_MAPPINGS)?;
        let is_needed = key != "unsupported" && !(key == "observe" && has_empty_orders(&mappings, &tools));
        if entries.is_empty() && is_needed {
            let help = match key {
                "observe" => {
                    "name the call by which it holds, or if it holds by calling nothing, write `observe = { no_call = true }`"
                }
                _ => "a model must be able to buy, to sell and to do neither, or its choices mean little",
            };
            return Err(item.key_error(format!("needs `{key}`")).help(help));
        }
        for entry in entries {
            if is_no_call(&entry, key)? {
                no_call = true;
                continue;
            }
            let mapping = mapping(&entry, key, &tools)?;
            if let Some(other) = mappings.iter().find(|other| overlap(other, &mapping)) {
                return Err(entry
                    .error(format!("fits the same calls as `{}`", other.meaning.key()))
                    .help("tell them apart by one argument, as in `when = { side = \"buy\" }`"));
            }
            mappings.push(mapping);
        }
    }
    let lookups = lookups(&model.item.section("lookups"), &tools, &mappings)?;
    let mut deciding = tools.iter().filter(|tool| !lookups.contains_key(tool.name));
    if let Some(call) = deciding.find_map(|tool| unmapped(tool, &mappings)) {
        return Err(item.key_error(format!("does not say what {call} means")).help(
            "add it to `buy`, `sell` or `observe`, to the model's `lookups`, or to `unsupported` to count it as an invalid reply",
        ));
    }
    Ok(Some(OwnTools { schemas, mappings, no_call, lookups }))
}

pub(super) fn write_lookups(tools: &OwnTools) -> Option<Json> {
    let paths = tools.lookups.iter().map(|(name, path)| (name, path.display().to_string()));
    (!tools.lookups.is_empty()).then(|| paths.collect())
}

fn lookups(table: &Item, tools: &[Tool], mappings: &[ToolMapping]) -> Result<BTreeMap<String, PathBuf>> {
    let entries = table.entries()?;
    if let Some((_, item)) = entries.get(limits::LOOKUPS) {
        return Err(item.key_error(format!("is one too many: the limit is {}", limits::LOOKUPS)));
    }
    let lookup = |(name, item): (&str, Item)| {
        named(name, &item, tools)?;
        if let Some(mapping) = mappings.iter().find(|mapping| mapping.tool == name) {
            let key = mapping.meaning.key();
            return Err(item
                .key_error(format!("is in `actions.{key}` too"))
                .help("a tool either decides or looks up: remove one"));
        }
        Ok((name.to_owned(), item.file()?))
    };
    entries.into_iter().map(lookup).collect()
}

fn named<'a, 'b>(name: &str, item: &Item, tools: &'a [Tool<'b>]) -> Result<&'a Tool<'b>> {
    tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
        item.error(format!("names `{name}`, and there is no such tool"))
            .help(suggestion(name, tools.iter().map(|tool| tool.name)))
    })
}

fn is_no_call(entry: &Item, key: &str) -> Result<bool> {
    let table = CALL.open(entry)?;
    if key != "observe" {
        table.refuse(&["no_call"], &format!("by `{key}`"))?;
    }
    if !table.read(&CALL.no_call)? {
        return Ok(false);
    }
    let others = Vec::from_iter(CALL.names().iter().copied().filter(|&name| name != "no_call"));
    table.refuse(&others, "with `no_call`").map(|()| true)
}

/// Whether a model can make no trade by sending a trade's tool an empty list of orders, or null.
fn has_empty_orders(mappings: &[ToolMapping], tools: &[Tool]) -> bool {
    mappings.iter().any(|mapping| {
        let mut arguments = tools
            .iter()
            .filter(|tool| tool.name == mapping.tool)
            .flat_map(|tool| tool.arguments(&Map::new()));
        arguments.any(|argument| argument.may_be_empty && mapping.meaning.token() == Some(&argument.name))
    })
}

fn like_buy() -> Key<Json> {
    by_hand(|| CALL.shape().list().called("the same as `buy`"))
}

fn calls(tools: &OwnTools, key: &str) -> Json {
    let mapped =
        tools.mappings.iter().filter(|call| call.meaning.key() == key).map(|call| CALL.write(call, &[]));
    mapped.chain((key == "observe" && tools.no_call).then(|| json!({"no_call": true}))).collect()
}

fn mapping(item: &Item, key: &str, tools: &[Tool]) -> Result<ToolMapping> {
    let table = CALL.open(item)?;
    let name = table.require("tool", &format!("\"{}\"", tools[0].name))?;
    let tool = named(name.text()?, &name, tools)?;
    let mut when = Map::new();
    conditions(&item.section("when"), "", tool, &mut when)?;
    let meaning = match Side::from_name(key) {
        Some(side) => trade(&table, side, tool, &when)?,
        None => {
            table.refuse(&TRADE_KEYS, &format!("by `{key}`"))?;
            if key == "observe" { ToolMeaning::Observe } else { ToolMeaning::Unsupported }
        }
    };
    let text = |key| {
        let argument = table.get(key).map(|item| tool.named_by(&item, &["string"], &when)).transpose();
        argument.map(|argument| argument.map(|argument| argument.name))
    };
    let (reason, strategy) = (text("reason")?, text("strategy")?);
    Ok(ToolMapping { tool: tool.name.to_owned(), when, meaning, reason, strategy })
}

fn trade(table: &Table, side: Side, tool: &Tool, when: &Map<String, Json>) -> Result<ToolMeaning> {
    let named = table.require("token", "\"ticker\"")?;
    let token = tool.named_by(&named, &["string"], when)?;
    if let Some(allowed) = token.choices() {
        let offered = |symbol: &str| {
            let mut names = allowed.iter().filter_map(Json::as_str);
            names.any(|name| name.trim_start_matches('$').eq_ignore_ascii_case(symbol))
        };
        if let Some(missing) =
            named.scope.tokens.iter().find(|token| !token.names().any(|name| offered(name)))
        {
            return Err(named
                .error(format!("names an argument whose `enum` lacks the token {}", missing.symbol))
                .help("make `market.tokens` and the schema agree"));
        }
    }
    let named = table.require("amount", "\"amount_eth\"")?;
    let amount = tool.named_by(&named, &["number", "integer", "string"], when)?;
    if amount.name == token.name {
        return Err(named.error("names the same argument as `token`"));
    }
    let unit = table.needed(&CALL.unit, "\"eth\"")?;
    check_unit(&table.item.section("unit"), unit, &amount)?;
    Ok(ToolMeaning::Trade { side, token: token.name, amount: amount.name, unit })
}

/// A percentage taken for a fraction would be wrong a hundredfold, and no reply would show it.
fn check_unit(item: &Item, unit: AmountUnit, amount: &Argument) -> Result<()> {
    let doubt = match (unit, amount.maximum()) {
        (AmountUnit::Percent, Some(most)) if most <= 1.0 || most > 100.0 => format!("goes up to {most}"),
        (AmountUnit::Fraction, Some(most)) if most > 1.0 => format!("goes up to {most}"),
        (AmountUnit::Fraction, _) if amount.types() == ["integer"] => "is a whole number".to_owned(),
        _ => return Ok(()),
    };
    Err(item
        .error(format!("is \"{unit}\", but in the schema `{}` {doubt}", amount.name))
        .help("a percent goes up to 100, and a fraction up to 1"))
}

/// A table inside `when` stands for the arguments inside the one that it names.
fn conditions(table: &Item, prefix: &str, tool: &Tool, when: &mut Map<String, Json>) -> Result<()> {
    for (name, item) in table.entries()? {
        let (name, value) = (format!("{prefix}{name}"), item.json()?);
        let kinds: &[&str] = match value {
            Json::Object(_) => {
                conditions(&item, &format!("{name}."), tool, when)?;
                continue;
            }
            Json::String(_) => &["string"],
            Json::Bool(_) => &["boolean"],
            _ if value.is_i64() => &["integer", "number"],
            _ => return Err(item.error("must be one word, whole number, `true` or `false`")),
        };
        if let Some(allowed) =
            tool.argument(&name, &item, kinds, &Map::new())?.choices().filter(|all| !all.contains(&value))
        {
            return Err(item
                .error(format!("is {value}, which the schema does not allow"))
                .help(format!("it allows {}", Json::from(allowed))));
        }
        when.insert(name, value);
    }
    Ok(())
}
