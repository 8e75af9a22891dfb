//! Which variables a prompt shows. A fit looks for habits among those alone.

use std::collections::BTreeSet;

use prelaunch_scenario::{Cohort, Scenario};
use serde_json::Value;

use super::check::WHOLE_MEMORY;
use super::{Compiled, Vars, synthetic};
use crate::pattern::pattern;

/// A fit has features only of the rows of tables, so these count as the fields of a token that they reveal.
const REVEALING: [(&str, &[&str]); 5] = [
    ("candles", &["symbol", "price_eth", "change_5m", "change_1h", "volume_5m_eth", "volume_1h_eth"]),
    ("buy_quote", &["symbol", "price_eth", "pool_eth"]),
    ("sell_quote", &["symbol", "price_eth", "pool_eth"]),
    ("find_token", &["symbol"]),
    ("pools", &["symbol", "buy_fee_pct", "sell_fee_pct"]),
];

/// It errs toward too many, since a variable that is left out could never explain a habit.
///
/// A variable counts if the template names it, in whatever branch, or if the text changes without it, as under `tojson`.
pub fn reads(
    prompt: &Compiled,
    scenario: &Scenario,
    cohort: &Cohort,
    vars: &Vars,
    args: Option<Value>,
) -> BTreeSet<String> {
    let fullest = synthetic::fullest(scenario, cohort);
    let view = prompt.view(&fullest, WHOLE_MEMORY, vars, args);
    let code = prompt.sources.iter().flat_map(|source| &source.tags).map(|tag| tag.code.as_str());
    // A tag's code has no strings, and those name fields too, as in `sort(attribute="holders")`.
    let quoted =
        prompt.sources.iter().flat_map(|source| pattern!(r#"["'][\w.]+["']"#).find_iter(&source.text));
    let names = code.chain(quoted.map(|string| string.as_str()));
    let named =
        BTreeSet::from_iter(names.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')));
    let whole = prompt.render(&view).ok();
    // A row that `find_token` gives may be written whole, and is no part of the context.
    let is_found = |path: &[&str]| {
        named.contains("find_token")
            && path.starts_with(&["market", "tokens"])
            && (named.contains(path[2]) || named.contains("tojson"))
    };
    let is_read = |path: &Vec<&str>| {
        path.iter().all(|part| named.contains(part)) || is_found(path) || {
            let mut without = view.clone();
            remove(&mut without.context, path);
            prompt.render(&without).ok() != whole
        }
    };
    let is_offered = |path: &Vec<&str>| {
        !["vars", "args", "aliases", "candles", "pools"].contains(&path[0])
            && (path[0] != "memory" || cohort.memory.length > 0)
    };
    let revealed = REVEALING
        .iter()
        .filter(|(name, _)| prompt.sources.words().any(|word| word == *name))
        .flat_map(|(_, fields)| *fields);
    let read = paths(&view.context).into_iter().filter(is_offered).filter(is_read).map(|path| path.join("."));
    read.chain(revealed.map(|field| format!("market.tokens.{field}"))).collect()
}

/// To each value that is no table. The items of a list share their paths.
fn paths(value: &Value) -> Vec<Vec<&str>> {
    match value {
        Value::Array(items) => items.first().map(paths).unwrap_or_default(),
        Value::Object(fields) => {
            let inner =
                fields.iter().flat_map(|(key, inner)| paths(inner).into_iter().map(move |rest| (key, rest)));
            inner.map(|(key, rest)| [vec![key.as_str()], rest].concat()).collect()
        }
        _ => vec![Vec::new()],
    }
}

fn remove(value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| remove(item, path)),
        (Value::Object(fields), [last]) => _ = fields.shift_remove(*last),
        (Value::Object(fields), [first, rest @ ..]) => {
            fields.get_mut(*first).into_iter().for_each(|inner| remove(inner, rest));
        }
        _ => {}
    }
}
