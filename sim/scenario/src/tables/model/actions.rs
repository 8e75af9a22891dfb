//! `tools` and `actions` in `[model.NAME]`. Every call that the schemas allow must have exactly one meaning.

use prelaunch_core::Side;
use serde_json::{Map, Value as Json};

use super::MODEL;
use super::schemas::{self, Argument, Tool};
use crate::error::Result;
use crate::keys::{Key, Table, by_hand, free_table, keys, keyword, text};
use crate::read::Item;
use crate::{AmountUnit, OwnTools, ReplyMode, ToolMapping, ToolMeaning, suggestion};

keys! {
    static ACTIONS: ActionsKeys for OwnTools = {
        /// The calls that buy. There must be at least one.
        buy: Json = by_hand(|| CALL.shape().list()) => |tools| calls(tools, "buy");
        /// The calls that sell. There must be at least one.
        sell: Json = like_buy() => |tools| calls(tools, "sell");
        /// The calls that neither buy nor sell. There must be at least one.
        observe: Json = like_buy() => |tools| calls(tools, "observe");
        /// The calls that the market has nothing for. They count as invalid replies.
        unsupported: Json = like_buy() => |tools| calls(tools, "unsupported");
    };
}

keys! {
    static CALL: CallKeys for ToolMapping = {
        /// The name of the tool that is called.
        tool: String = text().required("\"buy\"") => |call| call.tool.clone();
        /// The values that its arguments must have, such as `{ side = "buy" }`.
        when: Map<String, Json> = free_table().or(Map::new()) => |call| call.when.clone();
        /// The argument that holds the token's symbol. A buy or a sell needs it.
        token: Option<String> = text().optional() => |call| match &call.meaning {
            ToolMeaning::Trade { token, .. } => Some(token.clone()),
            _ => None,
        };
        /// The argument that holds the size of the trade. A buy or a sell needs it.
        amount: Option<String> = text().optional() => |call| match &call.meaning {
            ToolMeaning::Trade { amount, .. } => Some(amount.clone()),
            _ => None,
        };
        /// The [unit](models.md#your-own-tools) of that size. A buy or a sell needs it.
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
        None => return model.refuse(&["actions"], "without `tools`").map(|()| None),
    };
    if model.read(&MODEL.reply)? == ReplyMode::Json {
        return Err(file
            .key_error("cannot be sent when `reply` is \"json\", since such a request has no tools")
            .help("set `reply = \"tools\"`, or set `tools = false` to use the built-in actions"));
    }
    let schemas = schemas::read(&file)?;
    let tools = schemas::tools(&schemas, &file)?;
    let example = r#"{ buy = { tool = "buy", token = "ticker", amount = "size", unit = "eth" } }"#;
    let item = model.require("actions", example)?;
    let actions = ACTIONS.open(&item)?;
    let mut mappings: Vec<ToolMapping> = Vec::new();
    for &key in ACTIONS.names() {
        let entries = actions.list(key, MOST_MAPPINGS)?;
        if entries.is_empty() && key != "unsupported" {
            return Err(item
                .key_error(format!("needs `{key}`"))
                .help("a model must be able to buy, to sell and to do neither, or its choices mean little"));
        }
        for entry in entries {
            let mapping = mapping(&entry, key, &tools)?;
            if let Some(other) = mappings.iter().find(|other| overlap(other, &mapping)) {
                return Err(entry
                    .error(format!("fits the same calls as `{}`", other.meaning.key()))
                    .help("tell them apart by one argument, as in `when = { side = \"buy\" }`"));
            }
            mappings.push(mapping);
        }
    }
    if let Some(call) = tools.iter().find_map(|tool| unmapped(tool, &mappings)) {
        return Err(item.key_error(format!("does not say what {call} means")).help(
            "add it to `buy`, `sell` or `observe`, or to `unsupported` to count it as an invalid reply",
        ));
    }
    Ok(Some(OwnTools { schemas, mappings }))
}

fn like_buy() -> Key<Json> {
    by_hand(|| CALL.shape().list().called("the same as `buy`"))
}

fn calls(tools: &OwnTools, key: &str) -> Json {
    tools.mappings.iter().filter(|call| call.meaning.key() == key).map(|call| CALL.write(call, &[])).collect()
}

fn mapping(item: &Item, key: &str, tools: &[Tool]) -> Result<ToolMapping> {
    let table = CALL.open(item)?;
    let named = table.require("tool", &format!("\"{}\"", tools[0].name))?;
    let name = named.text()?;
    let tool = tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
        named
            .error(format!("names `{name}`, and there is no such tool"))
            .help(suggestion(name, tools.iter().map(|tool| tool.name)))
    })?;
    let meaning = match Side::from_name(key) {
        Some(side) => trade(&table, side, tool)?,
        None => {
            table.refuse(&TRADE_KEYS, &format!("by `{key}`"))?;
            if key == "observe" { ToolMeaning::Observe } else { ToolMeaning::Unsupported }
        }
    };
    let text = |key| {
        let argument = table.get(key).map(|item| tool.named_by(&item, &["string"])).transpose();
        argument.map(|argument| argument.map(|argument| argument.name.to_owned()))
    };
    Ok(ToolMapping {
        tool: name.to_owned(),
        when: conditions(&item.section("when"), tool)?,
        meaning,
        reason: text("reason")?,
        strategy: text("strategy")?,
    })
}

fn trade(table: &Table, side: Side, tool: &Tool) -> Result<ToolMeaning> {
    let named = table.require("token", "\"ticker\"")?;
    let token = tool.named_by(&named, &["string"])?;
    if let Some(allowed) = token.choices() {
        let offered = |symbol: &str| {
            let mut names = allowed.iter().filter_map(Json::as_str);
            names.any(|name| name.trim_start_matches('$').eq_ignore_ascii_case(symbol))
        };
        if let Some(missing) = named.scope.tokens.iter().find(|token| !offered(&token.symbol)) {
            return Err(named
                .error(format!("names an argument whose `enum` lacks the token {}", missing.symbol))
                .help("make `market.tokens` and the schema agree"));
        }
    }
    let named = table.require("amount", "\"amount_eth\"")?;
    let amount = tool.named_by(&named, &["number", "integer", "string"])?;
    if amount.name == token.name {
        return Err(named.error("names the same argument as `token`"));
    }
    let unit = table.needed(&CALL.unit, "\"eth\"")?;
    check_unit(&table.item.section("unit"), unit, &amount)?;
    Ok(ToolMeaning::Trade { side, token: token.name.to_owned(), amount: amount.name.to_owned(), unit })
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

fn conditions(table: &Item, tool: &Tool) -> Result<Map<String, Json>> {
    let condition = |(name, item): (&str, Item)| {
        let value = item.json()?;
        let kinds: &[&str] = match value {
            Json::String(_) => &["string"],
            Json::Bool(_) => &["boolean"],
            _ if value.is_i64() => &["integer", "number"],
            _ => return Err(item.error("must be one word, whole number, `true` or `false`")),
        };
        match tool.argument(name, &item, kinds)?.choices() {
            Some(allowed) if !allowed.contains(&value) => Err(item
                .error(format!("is {value}, which the schema does not allow"))
                .help(format!("it allows {}", Json::from(allowed)))),
            _ => Ok((name.to_owned(), value)),
        }
    };
    table.entries()?.into_iter().map(condition).collect()
}

fn overlap(a: &ToolMapping, b: &ToolMapping) -> bool {
    a.tool == b.tool && a.when.iter().all(|(name, value)| b.when.get(name).is_none_or(|other| other == value))
}

/// A call that the schema spells out and no mapping fits, in words.
fn unmapped(tool: &Tool, mappings: &[ToolMapping]) -> Option<String> {
    let own: Vec<&ToolMapping> = mappings.iter().filter(|mapping| mapping.tool == tool.name).collect();
    let selects = |argument: &Argument| own.iter().any(|mapping| mapping.when.contains_key(argument.name));
    let selectors: Vec<Argument> = tool.arguments().filter(selects).collect();
    let values = gap(&own, &selectors)?;
    let with = if values.is_empty() { "" } else { " with " };
    Some(format!("`{}`{with}{}", tool.name, values.join(" and ")))
}

/// Values of the selectors that leave none of the mappings standing.
fn gap(mappings: &[&ToolMapping], selectors: &[Argument]) -> Option<Vec<String>> {
    if mappings.is_empty() {
        return Some(Vec::new());
    }
    let (first, rest) = selectors.split_first()?;
    let choices = first.choices().filter(|_| mappings.iter().any(|each| each.when.contains_key(first.name)));
    let Some(choices) = choices else { return gap(mappings, rest) };
    choices.iter().filter(|value| !value.is_null()).find_map(|value| {
        let fits = |mapping: &&ToolMapping| mapping.when.get(first.name).is_none_or(|wanted| wanted == value);
        let others = gap(&mappings.iter().copied().filter(fits).collect::<Vec<_>>(), rest)?;
        Some([vec![format!("{} = {value}", first.name)], others].concat())
    })
}
