//! Reads a body's fields leniently: what is missing or of another type is empty.

use serde_json::Value;

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The items of a list that have this `type`.
pub(crate) fn typed<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == kind)
}

pub(crate) fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Text that is not blank.
pub(crate) fn written(value: &Value) -> Option<String> {
    string(value).filter(|text| !text.trim().is_empty())
}

/// Text as it is, and anything else as JSON.
pub(crate) fn shown(value: &Value) -> String {
    string(value).unwrap_or_else(|| value.to_string())
}

/// In lower case, with spaces for underscores.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_lowercase().replace('_', " ")
}

/// Servers refuse some of the nulls that they wrote themselves.
pub(crate) fn without_nulls(object: &Value) -> Value {
    let fields = object.as_object().into_iter().flatten();
    fields.filter(|(_, field)| !field.is_null()).map(|(name, field)| (name, field.clone())).collect()
}
