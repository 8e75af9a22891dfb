//! The resolved TOML, laid out as people write scenarios: a header for each section or named thing, the rest inline.
//!
//! The `toml` crate's writer sorts keys, and the order of `vars` and `extra` can reach a request.

use serde_json::Value;

use crate::Scenario;
use crate::tables::scenario::TOP;

impl Scenario {
    /// A scenario file with every default written out, and no `extends` or variants. Paths are written as they
    /// stand. Loading it gives an equal scenario. A key declared with `omit_default` is written only if it is changed.
    pub fn to_toml(&self) -> String {
        document(&TOP.write(self, &self.market.tokens))
    }
}

/// A null stands for a key that is not set.
fn document(root: &Value) -> String {
    let mut lines: Vec<String> = entries(root).filter(|(_, value)| !value.is_object()).map(line).collect();
    let mut section = |header: String, table: &Value| {
        lines.push(format!("\n[{header}]"));
        lines.extend(entries(table).map(line));
    };
    for (key, table) in entries(root).filter(|(_, value)| value.is_object()) {
        // A table of named things, such as `cohort`, holds nothing but tables.
        if entries(table).all(|(_, value)| value.is_object()) {
            entries(table).for_each(|(name, table)| section(format!("{key}.{}", self::key(name)), table));
        } else {
            section(key.clone(), table);
        }
    }
    lines.join("\n") + "\n"
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn line((name, value): (&String, &Value)) -> String {
    match value {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let rows: Vec<String> = items.iter().map(inline).collect();
            format!("{} = [\n  {},\n]", key(name), rows.join(",\n  "))
        }
        _ => format!("{} = {}", key(name), inline(value)),
    }
}

pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => {
            let pairs: Vec<String> =
                entries(value).map(|(name, value)| format!("{} = {}", key(name), inline(value))).collect();
            if pairs.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", pairs.join(", ")) }
        }
        // JSON's scalars are TOML's too, but for one character that only TOML escapes.
        scalar => scalar.to_string().replace('\u{7f}', "\\u007f"),
    }
}

pub(crate) fn key(name: &str) -> String {
    let bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if bare { name.to_owned() } else { inline(&name.into()) }
}
