use prelaunch_core::ReplyFault::{self, *};
use prelaunch_core::{Side, Trade};
use prelaunch_scenario::ReplyMode::{Json, Tools};
use prelaunch_wire::Api;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

mod written;

const LISTED: [&str; 10] =
    ["HERON", "KELP", "MOSS", "moss", "$REED", "#FERN", "$TWIN", "TWIN", "$PAIR", "#PAIR"];
const SELL: Action =
    Action::Trade(Trade { side: Side::Sell, token: Some(TokenId(1)), spend_pct: 12.5, amount: None });
const ARGUMENTS: &str = r#"{"token": "KELP", "spend_pct": 12.5}"#;
const FLAT: &str = r#"{"tool": "sell_token", "token": "KELP", "spend_pct": 12.5}"#;
const NESTED: &str = r#"{"name": "sell_token", "arguments": {"token": "KELP", "spend_pct": 12.5}}"#;
const OTHER: &str = r#"{"name": "buy_token", "arguments": {"token": "HERON", "spend_pct": 90}}"#;

fn read_ending(mode: ReplyMode, message: &Value, finish_reason: &str) -> (Action, Words) {
    let response = json!({"choices": [{"message": message, "finish_reason": finish_reason}]});
    let find = |symbol: &str| LISTED.iter().position(|listed| *listed == symbol).map(|i| TokenId(i as _));
    let answer = parse_reply(&Api::ChatCompletions.decode(response), mode, find);
    (answer.action, *answer.words.unwrap())
}

fn read(mode: ReplyMode, message: &Value) -> (Action, Words) {
    read_ending(mode, message, "stop")
}

fn says(text: impl Into<Value>) -> Value {
    json!({"content": text.into()})
}

fn calls(name: &str, arguments: impl Into<Value>) -> Value {
    json!({"content": null, "tool_calls": [{"function": {"name": name, "arguments": arguments.into()}}]})
}

fn sells(token: Value, spend_pct: Value) -> Value {
    calls("sell_token", json!({"token": token, "spend_pct": spend_pct}).to_string())
}

fn with(mut message: Value, field: &str, value: impl Into<Value>) -> Value {
    message[field] = value.into();
    message
}

fn tagged(call: &str) -> String {
    format!("<tool_call>\n{call}\n</tool_call>")
}

#[track_caller]
fn assert_invalid(fault: ReplyFault, messages: impl IntoIterator<Item = Value>) {
    for message in messages {
        for mode in ReplyMode::ALL {
            assert_eq!(read(*mode, &message).0, Action::Invalid(fault), "{mode}: {message}");
        }
    }
}

#[test]
fn a_call_in_the_form_asked_for_is_not_counted_as_recovered() {
    let native = calls("sell_token", ARGUMENTS);
    for (mode, message) in [
        (Tools, native.clone()),
        (Tools, with(native.clone(), "content", "Time to trim.")),
        (Tools, with(native, "content", format!("I ruled this out:\n```json\n{OTHER}\n```"))),
        (Json, says(format!("\n{FLAT}\n"))),
        (Json, says(format!("<think>Trim.</think>\n{FLAT}"))),
        (Json, says(json!([{"type": "text", "text": FLAT}]))),
    ] {
        let (action, words) = read(mode, &message);
        assert_eq!((action, words.recovered), (SELL, false), "{message}");
    }
}

#[test]
fn a_call_with_one_reading_is_recovered() {
    let function = json!({"name": "sell_token", "arguments": ARGUMENTS});
    for (mode, message) in [
        (Tools, calls("sell_token", json!({"token": "KELP", "spend_pct": 12.5}))),
        (Tools, calls("functions.Sell_Token", ARGUMENTS)),
        (Tools, sells(json!(" $kelp"), json!(12.5))),
        (Tools, sells(json!("KELP"), json!("12.5"))),
        (Tools, sells(json!("KELP"), json!("12.5 %"))),
        (Tools, json!({"tool_calls": [{"function": function}, {"function": function}]})),
        (Tools, with(calls("sell_token", ARGUMENTS), "content", tagged(NESTED))),
        (Tools, says(format!("Trimming.\n{}", tagged(NESTED)))),
        (Tools, says(NESTED.replace("arguments", "parameters"))),
        (Tools, says(json!({"type": "function", "function": function}).to_string())),
        (Tools, says(FLAT)),
        (Json, calls("sell_token", ARGUMENTS)),
        (Json, json!({"function_call": function})),
        (Json, says(NESTED)),
        (Json, says(format!("[{FLAT}]"))),
        (Json, says(format!("{FLAT}\n{FLAT}"))),
        (Json, says(format!("My decision:\n```json\n{FLAT}\n```"))),
    ] {
        let (action, words) = read(mode, &message);
        assert_eq!((action, words.recovered), (SELL, true), "{message}");
    }
}

#[test]
fn an_observation_keeps_its_words_and_ignores_the_token_that_the_schema_demands() {
    let note = r#"Quiet: a "<think>" \ day"#;
    let reply = json!({"tool": "record_observation", "token": "KELP", "spend_pct": 1, "content": note, "strategy": 2});
    let words = Words { content: Some(note.into()), strategy: Some("2".into()), ..Words::default() };
    assert_eq!(read(Json, &says(reply.to_string())), (Action::Observe, words));
}

#[test]
fn reasoning_is_read_wherever_it_is() {
    let thought = "KELP has run far.";
    let parts = json!([{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}]);
    let native = || calls("sell_token", ARGUMENTS);
    for message in [
        with(native(), "reasoning", thought),
        with(native(), "reasoning_content", thought),
        with(with(native(), "reasoning", thought), "reasoning_content", thought),
        with(native(), "content", format!("<think>\n{thought}\n</think>")),
        with(native(), "content", parts),
        says(format!("{thought}</think>{}", tagged(NESTED))),
    ] {
        let (action, words) = read(Tools, &message);
        assert_eq!((action, words.reasoning.as_deref()), (SELL, Some(thought)), "{message}");
    }
}

#[test]
fn a_call_drafted_in_the_reasoning_is_no_decision() {
    let draft = tagged(OTHER);
    assert_eq!(read(Tools, &says(format!("{draft} No.</think>{}", tagged(NESTED)))).0, SELL);
    assert_invalid(Empty, [says(format!("<think>{draft}</think>")), json!({"reasoning": draft})]);
    assert_invalid(
        CutOff,
        [says(format!("<think>{draft}")), with(calls("sell_token", ARGUMENTS), "content", "<think>Or")],
    );
}

#[test]
fn a_reply_that_the_server_ended_is_no_decision_however_whole_it_looks() {
    for message in [calls("sell_token", ARGUMENTS), says(FLAT), says(Value::Null)] {
        for (reason, fault) in [("length", CutOff), ("abort", CutOff), ("content_filter", ContentFilter)] {
            assert_eq!(read_ending(Tools, &message, reason).0, Action::Invalid(fault), "{message}");
        }
    }
}

#[test]
fn a_call_that_stops_anywhere_is_cut_off_whatever_the_finish_reason() {
    let block = tagged(NESTED);
    assert_invalid(CutOff, (0..ARGUMENTS.len()).map(|end| calls("sell_token", &ARGUMENTS[..end])));
    assert_invalid(CutOff, (1..FLAT.len()).map(|end| says(&FLAT[..end])));
    assert_invalid(CutOff, ("<tool_call>".len()..block.len()).map(|end| says(&block[..end])));
    assert_invalid(CutOff, [says(format!("{block}<tool_call>{{"))]);
}

#[test]
fn silence_and_prose_are_not_observations() {
    assert_invalid(Empty, [says(" \n"), says(Value::Null), json!({"tool_calls": []}), Value::Null]);
    assert_invalid(NoCall, [says("I sell half my KELP."), says("So: sell_token KELP 5%."), says(ARGUMENTS)]);
    assert_invalid(NoCall, [json!({"refusal": "I cannot trade."}), says("[Note] Holding.")]);
}

#[test]
fn different_calls_are_not_chosen_between() {
    let native: Vec<Value> =
        [NESTED, OTHER].map(|call| json!({"function": call.parse::<Value>().unwrap()})).into();
    assert_invalid(
        SeveralCalls,
        [
            json!({"tool_calls": native}),
            with(calls("sell_token", ARGUMENTS), "content", tagged(OTHER)),
            says(tagged(NESTED) + &tagged(OTHER)),
            says(format!("{}<think>Or else</think>{}", tagged(NESTED), tagged(OTHER))),
            says(format!("[{NESTED}, {OTHER}]")),
            says(format!("{NESTED}{OTHER}")),
        ],
    );
}

#[test]
fn no_tool_token_or_amount_is_guessed() {
    assert_invalid(UnknownTool, [calls("sell", ARGUMENTS), calls("withdraw", "{}")]);
    assert_invalid(MissingToken, [Value::Null, json!(""), json!("$")].map(|token| sells(token, json!(5))));
    assert_invalid(
        MissingAmount,
        [sells(json!("KELP"), Value::Null), calls("buy_token", r#"{"token":"KELP","eth":1}"#)],
    );
    let amounts = json!([0, -5, 100.01, true, [5], "half", "NaN", "1,5", "5-10", "0.1 ETH", ""]);
    assert_invalid(
        BadAmount,
        amounts.as_array().unwrap().iter().map(|amount| sells(json!("KELP"), amount.clone())),
    );
    assert_invalid(
        MalformedArguments,
        [
            sells(json!(["KELP", "HERON"]), json!(5)),
            calls("sell_token", "KELP, 5"),
            calls("sell_token", Value::Null),
            calls("sell_token", r#"{"token": "KELP", "spend_pct": 5, "token": "HERON"}"#),
        ],
    );
}

#[test]
fn amounts_are_percentages_even_below_one() {
    for pct in [0.5, 100.0] {
        assert_eq!(read(Tools, &sells(json!("KELP"), json!(pct))).0.trade().unwrap().spend_pct, pct);
    }
}

#[test]
fn a_symbol_is_found_with_or_without_its_sign_unless_two_tokens_fit() {
    let token = |symbol: &str| read(Tools, &sells(json!(symbol), json!(5))).0.trade().unwrap().token;
    for (listed, spellings) in [
        ("$REED", &["REED", "reed", " $reed ", "$$REED", "#REED"][..]),
        ("#FERN", &["FERN", "$fern"]),
        ("KELP", &["#KELP", "＄KELP"]),
        ("$TWIN", &["$TWIN", " $twin"]),
        ("TWIN", &["TWIN", "twin "]),
    ] {
        for spelling in spellings {
            assert_eq!(token(spelling).map(|token| LISTED[token.index()]), Some(listed), "{spelling}");
        }
    }
    assert_eq!(["PAIR", "#TWIN", "REE", "#"].map(token), [None; 4]);
}

#[test]
fn a_call_that_needs_no_arguments_may_have_none() {
    let bare = json!({"tool_calls": [{"function": {"name": "record_observation"}}]});
    let empty =
        [json!(""), json!(" \n"), json!("null"), Value::Null].map(|it| calls("record_observation", it));
    for message in empty.into_iter().chain([bare]) {
        let (action, words) = read(Tools, &message);
        assert_eq!((action, words.recovered), (Action::Observe, true), "{message}");
    }
    assert_eq!(read_ending(Tools, &calls("record_observation", ""), "length").0, Action::Invalid(CutOff));
}

#[test]
fn several_holds_are_one_observation_but_a_hold_beside_anything_else_is_none() {
    let hold = |note: &str| json!({"name": "record_observation", "arguments": {"content": note}});
    let native = |functions: &[Value]| json!({ "tool_calls": functions });
    let holds = [hold("Flat."), hold("Thin.")];
    for message in
        [native(&holds), says(json!(holds).to_string()), says(format!("{}\n{}", holds[0], holds[1]))]
    {
        let (action, words) = read(Tools, &message);
        assert_eq!((action, words.content.as_deref()), (Action::Observe, Some("Flat.\nThin.")), "{message}");
        assert!(words.recovered);
    }
    let others = [NESTED.parse().unwrap(), json!({"name": "withdraw", "arguments": {}})];
    assert_invalid(SeveralCalls, others.map(|other| native(&[hold("Flat."), other, hold("Thin.")])));
}

#[test]
fn an_unlisted_or_ambiguous_symbol_is_left_to_the_guards() {
    for symbol in ["KELPP", "Moss"] {
        let (action, words) = read(Tools, &sells(json!(symbol), json!(5)));
        assert_eq!(
            action,
            Action::Trade(Trade { side: Side::Sell, token: None, spend_pct: 5.0, amount: None })
        );
        assert_eq!((words.symbol.as_deref(), words.recovered), (Some(symbol), false));
    }
}

#[test]
fn an_invalid_reply_keeps_both_ends_of_its_raw_text() {
    let message = with(calls("withdraw", r#"{"all": true}"#), "content", "Leaving.");
    assert_eq!(read(Tools, &message).1.content.unwrap(), "Leaving.\nwithdraw {\"all\": true}");
    let content = read(Tools, &says(format!("First {} last", "é".repeat(50_000)))).1.content.unwrap();
    assert!(content.starts_with("First é") && content.ends_with("é last"));
    assert!(content.chars().count() <= MAX_CONTENT);
}

/// Pieces of real replies, so that random input gets past the first check.
fn any_text() -> impl Strategy<Value = String> {
    let pieces = [
        "<think>",
        "</think>",
        "<tool_call>",
        "</tool_call>",
        "```",
        "[",
        "]",
        "{",
        "\"",
        "\\",
        ",",
        "◁think▷",
        "\n",
        "<function=sell_token>",
        "<parameter=token>",
        "</parameter>",
        "</function>",
        "to=sell_token",
        "<|end|>",
    ];
    let calls = [FLAT, NESTED, ARGUMENTS, "sell_token", "KELP"];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(String::from),
        prop::sample::select(calls.to_vec()).prop_map(String::from),
        ".{0,6}",
    ];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let names =
        ["content", "tool_calls", "function", "name", "arguments", "tool", "token", "spend_pct", "text"];
    let leaf =
        prop_oneof![Just(Value::Null), any::<f64>().prop_map(Value::from), any_text().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let field = (prop::sample::select(names.to_vec()), inner.clone());
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            prop::collection::vec(field, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn any_reply_gets_an_answer_and_no_trade_is_invented(
        message in prop_oneof![
            any_json(),
            any_text().prop_map(says),
            any_json().prop_map(|arguments| calls("sell_token", arguments)),
        ],
        mode in prop::sample::select(ReplyMode::ALL),
    ) {
        let whole_body = Api::ChatCompletions.decode(message.clone());
        prop_assert!(matches!(parse_reply(&whole_body, mode, |_| None).action, Action::Invalid(_)));
        let (action, words) = read(mode, &message);
        if let Action::Trade(trade) = action {
            prop_assert!(trade.spend_pct > 0.0 && trade.spend_pct <= 100.0);
            prop_assert_eq!(trade.token.is_none(), words.symbol.is_some());
            prop_assert!(trade.token.is_none() || message.to_string().contains("KELP"));
        }
        prop_assert_ne!(action, Action::Observe);
    }

    #[test]
    fn no_reason_can_change_a_constrained_decision(reason in any_text()) {
        let reply = with(FLAT.parse().unwrap(), "content", reason);
        let (action, words) = read(Json, &says(reply.to_string()));
        prop_assert_eq!((action, words.recovered), (SELL, false));
    }
}
