use serde_json::{Value, json};

use crate::harness::{Project, Reply, Server};
use crate::{RUN, by_poll, function, readings, served, traced};

const ADDRESS: &str = "0xab12ab12ab12ab12ab12ab12ab12ab12ab12ab12";
const FLAT: &str = "buy = { tool = 'buy', token = 'coin', amount = 'size', unit = 'percent' }
sell = { tool = 'sell', token = 'coin', amount = 'size', unit = 'percent' }\n";

fn with_tools(server: &Server, polls: usize, tools: impl Into<Value>, actions: &str) -> Project {
    let project = served(server, polls, &format!("tools = 'tools.json'\n[model.m.actions]\n{actions}"));
    project.write("tools.json", tools.into().to_string());
    project
}

fn flat(size: Value) -> Vec<Value> {
    ["buy", "sell"].map(|name| function(name, json!({"coin": {"type": "string"}, "size": size}))).into()
}

#[test]
fn one_swap_tool_buys_and_sells_and_fits_no_other_pair() {
    let swap = |give, get, size| Reply::call("swap", json!({"give": give, "get": get, "size": size}));
    let server = by_poll(vec![
        swap("ETH", "OTTER", 0.2),
        swap("OTTER", "eth", 1000.0),
        swap("ETH", "ETH", 1.0),
        swap("OTTER", "WAFFLE", 1.0),
    ]);
    let coin = json!({"enum": ["ETH", "OTTER", "WAFFLE"]});
    let tools = [
        function("swap", json!({"give": coin, "get": coin, "size": {"type": "number"}})),
        function("wait", json!({})),
    ];
    let actions = "buy = { tool = 'swap', when.give = 'ETH', token = 'get', amount = 'size', unit = 'eth' }
        sell = { tool = 'swap', when.get = 'ETH', token = 'give', amount = 'size', unit = 'tokens' }
        observe = { tool = 'wait' }";
    let rows = traced(&with_tools(&server, 4, tools, actions));
    assert_eq!(readings(&rows), ["buy_token", "sell_token", "malformed_arguments", "malformed_arguments"]);
    assert_eq!((&rows[0]["spend_pct"], &rows[1]["tokens"]), (&json!(10.0), &json!(1000.0)));
}

#[test]
fn an_agent_may_hold_by_calling_nothing_but_a_broken_reply_is_no_hold() {
    let cut = Reply::message(json!({"content": "I would"}), "length");
    let server = by_poll(vec![
        Reply::text("Nothing to do today."),
        Reply::text(""),
        cut,
        Reply::text("buy(OTTER, 5)"),
    ]);
    let tools = flat(json!({"type": "number"}));
    with_tools(&server, 4, tools.clone(), FLAT).run(RUN).exits(2).says("observe = { no_call = true }");
    let project = with_tools(&server, 4, tools, &format!("{FLAT}observe = {{ no_call = true }}"));
    let rows = traced(&project);
    assert_eq!(readings(&rows), ["record_observation", "empty", "cut_off", "unread_call"]);
    assert_eq!(
        (&rows[0]["content"], &server.requests()[0]["tool_choice"]),
        (&json!("Nothing to do today."), &json!("auto"))
    );
    project.run("run run/scenario.toml --chain native --offline --recording none --out again").ok();
}

#[test]
fn a_token_is_traded_by_its_address_as_its_symbol_or_as_an_alias() {
    let server = by_poll(vec![Reply::buy(&ADDRESS.to_uppercase().replace('X', "x"), 10)]);
    let aliased = served(&server, 1, &format!("[token.WAFFLE]\naliases = ['{ADDRESS}']"));
    aliased.write("p.md", "{{ aliases.WAFFLE[0] }} is {{ find_token(aliases.WAFFLE[0]).symbol }} at poll 0.");
    let row = &traced(&aliased)[0];
    assert_eq!((&row["outcome"], &row["token"]), (&json!("settled"), &json!("WAFFLE")));
    assert!(row["request"].to_string().contains(&format!("{ADDRESS} is WAFFLE")));
    aliased.run("validate s.toml --set token.OTTER.aliases=waffle").exits(2).says("another token's name");

    let on_evm = format!("run s.toml --out run --json --set market.tokens=['{ADDRESS}','WAFFLE']");
    assert_eq!(served(&server, 1, "").run(&on_evm).ok().json()["outcomes"]["settled"], 1);
}

#[test]
fn a_file_in_any_apis_form_offers_the_same_tools() {
    let expected = Value::from(flat(json!({"type": "number"})));
    let each = |field: &str, kind: Option<&str>| {
        let tool = |tool: &Value| {
            let mut flat = json!({"name": tool["function"]["name"], field: tool["function"]["parameters"], "annotations": {}});
            kind.into_iter().for_each(|kind| flat["type"] = kind.into());
            flat
        };
        Value::from_iter(expected.as_array().unwrap().iter().map(tool))
    };
    let listed = json!({"tools": each("inputSchema", None)});
    for file in
        [each("parameters", Some("function")), each("input_schema", None), json!({"result": listed}), listed]
    {
        let server = by_poll(vec![Reply::call("buy", json!({"coin": "OTTER", "size": 5}))]);
        let rows = traced(&with_tools(&server, 1, file, &format!("{FLAT}observe.no_call = true")));
        assert_eq!((readings(&rows), &server.requests()[0]["tools"]), (vec!["buy_token"], &expected));
    }
    let searching = json!([{"type": "web_search_20250305", "name": "web_search"}]);
    with_tools(&by_poll(Vec::new()), 1, searching, FLAT).run(RUN).exits(2).says("is no function");
}

#[test]
fn a_bound_is_seen_through_any_wrapper() {
    let share = json!({"$ref": "#/$defs/Share"});
    for size in [
        json!({"allOf": [share], "description": "A part"}),
        json!({"anyOf": [{"allOf": [share]}, {"type": "null"}]}),
    ] {
        let mut tools = flat(size);
        tools[0]["function"]["parameters"]["$defs"] = json!({"Share": {"type": "number", "maximum": 1}});
        with_tools(&by_poll(Vec::new()), 1, tools, FLAT).run("validate s.toml").exits(2).says("goes up to 1");
    }
}

fn order_schema() -> Value {
    let asset = json!({"type": "object", "properties": {"symbol": {"type": "string"}}});
    let of = |side, most| json!({"type": "object", "properties": {"side": {"const": side}, "asset": asset, "size": {"type": "number", "maximum": most}}});
    json!({"oneOf": [of("buy", 500), of("sell", 100)]})
}

const NESTED: &str = "
buy = { tool = 'submit', when.'order.side' = 'buy', token = 'order.asset.symbol', amount = 'order.size', unit = 'eth', reason = 'why' }
sell = { tool = 'submit', when.order.side = 'sell', token = 'order.asset.symbol', amount = 'order.size', unit = 'percent' }";

fn order(side: &str, size: f64) -> Value {
    json!({"side": side, "asset": {"symbol": "OTTER"}, "size": size})
}

fn submit(order: Value) -> Reply {
    Reply::call("submit", json!({"order": order, "why": "Because."}))
}

#[test]
fn an_order_may_be_nested_or_null() {
    let server = by_poll(vec![
        submit(order("buy", 0.5)),
        submit(order("sell", 50.0).to_string().into()),
        submit(Value::Null),
        Reply::call("submit", json!([{"order": order("buy", 0.1)}])),
        Reply::call("submit", json!({"why": "No order at all."})),
    ]);
    let tools = [function(
        "submit",
        json!({"order": {"anyOf": [order_schema(), {"type": "null"}]}, "why": {"type": "string"}}),
    )];
    let project = with_tools(&server, 5, tools.clone(), NESTED);
    let rows = traced(&project);
    assert_eq!(
        readings(&rows),
        ["buy_token", "sell_token", "record_observation", "buy_token", "malformed_arguments"]
    );
    assert_eq!(
        Value::from_iter(rows[..3].iter().map(|row| row["recovered"].clone())),
        json!([false, true, false])
    );
    assert_eq!(
        (&rows[0]["eth"], &rows[1]["spend_pct"], &rows[2]["content"]),
        (&json!(0.5), &json!(50.0), &json!("Because."))
    );
    let slip = NESTED.replace("'order.size'", "'size'");
    with_tools(&server, 1, tools, &slip).run(RUN).exits(2).says("did you mean `order.size`?");
}

#[test]
fn a_list_of_one_order_is_one_order_and_is_written_back_as_a_list() {
    let lists = [vec![order("buy", 0.5)], vec![], vec![order("buy", 0.1), order("sell", 5.0)]];
    let server = by_poll(lists.map(|list| submit(list.into())).into());
    let tools = [function(
        "submit",
        json!({"order": {"type": "array", "items": order_schema()}, "why": {"type": "string"}}),
    )];
    let project = with_tools(&server, 3, tools, NESTED);
    assert_eq!(readings(&traced(&project)), ["buy_token", "record_observation", "several_calls"]);

    project.run("export run --format preference --horizon 5m --out pairs").ok();
    let written = crate::exported(&project, "pairs");
    let calls = written.iter().flat_map(|row| [&row["chosen"], &row["rejected"]]);
    let orders =
        Vec::from_iter(calls.map(|messages| &messages[0]["tool_calls"][0]["function"]["arguments"]["order"]));
    let is_listed = |order: &&Value| {
        *order == &json!([]) || order[0]["asset"]["symbol"].is_string() && order[1].is_null()
    };
    assert!(orders.iter().all(is_listed) && orders.contains(&&json!([])), "{orders:?}");
}
