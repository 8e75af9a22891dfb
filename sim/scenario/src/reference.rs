//! Makes `docs/reference/scenarios.md` from `reference.md` and the declarations, and fails when the page is stale.
//!
//! A line of the template such as `{{ cohort.NAME.owners }}` becomes a table of the keys at that path, and
//! `{{ cohort.NAME#agent }}` a table of one group of them. A table with no such line is listed with the one that
//! holds it, under dotted names, so that no key can be missing from the page.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value as Json;

use crate::keys::{About, Shape, Unset, grouped};
use crate::resolved::inline;
use crate::tables::scenario::TOP;

const TEMPLATE: &str = include_str!("reference.md");
const REGENERATE: &str = "PRELAUNCH_REGENERATE";
/// The template's name for the top level.
const ROOT: &str = "top";

#[test]
fn the_page_is_up_to_date() {
    let (path, page) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/scenarios.md"), page());
    if env::var_os(REGENERATE).is_some() {
        fs::write(&path, &page).unwrap();
    }
    let stored = fs::read_to_string(&path).unwrap().replace('\r', "");
    let same = stored.lines().zip(page.lines()).take_while(|(stored, made)| stored == made).count();
    assert!(
        stored == page,
        "docs/reference/scenarios.md is stale from line {}. It is generated from sim/scenario/src/reference.md and \
         the keys in sim/scenario/src/tables. Edit those, and then run:\n\n    \
         {REGENERATE}=1 cargo test -p prelaunch-scenario --lib reference\n",
        same + 1
    );
}

fn page() -> String {
    let mut tables = Tables(TEMPLATE.lines().filter_map(slot).map(|slot| (slot, String::new())).collect());
    tables.add(&TOP.about(), "", ROOT, "");
    let line = |line| match slot(line) {
        Some(slot) => {
            assert!(!tables.0[slot].is_empty(), "the template names `{slot}`, which has no keys");
            format!("| Key | Value | Default | Meaning |\n|---|---|---|---|\n{}", tables.0[slot])
        }
        None => format!("{line}\n"),
    };
    TEMPLATE.lines().map(line).collect()
}

fn slot(line: &str) -> Option<&str> {
    line.strip_prefix("{{ ")?.strip_suffix(" }}")
}

/// The rows for each slot of the template.
struct Tables(BTreeMap<&'static str, String>);

impl Tables {
    /// `keys` are those of the table at `path`. They go in `slot` with `prefix` before their names, unless the
    /// template has a slot just for them.
    fn add(&mut self, keys: &[About], path: &str, slot: &str, prefix: &str) {
        for key in keys {
            let own = key.group.map(|group| format!("{path}#{group}")).into_iter().chain([path.to_owned()]);
            let own =
                own.filter_map(|slot| self.0.get_key_value(slot.as_str())).map(|(&slot, _)| slot).next();
            let (slot, name) = match own {
                Some(own) => (own, key.name.to_owned()),
                None => (slot, format!("{prefix}{}", key.name)),
            };
            self.0.get_mut(slot).unwrap().push_str(&row(&name, key));
            if let Some((between, inner)) = inner_keys(&key.shape) {
                let path = format!("{path}.{}{between}", key.name);
                self.add(inner, path.trim_start_matches('.'), slot, &format!("{name}{between}."));
            }
        }
    }
}

/// The keys inside a value, and what lies between them and the value's own key, such as `.NAME`.
fn inner_keys(shape: &Shape) -> Option<(String, &[About])> {
    match shape {
        Shape::Table(keys) => Some((String::new(), keys)),
        Shape::List(each) => inner_keys(each),
        Shape::Either(first, second) => inner_keys(first).or_else(|| inner_keys(second)),
        Shape::Named(name, each) => {
            inner_keys(each).map(|(between, keys)| (format!(".{name}{between}"), keys))
        }
        _ => None,
    }
}

fn row(name: &str, key: &About) -> String {
    let default = match &key.unset {
        Unset::Required => "required".to_owned(),
        Unset::Words(words) => (*words).to_owned(),
        Unset::Value(value) => as_written(value),
        Unset::Nothing => String::new(),
    };
    let mut words = key.shape.words();
    words[..1].make_ascii_uppercase();
    format!("| `{name}` | {words} | {default} | {} |\n", key.help).replace("|  |", "| |")
}

/// A default as a person would write it.
fn as_written(value: &Json) -> String {
    match (value, inline(value)) {
        (_, toml) if toml == "[]" || toml == "{}" => "none".to_owned(),
        // The resolved TOML puts an amount with a fraction in quotes, which nobody needs to do by hand.
        (Json::String(amount), _) if amount.parse::<f64>().is_ok() => format!("`{amount}`"),
        (_, toml) => format!("`{}`", grouped(toml)),
    }
}
