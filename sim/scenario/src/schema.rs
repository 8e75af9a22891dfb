//! A JSON Schema of scenarios, for editors. It is made from the declarations in `tables`.
//!
//! It knows every key, the kind of its value and its default. It requires no key, since a file may be one layer of
//! several, and it leaves ranges and what one key means for another to the reader.

use serde_json::{Map, Value, json};

use crate::keys::{About, Shape, Unset};
use crate::tables::scenario::TOP;

/// Of draft 7, which is the latest that editors of TOML read.
pub fn json_schema() -> Value {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "prelaunch scenario",
        "description": "A market, the vaults in it and the variants to compare. `prelaunch validate` checks more.",
    });
    for (key, value) in of(&TOP.shape()).as_object().into_iter().flatten() {
        schema[key] = value.clone();
    }
    schema["definitions"] = definitions();
    schema
}

/// Each takes all that the reader does, such as a number in quotes.
fn definitions() -> Value {
    let zero = json!({ "enum": [0, "0"] });
    json!({
        "number": { "type": ["number", "string"], "pattern": r"^\s*[-+]?[0-9._]+([eE][-+]?[0-9]+)?\s*%?\s*$" },
        "percentage": { "anyOf": [{ "type": "string", "pattern": r"^[^,]*[0-9.]\s*[%％]\s*$" }, zero] },
        "time": { "anyOf": [{ "type": "string", "pattern": r"^\s*[0-9][^,]*[A-Za-z]\s*$" }, zero] },
    })
}

fn of(shape: &Shape) -> Value {
    match shape {
        Shape::Number(_) => json!({ "$ref": "#/definitions/number" }),
        Shape::Percentage(_) => json!({ "$ref": "#/definitions/percentage" }),
        Shape::Time(_) => json!({ "$ref": "#/definitions/time" }),
        Shape::Text(_) => json!({ "type": ["string", "number"] }),
        Shape::Switch => json!({ "anyOf": [{ "type": "boolean" }, keyword(&["true", "false"])] }),
        Shape::False => json!({ "const": false }),
        Shape::Keyword(names) => keyword(names),
        Shape::List(each) => {
            let each = of(each);
            json!({ "anyOf": [{ "type": "array", "items": each }, each] })
        }
        Shape::Either(first, second) => json!({ "anyOf": [of(first), of(second)] }),
        Shape::Table(keys) => {
            let properties: Map<_, _> = keys.iter().map(|key| (key.name.to_owned(), property(key))).collect();
            json!({ "type": "object", "properties": properties, "additionalProperties": false })
        }
        Shape::Named(_, each) => json!({ "type": "object", "additionalProperties": of(each) }),
        Shape::FreeTable => json!({ "type": "object" }),
        Shape::Anything => json!({}),
        Shape::SameAs(key) => json!({ "$ref": format!("#/properties/{key}") }),
        Shape::Called(_, shape) => of(shape),
    }
}

fn property(key: &About) -> Value {
    let kind = of(&key.shape);
    // Draft 7 ignores whatever stands beside a `$ref`.
    let mut property = if kind.get("$ref").is_some() { json!({ "allOf": [kind] }) } else { kind };
    let unset = match &key.unset {
        Unset::Required => " It is required.".to_owned(),
        Unset::Words(words) => format!(" Default: {words}."),
        Unset::Value(_) | Unset::Nothing => String::new(),
    };
    property["description"] =
        without_links(&format!("{} It takes {}.{unset}", key.help, key.shape.words())).into();
    if let Unset::Value(default) = &key.unset {
        property["default"] = default.clone();
    }
    property
}

/// An editor offers the `enum`, and the pattern lets other letter cases through.
fn keyword(names: &[&str]) -> Value {
    let any_case = |c: char| match c.to_ascii_uppercase() {
        upper if upper != c => format!("[{c}{upper}]"),
        _ => c.to_string(),
    };
    let pattern = format!("^({})$", names.join("|").chars().map(any_case).collect::<String>());
    json!({ "anyOf": [{ "enum": names }, { "type": "string", "pattern": pattern }] })
}

/// Keeps the text of each Markdown link, whose target means something only inside the manual.
fn without_links(markdown: &str) -> String {
    let link =
        markdown.split_once("](").and_then(|(left, right)| left.rsplit_once('[').zip(right.split_once(')')));
    match link {
        Some(((before, text), (_, after))) => format!("{before}{text}{}", without_links(after)),
        None => markdown.to_owned(),
    }
}
