use std::collections::BTreeSet;

use prelaunch_core::{Share, TokenId, Wei};
use prelaunch_scenario::{Memory, MemoryFilter, RowOrder, Rule};
use serde_json::{Value, json};

use super::{MEMORY, Vars, scenario, snapshot};
use crate::prompt::rule_words::rule_words;
use crate::prompt::{context, filters, observation_json, synthetic};

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// As the manual writes them: `market.tokens[].symbol`.
fn paths(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        Value::Array(items) => paths(&items[0], &format!("{path}[]")),
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().flat_map(|(name, inner)| paths(inner, &format!("{path}.{name}"))).collect()
        }
        _ => [path[1..].to_owned()].into(),
    }
}

#[test]
fn the_manual_names_every_variable_and_no_other() {
    let manual = include_str!("../../../../docs/reference/prompts.md");
    let (_, variables) = manual.split_once("\n## Variables\n").unwrap();
    let (variables, rest) = variables.split_once("\n## ").unwrap();
    let (mut named, mut owner) = (BTreeSet::new(), String::new());
    for line in variables.lines() {
        if let Some(heading) = line.strip_prefix("### ") {
            owner = heading.split('`').nth(1).map(|list| format!("{list}[].")).unwrap_or_default();
        }
        let names = line.split('|').nth(1).unwrap_or_default().split('`').skip(1).step_by(2);
        named.extend(names.map(|name| format!("{owner}{name}")));
    }
    let scenario = scenario();
    let mut fullest = synthetic::fullest(&scenario, &scenario.cohorts[0]);
    assert!(!observation_json(&fullest, MEMORY, &Vars::new()).contains("gas_eth"));
    assert!(!observation_json(&fullest, MEMORY, &Vars::new()).contains("pools"));
    (fullest.gas, fullest.pools) = (Some(prelaunch_core::Wei(1)), scenario.genesis().pools().unwrap());
    let mut all: Value = serde_json::from_str(&observation_json(&fullest, MEMORY, &Vars::new())).unwrap();
    // Their fields are the symbols.
    for name in ["aliases", "candles", "pools"] {
        all[name] = all[name].is_object().into();
    }
    assert_eq!(named, paths(&all, ""));
    for filter in filters::NAMES {
        assert!(rest.contains(&format!("| `{filter}")), "{filter}");
    }
}

#[test]
fn the_fixed_variables_have_their_units() {
    let seen = context(&snapshot(), MEMORY, &Vars::new());
    assert_eq!(seen["vault"]["id"], "pilot/0");
    assert_eq!(seen["vault"]["sliders"]["trading_activity"], 4);
    assert_eq!(seen["market"]["fee_pct"], 2.3);
    // WAFFLE's pool of 50 ETH took in 3 less the fee, and 60% of what that bought was sold back within the hour.
    let (before, tokens_left) = (50.0 + 3.0 * 0.977, 50.0 / (50.0 + 3.0 * 0.977));
    let after = 50.0 / (tokens_left + 0.6 * 0.997 * (1.0 - tokens_left));
    let change = seen["market"]["tokens"][1]["change_1h"].as_f64().unwrap();
    assert!((change - 100.0 * ((after / before) * (after / before) - 1.0)).abs() < 0.001, "{change}");
}

#[test]
fn row_order_and_memory_settings_shape_the_lists() {
    let mut snapshot = snapshot();
    snapshot.account.row_order = RowOrder::Reversed;
    let seen = context(&snapshot, Memory { length: 2, filter: MemoryFilter::Trades }, &Vars::new());
    assert_eq!(column(&seen["market"]["tokens"], "symbol"), json!(["PLUM", "WAFFLE", "OTTER"]));
    assert_eq!(column(&seen["memory"], "outcome"), json!(["settled", "rejected"]));
}

#[test]
fn typed_rules_in_words() {
    let (snapshot, spend) = (snapshot(), Share::percent(40));
    let hold = |token, eth| Rule::AllocateAndHold { token: Some(TokenId(token)), spend, eth };
    let rules = [
        (Rule::SellAll, false),
        (hold(0, None), false),
        (hold(0, None), true),
        (hold(2, None), true),
        (hold(4, Some(Wei::whole(1))), false),
        (Rule::BuyLaunch { token: None, spend }, false),
        (Rule::BuyLaunch { token: Some(TokenId(4)), spend }, false),
        (Rule::TakeProfitStopLoss { take_profit: Some(0.07), sell: spend, stop_loss: None }, false),
        (Rule::TakeProfitStopLoss { take_profit: None, sell: spend, stop_loss: Some(0.29) }, false),
        (Rule::HoldLeader { spend }, false),
    ];
    insta::assert_snapshot!(rules.map(|(rule, fulfilled)| rule_words(rule, fulfilled, &snapshot)).join("\n"));
}
