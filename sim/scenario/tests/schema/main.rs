//! Holds the JSON Schema to the reader, which lists its keys and keywords when it is given an unknown one.

#![cfg(test)]

use std::collections::BTreeSet;
use std::path::Path;

use prelaunch_scenario::schema::json_schema;
use prelaunch_scenario::{Scenario, Study};
use serde_json::Value as Json;
use toml::Value;

/// Near no name, so that the reader suggests none.
const UNKNOWN: &str = "zzzzzzzzzzzz";

/// It reaches the tables that `every_key.toml` does not.
const THE_REST: &str = r#"
duration = "1d"
experiment = { primary = "herding", margin.herding = 0.1 }
gate = [{ metric = "herding", max = 1 }]
cohort.pilot = { vaults = 1, agent = "llm", model = "own", rollout.vars.tone = "dry" }
cohort.crowd = { vaults = 2, strategies_from = { file = "{folder}/tests/schema/owners.csv", priority = "low" } }
bot.early = { kind = "sniper", hold = "5m" }
model.program = { command = ["agent"], watch.hash = "9f2c" }

[model.own]
url = "http://127.0.0.1:9"
name = "small"
price = { input = 1, output = 1 }
tools.json = """[{"type": "function", "function": {"name": "act", "parameters": {"properties":
    {"side": {"enum": ["buy", "sell", "hold", "ask"]}, "what": {}, "size": {}}}}}]"""
actions.buy = { tool = "act", when.side = "buy", token = "what", amount = "size", unit = "eth" }
actions.sell = { tool = "act", when.side = "sell", token = "what", amount = "size", unit = "eth" }
actions.observe = { tool = "act", when.side = "hold" }
actions.unsupported = { tool = "act", when.side = "ask" }
"#;

/// Apart, since its names are among those that a reader would list for a metric.
const OWN_METRICS: &str =
    "duration = '1d'\ncohort.crowd.vaults = 1\nmetric.size.mean = 'spend_pct'\nlabel.fomo.matches = 'fomo'";

const OWN_MARKET: &str = r#"
duration = "1d"
cohort.crowd.vaults = 1
token.OTTER = { launch_at = "1h", launch_fee = { start = "50%", decays_over = "1m" }, ranges = [{ from = 1, to = 2 }] }
[market.hook]
artefact = "{folder}/../../contracts/artefacts/SellTaxHook.json"
args = ["$pool_manager", 1]
flags = "0x0044"
setup = [{ function = "setLargestBuy", args = [1], at = "start" }]
"#;

fn scenarios() -> [Value; 4] {
    let folder = env!("CARGO_MANIFEST_DIR").replace('\\', "/");
    [include_str!("../it/every_key.toml"), THE_REST, OWN_METRICS, OWN_MARKET]
        .map(|text| Value::Table(text.replace("{folder}", &folder).parse().unwrap()))
}

fn refusal(scenario: &Value) -> Option<String> {
    let text = toml::to_string(scenario).unwrap();
    Study::parse(&text, Path::new(""), &[]).err().map(|error| error.to_string())
}

/// A kind, and the alternatives within it.
fn forms(kind: &Json) -> Vec<&Json> {
    kind["anyOf"].as_array().into_iter().flatten().flat_map(forms).chain([kind]).collect()
}

fn keys(table: &Json) -> BTreeSet<&str> {
    table["properties"].as_object().unwrap().keys().map(String::as_str).collect()
}

struct Walk<'a> {
    scenario: &'a Value,
    /// The keys of each table that has been compared.
    compared: &'a mut BTreeSet<String>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &[&str], value: &Value, kind: &Json) {
        let forms = forms(kind);
        let form = |key: &str| forms.iter().find(|form| form.get(key).is_some());
        match value {
            Value::Array(items) => {
                let each = &form("items").unwrap_or_else(|| panic!("{path:?} takes a list"))["items"];
                for (at, item) in items.iter().enumerate() {
                    self.visit(&[path, &[&at.to_string()]].concat(), item, each);
                }
            }
            Value::Table(entries) => {
                let Some(table) = form("additionalProperties") else {
                    return assert_eq!(kind["type"], "object", "{path:?} takes a table");
                };
                if table["additionalProperties"] == false {
                    let mut entries = entries.clone();
                    entries.insert(UNKNOWN.to_owned(), 1.into());
                    self.compare(path, entries.into(), keys(table));
                    self.compared.insert(format!("{:?}", keys(table)));
                }
                for (key, inner) in entries {
                    let kind = table["properties"].get(key).unwrap_or(&table["additionalProperties"]);
                    self.visit(&[path, &[key]].concat(), inner, kind);
                }
            }
            _ => {
                if let Some(words) = form("enum").and_then(|form| form["enum"].as_array()) {
                    self.compare(path, UNKNOWN.into(), words.iter().filter_map(Json::as_str).collect());
                }
            }
        }
    }

    fn compare(&self, path: &[&str], unknown: Value, in_schema: BTreeSet<&str>) {
        let mut scenario = self.scenario.clone();
        *path.iter().fold(&mut scenario, |value, &step| match step.parse::<usize>() {
            Ok(at) => &mut value[at],
            Err(_) => &mut value[step],
        }) = unknown;
        let refusal = refusal(&scenario).unwrap();
        let (_, help) = refusal.rsplit_once("help: ").unwrap();
        let listed: BTreeSet<&str> = help.split('`').skip(1).step_by(2).collect();
        let unlisted = help.strip_suffix(" more").map_or("0", |help| help.rsplit(' ').next().unwrap());
        let count = listed.len() + unlisted.parse::<usize>().unwrap();
        assert!(
            listed.is_subset(&in_schema) && count == in_schema.len(),
            "{path:?}: {in_schema:?}\n{refusal}"
        );
    }
}

/// Every table with keys of ours.
fn tables(kind: &Json) -> Vec<&Json> {
    let inner: Vec<&Json> = match kind {
        Json::Array(items) => items.iter().collect(),
        Json::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    };
    inner
        .into_iter()
        .flat_map(tables)
        .chain((kind["additionalProperties"] == false).then_some(kind))
        .collect()
}

#[test]
fn it_has_the_readers_keys_and_keywords_and_no_others() {
    let (schema, mut compared) = (json_schema(), BTreeSet::new());
    for scenario in &scenarios() {
        assert_eq!(refusal(scenario), None);
        Walk { scenario, compared: &mut compared }.visit(&[], scenario, &schema);
    }
    let variant = &schema["properties"]["variant"]["additionalProperties"];
    for table in tables(&schema).into_iter().filter(|&table| table != variant) {
        let keys = format!("{:?}", keys(table));
        assert!(compared.contains(&keys), "no scenario here has the table of {keys}");
    }
}

/// Compares each value that the reader has filled in with the schema's `default`, and counts them.
fn compare_defaults(resolved: &Json, kind: &Json) -> usize {
    if let Some(default) = kind.get("default").filter(|default| !default.is_object()) {
        assert_eq!(resolved, default, "{}", kind["description"]);
        return 1;
    }
    let entries = resolved.as_object().into_iter().flatten();
    let compare = |(key, value): (&String, &Json)| {
        compare_defaults(value, kind["properties"].get(key).unwrap_or(&kind["additionalProperties"]))
    };
    entries.map(compare).sum()
}

#[test]
fn its_defaults_are_what_the_reader_fills_in() {
    let text = "duration = '1d'\nquotes = {}\ncohort.a = { vaults = 1, presale = {} }\n\
                model.m = { url = 'http://127.0.0.1:9', name = 'small' }";
    let resolved: toml::Table = Scenario::parse(text).unwrap().to_toml().parse().unwrap();
    assert!(compare_defaults(&serde_json::to_value(resolved).unwrap(), &json_schema()) > 50);
}

#[test]
fn a_variant_has_the_keys_that_the_reader_lets_it_set() {
    let schema = json_schema();
    let in_variant = keys(&schema["properties"]["variant"]["additionalProperties"]);
    for key in keys(&schema) {
        let text = format!("duration = '1d'\ncohort.a.vaults = 1\nvariant.b.{key} = 1");
        let refusal = refusal(&Value::Table(text.parse().unwrap())).unwrap_or_default();
        assert_eq!(in_variant.contains(key), !refusal.contains("cannot be set in a variant"), "{key}");
    }
}
