//! A file of tools, in the form of any API, as a `tools` array of Chat Completions.

use serde_json::{Map, Value as Json, json};

use crate::error::Result;
use crate::keys::{Shape, file, keys, text};
use crate::read::Item;
use crate::{ApiKind, ScenarioError, TextError, read_text};

const SHAPE: &str =
    "write a list of tools, each with a name and a schema, as OpenAI, Anthropic or MCP take them";
/// Where the Responses API, Anthropic and MCP keep a tool's schema.
const SCHEMA_FIELDS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];

keys! {
    static INLINE: InlineKeys for Json = {
        /// The `tools` array itself as JSON text, in place of a file. A resolved scenario holds it in this form.
        json: String = text().required("'[...]'") => |schemas| schemas.to_string();
    };
}

/// From a file, or from `{ json = "..." }`, as a resolved scenario holds them. There is at least one.
pub(super) fn read(item: &Item, api: ApiKind) -> Result<Json> {
    let text =
        if item.is_table() { INLINE.open(item)?.read(&INLINE.json)? } else { read_text(&item.file()?)? };
    let whole: Json = serde_json::from_str(&text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1));
        let invalid = item.error(format!("is not valid JSON: {error}"));
        line.and_then(TextError::likely_cause).into_iter().fold(invalid, ScenarioError::help)
    })?;
    // An MCP server lists them under `tools`, in the `result` of its answer.
    let entries = [&whole, &whole["tools"], &whole["result"]["tools"]].into_iter().find_map(Json::as_array);
    let entries = entries.filter(|entries| !entries.is_empty());
    let entries = entries.ok_or_else(|| item.error("must hold a list of tools").help(SHAPE))?;
    let mut tools: Vec<Json> = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let no_function =
            || item.error(format!("has an entry, number {number}, that is no function")).help(SHAPE);
        let tool = converted(entry, api).ok_or_else(no_function)?;
        let name = tool["function"]["name"].as_str().ok_or_else(no_function)?;
        if tools.iter().any(|other| other["function"]["name"] == name) {
            return Err(item.error(format!("has two tools named `{name}`")));
        }
        tools.push(tool);
    }
    Ok(tools.into())
}

pub(super) fn write(schemas: &Json) -> Json {
    INLINE.write(schemas, &[])
}

pub(super) fn shape() -> Shape {
    file().or_false().shape().or(INLINE.shape())
}

/// `None` for a tool that the provider runs, such as a search, or that takes free text.
fn converted(entry: &Json, api: ApiKind) -> Option<Json> {
    if entry.get("function").is_some() {
        return (entry["type"] == "function").then(|| entry.clone());
    }
    let schema = SCHEMA_FIELDS.iter().find_map(|field| entry.get(field)).filter(|schema| schema.is_object());
    let is_function = entry["type"].is_null()
        || entry["type"] == "function"
        || entry["type"] == "custom" && schema.is_some();
    let own: &[&str] = if api == ApiKind::Anthropic { &["input_examples", "cache_control"] } else { &[] };
    let kept = ["name", "description", "strict"].iter().chain(own).map(|&name| (name, &entry[name]));
    let fields =
        kept.chain(schema.map(|schema| ("parameters", schema))).filter(|(_, field)| !field.is_null());
    let function = Map::from_iter(fields.map(|(name, field)| (name.to_owned(), field.clone())));
    is_function.then(|| json!({"type": "function", "function": function}))
}
