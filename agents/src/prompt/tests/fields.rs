//! What a fit may look at, against what a prompt shows.

use std::collections::BTreeSet;

use prelaunch_market::Shown;
use serde_json::Value;

use super::{MEMORY, scenario, snapshot};
use crate::prompt::{Prompt, Vars, context};
use crate::rules::{PollField, TokenField};

fn reads(template: &str) -> BTreeSet<String> {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), scenario());
    std::fs::write(folder.path().join("p.md"), template).unwrap();
    Prompt::load(&folder.path().join("p.md")).unwrap().reads(
        &scenario,
        &scenario.cohorts[0],
        &Vars::new(),
        None,
    )
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from)).or(value.is_null().then_some(f64::INFINITY))
}

#[test]
fn a_field_has_the_value_of_the_variable_of_its_name() {
    let snapshot = snapshot();
    let (shown, variables) = (Shown::stored(&snapshot), context(&snapshot, MEMORY, &Vars::new()));
    let pointer = |path: &str| format!("/{}", path.replace('.', "/"));
    let mut compared = 0;
    for field in PollField::ALL {
        if let Some(expected) = variables.pointer(&pointer(field.name())).and_then(number) {
            assert_eq!(field.read(&shown), expected, "{field}");
            compared += 1;
        }
    }
    for (field, token) in TokenField::ALL
        .iter()
        .flat_map(|field| snapshot.board.tradable.iter().map(move |token| (field, token)))
    {
        let Some((list, name)) = field.name().rsplit_once('.') else { continue };
        let mut items = variables.pointer(&pointer(list)).and_then(Value::as_array).into_iter().flatten();
        if let Some(item) = items.find(|item| item["symbol"] == snapshot.symbol(token)) {
            assert_eq!(Some(field.read(&shown, token)), number(&item[name]), "{field}");
            compared += 1;
        }
    }
    // Three tokens trade, and one is held.
    assert_eq!(compared, 16 + 3 * 28 + 11);
}

#[test]
fn every_variable_of_a_token_or_a_position_reveals_some_field() {
    let revealing = BTreeSet::from_iter(TokenField::ALL.iter().flat_map(|field| field.variables()).copied());
    let mut others = reads("{{ market.tokens | tojson }}{{ portfolio | tojson }}");
    others.retain(|variable| !revealing.contains(variable.as_str()));
    assert_eq!(
        Vec::from_iter(others),
        ["market.tokens.quote", "market.tokens.quote_seconds_left", "portfolio.tradable"]
    );
}

#[test]
fn a_prompt_reads_what_it_names_in_any_branch_and_nothing_else() {
    let rare = "{{ vault.eth }}{% for t in market.tokens if t.change_1h > 1e9 %}{{ t.holders }}{% endfor %}";
    assert_eq!(
        Vec::from_iter(reads(rare)),
        ["market.tokens.change_1h", "market.tokens.holders", "vault.eth"]
    );
    assert_eq!(Vec::from_iter(reads("{{ memory | map(attribute='content') | join }}.")), ["memory.content"]);
    let sorted = "{{ (market.tokens | sort(attribute='holders') | last).symbol }}";
    assert_eq!(Vec::from_iter(reads(sorted)), ["market.tokens.holders", "market.tokens.symbol"]);
    assert!(reads("Trade well.").is_empty());
}
