//! Which variables a prompt shows. A fit looks for habits among those alone.

use std::collections::BTreeSet;

use prelaunch_scenario::{Cohort, Memory, MemoryFilter, Scenario};
use serde_json::Value;

use super::{Compiled, Vars, context, synthetic};
use crate::pattern::pattern;

/// It errs toward too many, since a variable that is left out could never explain a habit.
///
/// A variable counts if the template names it, in whatever branch, or if the text changes without it, as under `tojson`.
pub fn reads(prompt: &Compiled, scenario: &Scenario, cohort: &Cohort, vars: &Vars) -> BTreeSet<String> {
    let memory = Memory { length: usize::MAX, filter: MemoryFilter::All };
    let full = context(&synthetic::fullest(scenario, cohort), memory, vars);
    let code = prompt.sources.iter().flat_map(|source| &source.tags).map(|tag| tag.code.as_str());
    // A tag's code has no strings, and those name fields too, as in `sort(attribute="holders")`.
    let quoted =
        prompt.sources.iter().flat_map(|source| pattern!(r#"["'][\w.]+["']"#).find_iter(&source.text));
    let names = code.chain(quoted.map(|string| string.as_str()));
    let named =
        BTreeSet::from_iter(names.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')));
    let render = |context: &Value| prompt.engine.render(&prompt.sources, context).ok();
    let whole = render(&full);
    let is_read = |path: &Vec<&str>| {
        path.iter().all(|part| named.contains(part)) || {
            let mut without = full.clone();
            remove(&mut without, path);
            render(&without) != whole
        }
    };
    let is_offered =
        |path: &Vec<&str>| path[0] != "vars" && (path[0] != "memory" || cohort.memory.length > 0);
    paths(&full).into_iter().filter(is_offered).filter(is_read).map(|path| path.join(".")).collect()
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
