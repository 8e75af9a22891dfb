use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server};
use crate::{RUN, exported, function, poll_of, readings, served, traced};

pub const KEYS: &str = "tools = 'tools.json'
lookups = { get_chart = 'chart.md', get_quote = 'quote.md' }
actions.buy = { tool = 'trade', when.side = 'buy', token = 'coin', amount = 'eth', unit = 'eth' }
actions.sell = { tool = 'trade', when.side = 'sell', token = 'coin', amount = 'eth', unit = 'eth' }
actions.observe.no_call = true
";

pub fn with_lookups(server: &Server, polls: usize, more: &str) -> Project {
    let project = served(server, polls, &format!("{KEYS}{more}"));
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let tools = [
        function("get_chart", json!({"coin": text, "count": {"type": "integer", "default": 2}})),
        function("get_quote", json!({"coin": text, "eth": number})),
        function("trade", json!({"side": {"enum": ["buy", "sell"]}, "coin": text, "eth": number})),
    ];
    project.write("tools.json", json!(tools).to_string());
    project.write("chart.md", "{{ candles[args.coin][-args.count:] | tojson }}");
    project.write("quote.md", "{{ buy_quote(args.coin, args.eth) | tojson }}");
    project
}

fn results(request: &Value) -> Vec<&str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages
        .filter(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap())
        .collect()
}

/// It looks at the chart, then gets a quote, then buys.
fn diligent(request: &Value) -> Reply {
    match results(request).len() {
        0 => Reply::call("get_chart", json!({"coin": "OTTER"})),
        1 => Reply::call("get_quote", json!({"coin": "$otter", "eth": 0.5})),
        _ => Reply::call("trade", json!({"side": "buy", "coin": "OTTER", "eth": 0.5})),
    }
}

#[test]
fn lookups_are_answered_from_the_poll_and_the_whole_transcript_is_kept() {
    let server = Server::start(diligent);
    let project = with_lookups(&server, 2, "price = { input = 0, output = 1000000 }");
    let plan = &project.run("plan s.toml --json").ok().json()["models"]["m"];
    assert_eq!((&plan["calls"], &plan["certain_calls"]), (&json!(8), &json!(2)));
    let rows = traced(&project);
    assert_eq!((readings(&rows), server.count()), (vec!["buy_token"; 2], 6));
    assert_eq!(rows[1]["earlier_turns"].as_array().unwrap().len(), 2);

    let [chart, quote] =
        [0, 1].map(|at| serde_json::from_str::<Value>(results(&rows[1]["request"])[at]).unwrap());
    let (tokens, quoted) = (rows[1]["tokens"].as_f64().unwrap(), quote["tokens"].as_f64().unwrap());
    assert!((quoted / tokens - 1.0).abs() < 1e-12, "{quoted} against {tokens}");
    // The first buy put 0.5 ETH, less the fee, into a pool of 50 ETH and 150 million tokens.
    let (open, close) = (50.0 / 150e6, (50.0 + 0.5 * 0.977f64).powi(2) / (50.0 * 150e6));
    let expected = [0.0, open, close, open, close, 0.5, 300.0, close, close, close, close, 0.0];
    let shown =
        Vec::from_iter(chart.as_array().unwrap().iter().flat_map(|candle| candle.as_array().unwrap()));
    assert!(
        shown.len() == 12
            && shown.iter().zip(expected).all(|(a, b)| (a.as_f64().unwrap() - b).abs() <= 1e-8 * b),
        "{chart}"
    );

    let spent = &project.read_json("run/spending.json")["spent"]["m"];
    assert_eq!((&spent["calls"], &spent["cost_billionths"]), (&json!(6), &json!(120_000_000_000u64)));
    assert!(project.run("trace run").ok().stdout.contains("lookup      get_quote {"));
    project.run("export run --format sft --out sft").ok();
    let messages = exported(&project, "sft").swap_remove(1)["messages"].take();
    let roles =
        Vec::from_iter(messages.as_array().unwrap().iter().map(|message| message["role"].as_str().unwrap()));
    assert_eq!(roles, ["user", "assistant", "tool", "assistant", "tool", "assistant"]);
    assert_eq!(messages[4]["content"], results(&rows[1]["request"])[1]);

    ["chart.md", "quote.md", "tools.json"]
        .iter()
        .for_each(|file| std::fs::remove_file(project.path(file)).unwrap());
    let again =
        project.run("run run/scenario.toml --chain native --offline --recording none --out again --json");
    assert_eq!(again.ok().json()["digest"], project.read_json("run/summary.json")["digest"]);
}

#[test]
fn each_way_of_misusing_a_lookup_has_its_outcome() {
    let call = |id, name, arguments: Value| json!({"id": id, "function": {"name": name, "arguments": arguments.to_string()}});
    let both = move |calls: [Value; 2]| {
        Reply::message(json!({"tool_calls": calls, "reasoning_content": "Hm."}), "tool_calls")
    };
    let server = Server::start(move |request| {
        let chart = |id| call(id, "get_chart", json!({"coin": "OTTER"}));
        match (poll_of(request), results(request).len()) {
            (0, _) => Reply::call("get_chart", json!({"coin": "OTTER"})),
            (1, 0) => Reply::call("get_chart", json!({"coin": "MOON"})),
            (2, 0) => both([chart("a"), chart("b")]),
            (3, 0) => {
                both([chart("a"), call("b", "trade", json!({"side": "buy", "coin": "OTTER", "eth": 0.1}))])
            }
            (4, 0) => {
                Reply::text(r#"<tool_call>{"name": "get_chart", "arguments": {"coin": "OTTER"}}</tool_call>"#)
            }
            _ => Reply::text("I pass."),
        }
    });
    let project = with_lookups(&server, 5, "max_turns = 3");
    project.run(RUN).ok().says("the lookup `get_chart` could not answer").says("MOON");
    let rows = traced(&project);
    assert_eq!(
        readings(&rows),
        ["too_many_turns", "record_observation", "record_observation", "buy_token", "record_observation"]
    );
    assert_eq!(server.count(), 3 + 2 + 2 + 1 + 2);
    assert_eq!(results(&rows[1]["request"]), ["Error: get_chart has no result for these arguments."]);
    let repeated = &rows[2]["request"]["messages"];
    assert_eq!(
        json!([repeated[1]["reasoning_content"], repeated[2]["tool_call_id"], repeated[3]["tool_call_id"]]),
        json!(["Hm.", "a", "b"])
    );
    assert_eq!(
        rows[4]["request"]["messages"][1]["tool_calls"][0]["id"],
        rows[4]["request"]["messages"][2]["tool_call_id"]
    );
}

#[test]
fn later_turns_are_in_flight_together() {
    let together = Arc::new(Barrier::new(4));
    let server = Server::start(move |request| {
        together.wait();
        diligent(request)
    });
    let summary = with_lookups(&server, 1, "timeout = '1m'")
        .run(&format!("{RUN} --set cohort.pilot.vaults=4"))
        .ok()
        .json();
    assert_eq!(summary["model_calls"], 12);
}

#[test]
fn a_budget_counts_every_turn_and_an_edited_lookup_asks_only_what_follows_it() {
    let server = Server::start(diligent);
    let project = with_lookups(&server, 1, "");
    project.run(&format!("{RUN} --set model.m.max_calls=2")).exits(3).says("budget");
    assert_eq!(project.run(RUN).ok().json()["model_calls"], 1);
    project.write("quote.md", "{{ buy_quote(args.coin, args.eth).tokens }} tokens");
    assert_eq!(project.run("run s.toml --chain native --json").ok().json()["model_calls"], 1);
}

#[test]
fn a_faulty_lookup_is_found_before_any_call() {
    let server = Server::start(diligent);
    let project = with_lookups(&server, 1, "");
    project.run("validate s.toml --set model.m.lookups.get_news=chart.md").exits(2).says("no such tool");
    project
        .run("validate s.toml --set model.m.lookups.trade=chart.md")
        .exits(2)
        .says("either decides or looks up");
    project.write("chart.md", "{{ find_token(args.coin).price }}");
    project.run("validate s.toml").ok().says("The model would get an error");
    project.write("chart.md", "{{ args.coim }}");
    project.run(RUN).exits(2).says("did you mean `args.coin`?");
    assert_eq!(server.count(), 0);
}

#[test]
fn the_audit_notices_a_turn_that_was_altered() {
    let server = Server::start(diligent);
    let project = with_lookups(&server, 1, "");
    project.run(RUN).ok();
    let stored = String::from_utf8(project.contents("run/replies.jsonl.zst")).unwrap();
    project.write(
        "run/replies.jsonl.zst",
        zstd::encode_all(stored.replacen("has 2.0 ETH", "has 9 ETH", 1).as_bytes(), 0).unwrap(),
    );
    project.run("audit run").exits(1).says("a turn's request");
}
