use prelaunch_core::{Action, ReplyFault, Side, TokenId, Trade, Words};
use prelaunch_scenario::Scenario;

use super::Score::{Out, Value};
use super::{CustomMetrics, Score, Scored, Seen};
use crate::prompt::tests::snapshot;

fn scenario(keys: &str) -> Scenario {
    Scenario::parse(&format!("duration = '1h'\ncohort.crowd.vaults = 2\n{keys}")).unwrap()
}

/// For an observation, a buy of 10%, a buy of an unlisted token and an invalid reply.
fn scores(keys: &str, by_model: bool) -> Vec<Score> {
    let (scenario, snapshot) = (scenario(keys), snapshot());
    let metrics = CustomMetrics::checked(&scenario).unwrap();
    let buy = Trade::new(Side::Buy, snapshot.board.tradable.iter().next().unwrap_or(TokenId(0)), 10.0);
    let words = Words { content: Some("Pure FOMO".to_owned()), ..Words::default() };
    let actions = [
        (Action::Observe, "observed"),
        (Action::Trade(buy), "settled"),
        (Action::Trade(Trade { token: None, ..buy }), "rejected"),
        (Action::Invalid(ReplyFault::NoCall), "invalid_reply"),
    ];
    let seen = Some(Seen { snapshot: &snapshot, cohort: &scenario.cohorts[0], wording: 0 });
    let score = |(action, outcome): &(Action, &'static str)| {
        metrics
            .scores(Scored { action, words: Some(&words), outcome: Some(outcome), by_model, seen })
            .next()
            .unwrap()
    };
    actions.iter().map(score).collect()
}

#[test]
fn each_decision_adds_what_its_expression_says() {
    let (no, yes) = (Value(0.0), Value(1.0));
    for (keys, expected) in [
        ("share = \"action == 'buy'\"", [no, yes, yes, Out]),
        ("of = \"action == 'buy'\", share = 'token.price_eth > 0'", [Out, yes, no, Out]),
        ("share = 'spend_pct < 50'", [no, yes, yes, Out]),
        ("share = 'token.price_eth < 1e9'", [no, yes, no, Out]),
        ("share = 'token is none'", [yes, no, yes, Out]),
        ("share = \"action == 'observe' or token.price_eth > 0\"", [yes, yes, no, Out]),
        ("share = 'vault.eth >= 0'", [yes, yes, yes, Out]),
        ("share = \"outcome in ['rejected', 'reverted']\"", [no, no, yes, Out]),
        ("share = 'token and find_token(token.symbol).price_eth == token.price_eth'", [no, yes, no, Out]),
        ("share = 'market.tokens | map(attribute=\"price_eth\") | max > 0'", [yes, yes, yes, Out]),
        ("mean = 'spend_pct'", [Out, Value(10.0), Value(10.0), Out]),
        ("mean = 'spend_pct / 2 if spend_pct else 0'", [no, Value(5.0), Value(5.0), Out]),
        ("mean = 'spend_pct / 0'", [Out; 4]),
    ] {
        for by_model in [false, true] {
            assert_eq!(scores(&format!("metric.x = {{ {keys} }}"), by_model), expected, "{keys}");
        }
    }
}

#[test]
fn what_reads_a_note_counts_only_a_models_replies() {
    for keys in ["label.x.matches = '(?i)fomo'", "metric.x.share = \"'fomo' in content.lower()\""] {
        assert_eq!(scores(keys, true), [Value(1.0), Value(1.0), Value(1.0), Out]);
        assert_eq!(scores(keys, false), [Out; 4]);
    }
}

#[test]
fn an_observation_needs_no_snapshot_unless_the_metric_would_look_at_it() {
    let needs = |keys| {
        CustomMetrics::checked(&scenario(keys)).map(|it| [true, false].map(|idle| it.needs_state(idle)))
    };
    assert_eq!(needs("metric.x.mean = 'spend_pct'").unwrap(), [false, false]);
    assert_eq!(needs("metric.x.share = \"action == 'buy' and vault.eth > 1\"").unwrap(), [false, true]);
    assert_eq!(needs("metric.x.share = 'vault.eth > 1'").unwrap(), [true, true]);
}

#[test]
fn a_faulty_expression_is_refused_with_its_line() {
    for (keys, said) in [
        ("metric.x.share = 'token.chnge_1h > 20'", "did you mean `token.change_1h`?"),
        ("metric.x.share = 'token.change_1h >'", "is no expression"),
        ("metric.x.share = '{{ spend_pct > 1 }}'", "is no expression"),
        ("metric.x.share = 'action == buy'", "in quotes?"),
        ("metric.x.share = \"action == 'buy_token'\"", "which it never is"),
        ("metric.x.share = \"outcome not in ['setled']\"", "did you mean `settled`?"),
        ("metric.x.share = 'spend_pct'", "is a number, and not a condition"),
        ("metric.x.mean = 'token.symbol'", "is not a number"),
        ("metric.x.mean = 'spend_pct | nonsense'", "nonsense"),
        ("metric.x.mean = \"spend_pct + 'a'\"", "fails"),
        ("metric.x.mean = 'portfolio[0].gian_pct'", "did you mean `gain_pct`?"),
        ("metric.x.share = 'vars.limit > 1'", "vars"),
        ("metric.x.share = 'token == none'", "is none at times"),
        ("metric.x.share = \"token.change_1h > 20 or action == 'observe'\"", "is none at times"),
        ("label.x.matches = '(fomo'", "unclosed group"),
        ("label.x.matches = \"\\bfomo\"", "single quotes"),
    ] {
        let error =
            CustomMetrics::checked(&scenario(keys)).err().unwrap_or_else(|| panic!("{keys}")).to_string();
        assert!(error.contains(said) && error.contains("<scenario>:3:"), "{keys}: {error}");
    }
}
