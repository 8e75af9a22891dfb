//! Advice for a variable that is undefined.

use prelaunch_scenario::{nearest, suggestion};
use serde_json::Value;

/// Advice for an expression that had no value in a rendering. It may start from one of the template's own variables.
pub fn undefined_in_use(expression: &str, context: &Value) -> String {
    let root = expression.split(['.', '[']).next().unwrap_or(expression);
    match expression.rsplit_once(['.', '[']) {
        Some((owner, last)) if last.ends_with(']') => {
            format!("`{owner}` does not always have this item: test for it first, with an `if`")
        }
        Some((owner, field)) if context.get(root).is_none() || owner.contains('[') => {
            match nearest(field, field_names(context)) {
                Some(near) if near != field => format!("did you mean `{owner}.{near}`?"),
                _ => format!("`{owner}` has no such field, or is none at times"),
            }
        }
        _ => undefined(expression, context),
    }
}

/// Advice for a dotted `path` that has no value in `scope`.
pub fn undefined(path: &str, scope: &Value) -> String {
    let parts: Vec<&str> = path.split('.').collect();
    let (known, parent) = descend(&parts, scope);
    let (owner, name) = (parts[..known].join("."), parts.get(known).copied().unwrap_or_default());
    let fields = parent.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str));
    match (parent, nearest(name, fields.clone())) {
        (_, Some(near)) => format!("did you mean `{}`?", [&parts[..known], &[near]].concat().join(".")),
        (Value::Null, _) => format!("`{owner}` is none at times: put this inside {{% if {owner} %}}"),
        (Value::Array(_), _) => format!("`{owner}` is a list: use {{% for item in {owner} %}}"),
        _ if parts[0] == "vars" => format!("set it in the cohort's `vars`, or write `{path} | default(...)`"),
        (Value::Object(_), _) => {
            let elsewhere = if known == 0 { find(parts[parts.len() - 1], scope, "") } else { None };
            elsewhere.map_or_else(|| suggestion(name, fields), |near| format!("did you mean `{near}`?"))
        }
        _ => format!("`{owner}` is a plain value, with no fields"),
    }
}

/// How many of the path's parts exist, and the value of the last that does.
pub fn descend<'a>(parts: &[&str], scope: &'a Value) -> (usize, &'a Value) {
    match parts.split_first().and_then(|(first, rest)| Some((scope.get(first)?, rest))) {
        Some((inner, rest)) => {
            let (known, value) = descend(rest, inner);
            (known + 1, value)
        }
        None => (0, scope),
    }
}

pub fn field_names(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.first().map(field_names).unwrap_or_default(),
        Value::Object(fields) => {
            fields.keys().map(String::as_str).chain(fields.values().flat_map(field_names)).collect()
        }
        _ => Vec::new(),
    }
}

/// The path of a field with a name like this one, at any depth.
fn find(name: &str, scope: &Value, prefix: &str) -> Option<String> {
    let fields = scope.as_object()?;
    let here = nearest(name, fields.keys().map(String::as_str)).map(|near| format!("{prefix}{near}"));
    here.or_else(|| fields.iter().find_map(|(key, inner)| find(name, inner, &format!("{prefix}{key}."))))
}
