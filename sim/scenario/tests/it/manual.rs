//! Holds `docs/reference/scenarios.md` to what the reader does.

use std::collections::BTreeSet;

use crate::{every_key, study};

const MANUAL: &str = include_str!("../../../../docs/reference/scenarios.md");

#[test]
fn its_examples_load_together_without_a_warning() {
    let blocks = MANUAL.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    assert_eq!(study(&blocks.collect::<String>(), &[]).unwrap().warnings, [""; 0]);
}

#[test]
fn it_names_every_key() {
    fn keys<'a>(value: &'a toml::Value, found: &mut BTreeSet<&'a str>) {
        value.as_array().into_iter().flatten().for_each(|item| keys(item, found));
        for (key, inner) in value.as_table().into_iter().flatten() {
            found.insert(key);
            match (key.as_str(), inner.as_table()) {
                ("vars" | "extra" | "headers" | "holdings", _) => {}
                ("cohort" | "model" | "token" | "window", Some(named)) => {
                    named.values().for_each(|each| keys(each, found))
                }
                _ => keys(inner, found),
            }
        }
    }
    let (all, mut found) = (toml::Value::Table(every_key().parse().unwrap()), BTreeSet::new());
    keys(&all, &mut found);
    let in_code = MANUAL.split('`').skip(1).step_by(2);
    let named: BTreeSet<&str> =
        in_code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    assert!(found.len() > 80);
    assert_eq!(found.difference(&named).collect::<Vec<_>>(), [&""; 0]);
}
