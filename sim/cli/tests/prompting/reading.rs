//! Replies in the forms that models and servers really send, from the run to its trace, its replay and its audit.

use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server, prompt_of};

/// One vault for each reply. Gives each one's row of the trace, once the run has been replayed and audited.
fn read(replies: Vec<Reply>, more: &str) -> (Project, Vec<Value>) {
    let vaults = replies.len();
    let mut server = Server::start(move |request| {
        replies[prompt_of(request).trim().trim_start_matches("v/").parse::<usize>().unwrap()].clone()
    });
    let scenario = format!(
        "duration = '5m'\nmarket.tokens = ['$REED', 'KELP']\n\
         [cohort.v]\nvaults = {vaults}\nagent = 'llm'\nprompt = 'p.md'\npoll_offset = 'aligned'\ndeposit = 0.01\n{}{more}",
        server.model("local")
    );
    let project = Project::with(&[("s.toml", &scenario), ("p.md", "{{ vault.id }}")]);
    project.run("run s.toml --out run --chain native");
    server.stop();
    assert_eq!(server.count(), vaults);
    project.run("run s.toml --out again --chain native --offline");
    assert_eq!(
        project.read_json("run/summary.json")["digest"],
        project.read_json("again/summary.json")["digest"]
    );

    let mut rows = project.run("trace run --json").ok().json_lines();
    rows.sort_by_key(|row| row["vault"].as_str().unwrap()[2..].parse::<u32>().unwrap());
    let valid = rows.iter().filter(|row| row["outcome"] != "invalid_reply").count();
    assert_eq!(project.run("audit run --json").ok().json()["checked"]["replies"], valid);
    (project, rows)
}

fn column<'a>(rows: &'a [Value], field: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[field].as_str().unwrap_or_default()).collect()
}

#[test]
fn each_form_of_call_after_each_form_of_draft_is_traded_shown_and_borne_out_by_the_audit() {
    let draft = json!({"name": "buy_token", "arguments": {"token": "KELP", "spend_pct": 95}});
    let drafts = [
        "",
        "<reasoning>\n```json\nDRAFT\n```\n</reasoning>\n",
        "<tool_call>DRAFT</tool_call></thinking>",
        "[THINK]DRAFT[/THINK]",
        "◁think▷<function=record_observation></function>◁/think▷",
        "<|begin_of_thought|>DRAFT<|end_of_thought|>",
        "<|channel>thought\nDRAFT<channel|>",
        "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant",
        "Here is my thought process: DRAFT Here is my response:",
    ];
    let calls = [
        "\nCheap.\n{\"name\": \"buy_token\", \"arguments\": ARGUMENTS}\nA start.",
        "<tool_call><function=buy_token>\n<parameter=token>\nREED\n</parameter>\n<parameter=spend_pct>\n7\n</parameter>\n</function></tool_call>",
        "<invoke name=\"buy_token\"><parameter name=\"token\">reed</parameter><parameter name=\"spend_pct\">7%</parameter></invoke>",
        "<tool_call>buy_token<arg_key>token</arg_key><arg_value>REED</arg_value><arg_key>spend_pct</arg_key><arg_value>7</arg_value></tool_call>",
        "<buy_token><reason>Cheap.</reason><token>$REED</token><spend_pct>7</spend_pct></buy_token>",
        "<buy_token token=\"REED\" spend_pct=\"7\"/>",
        "<tool_call><name>buy_token</name><arguments>ARGUMENTS</arguments></tool_call>",
        "<function=buy_token>ARGUMENTS</function>",
        "<|channel|>commentary to=functions.buy_token <|constrain|>json<|message|>ARGUMENTS<|call|>",
        "[TOOL_CALLS]buy_token[CALL_ID]a1[ARGS]ARGUMENTS",
        "<|tool_call_begin|>functions.buy_token:0<|tool_call_argument_begin|>ARGUMENTS<|tool_call_end|>",
    ];
    let texts = drafts.iter().flat_map(|before| calls.map(|call| format!("{before}{call}")));
    let fill = |text: String| {
        text.replace("DRAFT", &draft.to_string()).replace("ARGUMENTS", r#"{"token": "REED", "spend_pct": 7}"#)
    };
    let texts: Vec<String> = texts.map(fill).collect();
    let (project, rows) = read(texts.iter().map(|text| Reply::text(text)).collect(), "");
    for (row, text) in rows.iter().zip(&texts) {
        let read = json!([row["token"], row["spend_pct"], row["recovered"], row["raw_text"]]);
        assert_eq!(read, json!(["$REED", 7.0, true, text]));
    }
    let shown = project.run("trace run --vault v/5").ok().stdout;
    assert!(shown.contains(&format!("\nrecovered   {}\n", calls[5])), "{shown}");
}

#[test]
fn a_users_own_tools_may_hold_with_no_arguments_or_many_times() {
    let tool = |name: &str, properties| json!({"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": properties}}});
    let order = json!({"side": {"type": "string"}, "coin": {"type": "string"}, "size": {"type": "number"}});
    let mapping = format!(
        "tools.json = '{}'
        actions.buy = {{ tool = 'order', when.side = 'buy', token = 'coin', amount = 'size', unit = 'percent' }}
        actions.sell = {{ tool = 'order', when.side = 'sell', token = 'coin', amount = 'size', unit = 'percent' }}
        actions.observe = [{{ tool = 'rest' }}, {{ tool = 'order', when.side = 'hold' }}]",
        json!([tool("order", order), tool("rest", json!({}))])
    );
    let native = |calls: &[(&str, &str)]| {
        let calls = calls.iter().map(|(name, text)| json!({"function": {"name": name, "arguments": text}}));
        Reply::message(json!({"tool_calls": Value::from_iter(calls)}), "tool_calls")
    };
    let (hold, buy) =
        (r#"{"side": "hold", "coin": "KELP"}"#, r#"{"side": "buy", "coin": "KELP", "size": 5}"#);
    let replies = vec![
        native(&[("rest", "")]),
        native(&[("order", hold), ("rest", "")]),
        Reply::text("<rest/>"),
        Reply::text(&format!("The rest can wait.\n<order>{buy}</order>")),
        native(&[("order", "")]),
        native(&[("order", hold), ("order", buy)]),
    ];
    let (_, rows) = read(replies, &mapping);
    assert_eq!(column(&rows, "outcome")[..4], ["observed", "observed", "observed", "settled"]);
    assert_eq!(column(&rows, "reason")[4..], ["cut_off", "several_calls"]);
}

#[test]
fn a_bad_or_filtered_reply_that_comes_as_an_error_is_invalid_and_replays() {
    let error = |status, error: Value| Reply::status(status, json!({ "error": error }));
    let whole = r#"<function=buy_token>{"token": "KELP", "spend_pct": 5}</function>"#;
    let replies = vec![
        error(400, json!({"message": "Bad call.", "code": "tool_use_failed", "failed_generation": whole})),
        error(500, json!("error parsing tool call: raw='{'")),
        error(400, json!({"message": "Filtered.", "code": "content_filter"})),
        error(403, json!({"message": "Your input was flagged.", "code": 403})),
        Reply::status(200, json!({"choices": [{"finish_reason": "content_filter: OTHER"}]})),
        error(400, json!({"message": "Could not finish the message because max_tokens was reached."})),
        Reply::observe("Quiet."),
    ];
    let (project, rows) = read(replies, "");
    let (bad, filtered) = ("malformed_arguments", "content_filter");
    assert_eq!(column(&rows, "reason"), [bad, bad, filtered, filtered, filtered, "cut_off", ""]);
    assert_eq!((&rows[0]["content"], &rows[2]["content"]), (&json!(whole), &Value::Null));
    assert_eq!((&rows[6]["recovered"], &rows[6]["raw_text"]), (&json!(false), &Value::Null));
    assert!(project.run("trace run --vault v/2").ok().stdout.contains("\nerror       Filtered.\n"));
}
