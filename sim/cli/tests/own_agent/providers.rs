use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::harness::{Output, Reply, Server};
use crate::lookups::with_lookups;
use crate::{RUN, by_poll, readings, served, traced};

const PRICE: &str = "price = { input = 1000, cached_input = 100, output = 2000 }\n";
/// Of 100 tokens read afresh, 200 written to the cache, 700 read from it, and 50 in the reply. In billionths.
const COST: u64 = (100 * 1000 + 200 * 1250 + 700 * 100 + 50 * 2000) * 1000;

fn anthropic(content: Value, stop_reason: &str) -> Reply {
    let usage = json!({"input_tokens": 100, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 700, "output_tokens": 50});
    Reply::status(
        200,
        json!({"type": "message", "content": content, "stop_reason": stop_reason, "usage": usage}),
    )
}

fn responses(output: Value, status: &str, reason: Option<&str>) -> Reply {
    let cache = json!({"cached_tokens": 700, "cache_write_tokens": 200});
    let usage = json!({"input_tokens": 1000, "input_tokens_details": cache, "output_tokens": 50});
    let details = json!({ "reason": reason });
    Reply::status(
        200,
        json!({"object": "response", "output": output, "status": status, "error": null, "incomplete_details": details, "usage": usage}),
    )
}

fn order() -> Value {
    json!({"side": "buy", "coin": "OTTER", "eth": 0.5})
}

/// A lookup and then a buy. Gives the second request, and the head of the first.
fn two_turns(api: &str, first: Reply, second: Reply) -> (Value, String) {
    let server =
        Server::start(
            move |request| {
                if request.to_string().contains("signed") { second.clone() } else { first.clone() }
            },
        );
    let project = with_lookups(&server, 1, &format!("api = '{api}'\napi_key_env = 'KEY'\n{PRICE}"));
    project.write("p.md", "{% block system %}Be calm.{% endblock %}You have {{ vault.eth }} ETH.");
    Output::from(project.command().args(RUN.split(' ')).env("KEY", "k-123").output().unwrap()).ok();
    let row = traced(&project).remove(0);
    assert_eq!(
        (&row["eth"], &row["reasoning"], &row["recovered"]),
        (&json!(0.5), &json!("It rose."), &json!(false))
    );
    assert_eq!(project.read_json("run/spending.json")["spent"]["m"]["cost_billionths"], 2 * COST);
    let shown = project.run("trace run").ok().stdout;
    assert!(
        ["system      Be calm.", "lookup      get_chart", "result      [["]
            .iter()
            .all(|part| shown.contains(part)),
        "{shown}"
    );
    (server.requests().remove(1), server.heads().remove(0))
}

#[test]
fn anthropics_api_gets_its_signed_reasoning_back() {
    let thinking = |text| json!({"type": "thinking", "thinking": text, "signature": "signed"});
    let call = |name, input| json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input});
    let asked = json!([thinking("Look first."), call("get_chart", json!({"coin": "OTTER"}))]);
    let (first, second) = (
        anthropic(asked.clone(), "tool_use"),
        anthropic(json!([thinking("It rose."), call("trade", order())]), "tool_use"),
    );
    let (request, head) = two_turns("anthropic", first, second);
    assert!(
        ["POST /v1/messages ", "x-api-key: k-123", "anthropic-version: 2023-06-01"]
            .iter()
            .all(|part| head.contains(part)),
        "{head}"
    );
    let fields = Vec::from_iter(request.as_object().unwrap().keys());
    assert_eq!(fields, ["max_tokens", "tools", "tool_choice", "system", "model", "messages"]);
    assert_eq!(
        (&request["messages"][1]["content"], &request["tool_choice"]),
        (&asked, &json!({"type": "auto"}))
    );
    assert_eq!(request["messages"][2]["content"][0]["tool_use_id"], "toolu_1");
}

#[test]
fn the_responses_api_gets_its_encrypted_reasoning_back() {
    let thinking = |text| json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": text}], "encrypted_content": "signed"});
    let call = |name, arguments: Value| json!({"type": "function_call", "call_id": "c1", "name": name, "arguments": arguments.to_string()});
    let first = responses(
        json!([thinking("Look first."), call("get_chart", json!({"coin": "OTTER"}))]),
        "completed",
        None,
    );
    let second = responses(json!([thinking("It rose."), call("trade", order())]), "completed", None);
    let (request, head) = two_turns("responses", first, second);
    assert!(
        head.starts_with("POST /v1/responses ") && head.contains("authorization: bearer k-123"),
        "{head}"
    );
    assert_eq!(
        json!([request["input"][2], request["input"][4]["call_id"], request["store"]]),
        json!([thinking("Look first."), "c1", false])
    );
}

#[test]
fn a_reply_that_is_cut_or_withheld_is_invalid_and_an_abandoned_one_is_not_recorded() {
    let text = json!([{"type": "text", "text": "I wou"}]);
    let failed = responses(json!([]), "failed", None);
    for (api, replies) in [
        (
            "anthropic",
            [
                anthropic(text.clone(), "max_tokens"),
                anthropic(text, "refusal"),
                Reply::status(529, json!({"error": {"message": "Overloaded"}})),
            ],
        ),
        (
            "responses",
            [
                responses(json!([]), "incomplete", Some("max_output_tokens")),
                responses(json!([]), "incomplete", Some("content_filter")),
                failed,
            ],
        ),
    ] {
        let server = by_poll(replies.into());
        assert_eq!(
            readings(&traced(&served(&server, 2, &format!("api = '{api}'")))),
            ["cut_off", "content_filter"]
        );
        let project = served(&server, 3, &format!("api = '{api}'"));
        project.run(RUN).exits(3).says("the server failed");
        project.run(&format!("{RUN} --offline")).exits(3).says("no reply is recorded for decision 2");
    }
}

type Objection = fn(&Value) -> bool;

#[test]
fn the_line_that_a_refusal_gives_mends_it() {
    let cases: [(Objection, u16, Value, &str); 8] = [
        (
            |it| it["top_p"].is_number(),
            400,
            json!({"error": {"message": "`temperature` and `top_p` cannot both be specified"}}),
            r#"omit = ["top_p"]"#,
        ),
        (
            |it| it["top_p"].is_number(),
            400,
            json!({"error": {"message": "`top_p` is deprecated for this model."}}),
            r#"omit = ["top_p"]"#,
        ),
        (
            |it| it["seed"].is_number(),
            400,
            json!([{"error": {"code": 400, "message": "Unknown name \"seed\": Cannot find field."}}]),
            r#"omit = ["seed"]"#,
        ),
        (
            |it| it["seed"].is_number(),
            422,
            json!({"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}),
            r#"omit = ["seed"]"#,
        ),
        (
            |it| it["tool_choice"] == "required",
            400,
            json!({"error": {"message": "Thinking mode does not support this tool_choice"}}),
            r#"extra = { tool_choice = "auto" }"#,
        ),
        (
            |it| it["max_tokens"].is_number(),
            400,
            json!({"error": {"message": "Unsupported parameter: 'max_tokens'"}}),
            r#"token_limit_field = "max_completion_tokens""#,
        ),
        (
            |it| it["input"].is_null(),
            400,
            json!({"error": {"message": "Function tools with reasoning_effort are not supported. Use /v1/responses"}}),
            r#"api = "responses""#,
        ),
        (
            |it| it["temperature"].is_number(),
            400,
            json!({"error": {"message": "Unsupported value: 'temperature'"}}),
            r#"omit = ["temperature"]"#,
        ),
    ];
    for (objects, status, error, line) in cases {
        let server = Server::start(move |request| match (objects(request), request["input"].is_array()) {
            (true, _) => Reply::status(status, &error),
            (false, true) => responses(json!([]), "completed", None),
            (false, false) => Reply::observe("Quiet."),
        });
        let refused = served(&server, 1, "").run(RUN).exits(3).says(&format!("`{line}`"));
        assert!(!refused.stderr.contains("reply = "), "{}", refused.stderr);
        served(&server, 1, line).run(RUN).ok();
    }
}

#[test]
fn advice_builds_on_the_settings_that_are_there() {
    let refusing =
        |said: &'static str| Server::start(move |_| Reply::status(400, json!({"error": {"message": said}})));
    for (said, settings, advice) in [
        ("seed is unknown", "omit = ['top_p']", r#"Set `omit = ["top_p", "seed"]`"#),
        ("top_k is unknown", "extra.top_k = 5", "Remove `top_k` from model.m.extra"),
        ("This response_format type is unavailable now", "reply = 'json'", r#"`reply = "tools"`"#),
        ("Missing required query parameter: api-version", "", "query = { api-version"),
        ("Your credit balance is too low", "", "has no credit"),
    ] {
        served(&refusing(said), 1, settings).run(RUN).exits(3).says(advice);
    }
    let server = refusing("");
    served(&server, 1, "omit = ['top-p']").run(RUN).exits(2).says("did you mean `top_p`?");
    served(&server, 1, "omit = ['max_tokens']\nmax_total_tokens = 9000")
        .run(RUN)
        .exits(2)
        .says("could not be kept");
    assert!(!served(&server, 1, "query.key = 'AIzaSecret123456'").run(RUN).exits(2).stderr.contains("AIza"));
}

#[test]
fn a_query_is_sent_and_is_no_part_of_a_replys_key() {
    let server = by_poll(vec![Reply::observe("Quiet.")]);
    let project = served(&server, 1, "query = { api-version = '2024-10-21', tag = 'a&b' }");
    project.run(RUN).ok();
    assert!(server.heads()[0].starts_with("POST /v1/chat/completions?api-version=2024-10-21&tag=a%26b "));
    project.run("run s.toml --chain native --offline --set model.m.query.tag=other").ok();
}

#[test]
fn a_wait_that_is_asked_for_in_any_form_is_obeyed() {
    let delayed =
        |delay| Reply::status(429, json!([{"error": {"code": 429, "details": [{}, {"retryDelay": delay}]}}]));
    let unpaid = Reply::status(402, json!({"error": {"message": "Too much is in flight"}}));
    for first in [delayed("0.1s"), unpaid.clone().with_header("retry-after: 0")] {
        let asked = AtomicBool::new(false);
        let server = Server::start(move |_| {
            if asked.swap(true, Ordering::SeqCst) { Reply::observe("Quiet.") } else { first.clone() }
        });
        served(&server, 1, "").run(&format!("{RUN} --set model.m.retries=1")).ok();
    }
    for (always, message) in [(delayed("900s"), "a wait of 900 seconds"), (unpaid, "has no credit")] {
        let server = by_poll(vec![always]);
        served(&server, 1, "").run(&format!("{RUN} --set model.m.retries=1")).exits(3).says(message);
        assert_eq!(server.count(), 1);
    }
}
