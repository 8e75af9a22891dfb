//! Holds the crates to the table under "Crates" in `docs/architecture.md`, and that table to the crates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

const PAGE: &str = include_str!("../../../../docs/architecture.md");

/// What stands for each thing that a crate must not know: its crates, by their places or their names.
const SIGNS: &[(&str, &[&str])] = &[
    ("the engine", &["sim/engine"]),
    ("how to run anything", &["sim/engine", "sim/chain", "sim/llm"]),
    ("i/o", &["sim/store", "sim/llm", "tokio", "reqwest", "rusqlite", "parquet"]),
    ("models", &["sim/llm"]),
    ("markets", &["sim/market", "sim/pool", "sim/chain"]),
    ("http", &["sim/llm", "reqwest"]),
    ("agents", &["agents"]),
    ("scenarios", &["sim/scenario"]),
    ("revm", &["revm"]),
    ("python", &["pyo3", "numpy"]),
    ("printing", &["clap", "comfy-table", "indicatif"]),
];

/// The crates at the top reach the market through others, and a world on a user's hook holds a chain. So here only what
/// a crate names itself can be held against it.
const DIRECT_SIGNS: &[(&str, &[&str])] = &[
    ("the market's rules", &["sim/engine", "sim/pool", "sim/chain"]),
    ("the chain", &["sim/chain", "contracts"]),
];

/// Each crate's place, and what it depends on outside its tests: ours by their places, and others by their names.
static CRATES: LazyLock<BTreeMap<String, BTreeSet<String>>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().expect("cargo starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).expect("cargo prints JSON");

    let list = |value: &Value| value.as_array().expect("a list").clone();
    let text = |value: &Value| value.as_str().expect("a string").to_owned();
    let place = |path: &Value| {
        let path = text(path);
        let path = Path::new(path.trim_end_matches("Cargo.toml"));
        let within = path.strip_prefix(text(&metadata["workspace_root"])).expect("a crate of the workspace");
        within.to_string_lossy().replace('\\', "/")
    };
    let name = |dependency: &Value| dependency.get("path").map_or_else(|| text(&dependency["name"]), place);
    let entry = |package: &Value| {
        let shipped = list(&package["dependencies"]).into_iter().filter(|it| it["kind"] != "dev");
        (place(&package["manifest_path"]), shipped.map(|it| name(&it)).collect())
    };
    list(&metadata["packages"]).iter().map(entry).collect()
});

/// From the top: each place, and the things that it must not know.
fn table() -> Vec<(&'static str, Vec<String>)> {
    let section =
        PAGE.split("\n## ").find(|section| section.starts_with("Crates")).expect("a section on crates");
    let rows = section.lines().filter(|line| line.starts_with("| `")).map(|line| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let things = cells[3].split(", ").filter(|thing| !thing.is_empty());
        (cells[1].trim_matches('`'), things.map(|thing| thing.trim_matches('`').to_lowercase()).collect())
    });
    rows.collect()
}

/// All that a crate names, or that one of ours beneath it does.
fn reach(place: &str) -> BTreeSet<&'static str> {
    let named = CRATES.get(place).into_iter().flatten();
    named.flat_map(|name| reach(name).into_iter().chain([name.as_str()])).collect()
}

#[test]
fn the_table_lists_every_crate_once() {
    let mut listed: Vec<&str> = table().into_iter().map(|(place, _)| place).collect();
    listed.sort_unstable();
    assert_eq!(listed, CRATES.keys().collect::<Vec<_>>());
}

#[test]
fn a_crate_depends_only_on_those_below_it() {
    let table = table();
    for (row, (place, _)) in table.iter().enumerate() {
        for (above, _) in &table[..row] {
            assert!(!CRATES[*place].contains(*above), "{place} depends on {above}, which is above it");
        }
    }
}

#[test]
fn no_crate_depends_on_what_it_must_not_know() {
    let signs = |list: &[(&str, &'static [&'static str])], thing: &str| {
        list.iter().find(|(name, _)| *name == thing).map(|(_, signs)| signs.to_vec())
    };
    for (place, things) in table() {
        let named: BTreeSet<&str> = CRATES[place].iter().map(String::as_str).collect();
        for thing in &things {
            let (signs, known) = match (thing.as_str(), signs(SIGNS, thing), signs(DIRECT_SIGNS, thing)) {
                (_, Some(signs), _) => (signs, reach(place)),
                (_, _, Some(signs)) => (signs, named.clone()),
                ("any other crate", ..) => (CRATES.keys().map(String::as_str).collect(), reach(place)),
                (other, ..) if CRATES.contains_key(other) => (vec![other], reach(place)),
                // No crate stands for these.
                ("vaults", ..) => continue,
                _ => panic!("add to SIGNS what would show that {place} knows {thing:?}"),
            };
            let found: Vec<&str> = signs.into_iter().filter(|sign| known.contains(sign)).collect();
            assert!(found.is_empty(), "{place} must not know {thing}, and depends on {found:?}");
        }
    }
}

#[test]
fn only_the_chain_names_revm() {
    let names_revm = |place: &&String| CRATES[*place].iter().any(|name| name.starts_with("revm"));
    assert_eq!(CRATES.keys().filter(names_revm).collect::<Vec<_>>(), ["sim/chain"]);
}

/// This holds whatever the table comes to say. The chain needs `sim/pool` to open its pools, so the audit reaches it.
#[test]
fn the_audit_shares_no_code_with_what_it_checks() {
    for checked in ["sim/results", "sim/drive", "sim/analysis", "sim/engine", "sim/market", "agents"] {
        assert!(CRATES.contains_key(checked) && !reach("sim/audit").contains(checked), "{checked}");
    }
    assert!(CRATES["sim/audit"].contains("sim/chain"));
    assert!(!CRATES["sim/audit"].contains("sim/pool") && !CRATES["sim/audit"].contains("uniswap_v3_math"));
}
