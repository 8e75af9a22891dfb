//! Whether a dot in a key of `[sweep]` belongs to a name, as in `cohort."v1.2".vaults`, or parts two keys, as in
//! `"market.fee"`. TOML gives both as one key.

use crate::read::Item;
use crate::source;

/// The tables whose entries the user names, each with a table of its own.
const OF_NAMED_TABLES: [&str; 4] = ["cohort", "model", "token", "window"];

/// The names that `key` stands for. It leads to `item`, below the names `above`. `None` if it is no key.
pub(crate) fn in_key(key: &str, item: &Item, above: &[String], root: &Item) -> Option<Vec<String>> {
    let is_known = |name: &str| is_written(root, above, name);
    let parts = source::dotted(key);
    let is_one_name = match above {
        [] => false,
        _ if is_known(key) => true,
        _ if key.starts_with(['"', '\'']) => false,
        [table] if OF_NAMED_TABLES.contains(&table.as_str()) => {
            item.is_table() && !parts.as_ref().is_some_and(|parts| is_known(&parts[0]))
        }
        // Its keys are symbols, with nothing below them.
        [table, _, inner] => table == "cohort" && inner == "holdings",
        _ => false,
    };
    if is_one_name { Some(vec![key.to_owned()]) } else { parts }
}

/// Whether the scenario, or one of its variants, has `name` in the table at `above`.
fn is_written(root: &Item, above: &[String], name: &str) -> bool {
    let has = |layer: &Item| {
        above
            .iter()
            .try_fold(layer.clone(), |table, key| table.get(key))
            .is_some_and(|it| it.get(name).is_some())
    };
    has(root) || root.section("variant").entries().iter().flatten().any(|(_, variant)| has(variant))
}
