use prelaunch_scenario::TokenLimitField;
use prelaunch_wire::Api;
use serde_json::{Value, json};

use super::*;

fn model(reply: ReplyMode) -> Model {
    Model { name: "small".into(), reply, max_tokens: 200, temperature: 0.6, top_p: 0.95, ..Model::unserved() }
}

fn body(model: &Model, system: Option<&str>, user: &str, symbols: &[&str], seed: u32) -> Value {
    Api::ChatCompletions.encode(&decision_request(
        model,
        crate::Rendered::new(system.map(str::to_owned), user.to_owned()).into_messages(),
        symbols,
        seed,
    ))
}

/// A change here makes every user's recording useless.
#[test]
fn requests_do_not_change_unnoticed() {
    for mode in ReplyMode::ALL {
        let request = body(&model(*mode), Some("Rules."), "Market.", &["WAFFLE", "OTTER"], 41);
        insta::assert_snapshot!(mode.name(), format!("{request:#}"));
    }
}

#[test]
fn the_token_limit_goes_in_one_field_only() {
    let model = Model { token_limit_field: TokenLimitField::MaxCompletionTokens, ..model(ReplyMode::Tools) };
    let request = body(&model, None, "Market.", &[], 1);
    assert_eq!(request["max_completion_tokens"], 200);
    assert_eq!(request.get("max_tokens"), None);
}

#[test]
fn extra_fields_are_sent_but_cannot_replace_the_decisions_own() {
    let extra = json!({"top_k": 20, "tool_choice": "auto", "seed": 42, "messages": [], "stream": true});
    let model = Model { extra: extra.as_object().unwrap().clone(), ..model(ReplyMode::Tools) };
    let request = body(&model, None, "Market.", &[], u32::MAX);
    assert_eq!((&request["top_k"], &request["tool_choice"]), (&json!(20), &json!("auto")));
    assert_eq!((&request["seed"], &request["stream"]), (&json!(i32::MAX), &json!(false)));
    assert_eq!(request["messages"], json!([{"role": "user", "content": "Market."}]));
}

#[test]
fn with_nothing_to_trade_a_constrained_reply_can_only_observe() {
    let request = body(&model(ReplyMode::Json), None, "Market.", &[], 1);
    let schema = &request["response_format"]["json_schema"]["schema"];
    assert_eq!(schema["properties"]["tool"]["enum"], json!(["record_observation"]));
    assert_eq!(schema["required"], json!(["tool", "content"]));
}
