//! An OpenAI `tools` array, read only as far as a mapping must be checked against it.

use serde_json::Value as Json;

use crate::error::Result;
use crate::keys::{Shape, file, keys, text};
use crate::read::Item;
use crate::{ScenarioError, TextError, read_text, suggestion};

const SHAPE: &str = r#"write [{"type": "function", "function": {"name": ..., "parameters": {...}}}, ...]"#;

keys! {
    static INLINE: InlineKeys for Json = {
        /// The `tools` array itself as JSON text, in place of a file. A resolved scenario holds it in this form.
        json: String = text().required("'[...]'") => |schemas| schemas.to_string();
    };
}

pub(super) struct Tool<'a> {
    pub name: &'a str,
    parameters: &'a Json,
}

pub(super) struct Argument<'a> {
    pub name: &'a str,
    /// Its schema, or the alternatives of that.
    forms: Vec<&'a Json>,
}

/// From a file, or from `{ json = "..." }`, as a resolved scenario holds them.
pub(super) fn read(item: &Item) -> Result<Json> {
    let text =
        if item.is_table() { INLINE.open(item)?.read(&INLINE.json)? } else { read_text(&item.file()?)? };
    serde_json::from_str(&text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1));
        let invalid = item.error(format!("is not valid JSON: {error}"));
        line.and_then(TextError::likely_cause).into_iter().fold(invalid, ScenarioError::help)
    })
}

pub(super) fn write(schemas: &Json) -> Json {
    INLINE.write(schemas, &[])
}

pub(super) fn shape() -> Shape {
    file().or_false().shape().or(INLINE.shape())
}

/// There is at least one.
pub(super) fn tools<'a>(schemas: &'a Json, item: &Item) -> Result<Vec<Tool<'a>>> {
    let entries = schemas.as_array().filter(|entries| !entries.is_empty());
    let entries = entries.ok_or_else(|| item.error("must hold a list of tools").help(SHAPE))?;
    let mut tools: Vec<Tool> = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let Some(name) = entry["function"]["name"].as_str().filter(|_| entry["type"] == "function") else {
            return Err(item
                .error(format!("has an entry, number {number}, that is no function"))
                .help(SHAPE));
        };
        if tools.iter().any(|tool| tool.name == name) {
            return Err(item.error(format!("has two tools named `{name}`")));
        }
        tools.push(Tool { name, parameters: &entry["function"]["parameters"] });
    }
    Ok(tools)
}

impl<'a> Tool<'a> {
    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> + '_ {
        self.parameters["properties"].as_object().into_iter().flatten().map(|(name, schema)| {
            let schema = self.resolve(schema);
            let forms = match ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array()) {
                Some(forms) => forms.iter().map(|form| self.resolve(form)).collect(),
                None => vec![schema],
            };
            Argument { name, forms: forms.into_iter().filter(|form| form["type"] != "null").collect() }
        })
    }

    /// The argument that `item` names, which must be able to hold one of `kinds`.
    pub fn named_by(&self, item: &Item, kinds: &[&str]) -> Result<Argument<'a>> {
        self.argument(item.text()?, item, kinds)
    }

    pub fn argument(&self, name: &str, item: &Item, kinds: &[&str]) -> Result<Argument<'a>> {
        let Some(argument) = self.arguments().find(|argument| argument.name == name) else {
            return Err(item
                .error(format!("names `{name}`, which is no argument of `{}`", self.name))
                .help(suggestion(name, self.arguments().map(|argument| argument.name))));
        };
        let types = argument.types();
        if !types.is_empty() && !types.iter().any(|stated| kinds.contains(stated)) {
            let (stated, wanted) = (types.join(" or "), kinds.join(" or "));
            return Err(item.error(format!("needs the type {wanted}, and `{name}` has the type {stated}")));
        }
        Ok(argument)
    }

    /// Schema generators put an enum under `$defs`, and refer to it.
    fn resolve(&self, schema: &'a Json) -> &'a Json {
        let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        pointer.and_then(|pointer| self.parameters.pointer(pointer)).unwrap_or(schema)
    }
}

impl Argument<'_> {
    /// Empty if the schema does not say.
    pub fn types(&self) -> Vec<&str> {
        let stated = self.forms.iter().map(|form| &form["type"]);
        let each = stated.flat_map(|kind| kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice));
        each.filter_map(Json::as_str).filter(|&kind| kind != "null").collect()
    }

    /// Every value that it can have, if the schema lists them.
    pub fn choices(&self) -> Option<Vec<Json>> {
        let listed = |form: &&Json| {
            let constant = || form.get("const").map(|value| vec![value.clone()]);
            let truth = || (form["type"] == "boolean").then(|| vec![true.into(), false.into()]);
            form["enum"].as_array().cloned().or_else(constant).or_else(truth)
        };
        Some(self.forms.iter().map(listed).collect::<Option<Vec<_>>>()?.concat())
    }

    pub fn maximum(&self) -> Option<f64> {
        self.forms.iter().find_map(|form| form["maximum"].as_f64().or(form["exclusiveMaximum"].as_f64()))
    }
}
