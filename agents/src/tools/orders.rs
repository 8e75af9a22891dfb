//! The orders in a reply's calls to the user's own tools. A call may hold one, a list of them, or none.

use prelaunch_core::ReplyFault;
use prelaunch_scenario::{OwnTools, argument};
use serde_json::Value;

use crate::lookups::lookup_name;
use crate::reply::{ParsedCall, bare_name};

/// One for each order, in which no list stands between a mapping and its arguments. There is at least one.
///
/// Lookups beside a decision are passed over, since the user's own loop would place that order too.
pub fn orders(mut calls: Vec<ParsedCall>, own: &OwnTools) -> Result<Vec<ParsedCall>, ReplyFault> {
    let made = calls.len();
    calls.retain(|call| lookup_name(&call.name, own).is_none());
    if calls.is_empty() {
        return Err(ReplyFault::TooManyTurns);
    }
    let had_lookups = calls.len() < made;
    let each = calls
        .into_iter()
        .flat_map(|call| split(ParsedCall { recovered: call.recovered || had_lookups, ..call }, own));
    Ok(each.collect())
}

/// Whether the call's order is null or an empty list, which is to make no trade.
pub(super) fn is_empty(call: &ParsedCall, own: &OwnTools) -> bool {
    containers(call, own).iter().any(|path| match call.arguments.pointer(&pointer(path)) {
        Some(Value::Array(orders)) => orders.is_empty(),
        found => found == Some(&Value::Null) && holds_all(call, own, path),
    })
}

/// Whether every argument that decides the call's meaning is inside this one.
fn holds_all(call: &ParsedCall, own: &OwnTools, path: &str) -> bool {
    deciding(call, own).all(|inner| inner.strip_prefix(path).is_some_and(|rest| rest.starts_with('.')))
}

fn split(mut call: ParsedCall, own: &OwnTools) -> Vec<ParsedCall> {
    for path in containers(&call, own) {
        let Some(value) = call.arguments.pointer_mut(&pointer(path)) else { continue };
        // Models often write an inner object as JSON text.
        let inner = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        if let Some(inner) = inner.filter(|inner| inner.is_object() || inner.is_array()) {
            (*value, call.recovered) = (inner, true);
        }
        let is_orders = |value: &&mut Value| {
            value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(Value::is_object))
        };
        if let Some(Value::Array(listed)) = Some(value).filter(is_orders).map(Value::take) {
            let alone = |order| {
                let mut alone = call.clone();
                *alone.arguments.pointer_mut(&pointer(path)).expect("the list was there") = order;
                split(alone, own)
            };
            return listed.into_iter().flat_map(alone).collect();
        }
    }
    vec![call]
}

fn deciding<'a>(call: &ParsedCall, own: &'a OwnTools) -> impl Iterator<Item = &'a String> {
    let named =
        own.mappings.iter().filter(|mapping| mapping.tool.eq_ignore_ascii_case(bare_name(&call.name)));
    named.flat_map(|mapping| mapping.deciding_arguments())
}

/// The arguments that the deciding ones are inside, outermost first.
fn containers<'a>(call: &ParsedCall, own: &'a OwnTools) -> Vec<&'a str> {
    let unmet = deciding(call, own).filter(|path| argument(&call.arguments, path).is_null());
    let mut paths = Vec::from_iter(unmet.flat_map(|path| path.match_indices('.').map(|(at, _)| &path[..at])));
    paths.sort_unstable();
    paths.dedup();
    paths
}

fn pointer(path: &str) -> String {
    format!("/{}", path.replace('~', "~0").replace('/', "~1").replace('.', "/"))
}
