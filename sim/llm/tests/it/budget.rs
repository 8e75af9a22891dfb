use std::fs;
use std::sync::Arc;

use prelaunch_llm::{Endpoint, Limit, LlmError, Prices, TokenCounts};
use prelaunch_wire::Api;
use serde_json::{Value, json};

use crate::server::{Response, Server, completion};
use crate::{Project, ask, assert_says, call};

fn limited(server: &Server, max_calls: u64) -> Endpoint {
    Endpoint { max_calls: Some(max_calls), concurrency: 8, ..server.endpoint() }
}

#[test]
fn the_earliest_calls_get_the_budget_and_a_resume_gets_only_the_increase() {
    let (project, server) = (Project::new(), Server::healthy());
    for (limit, new_calls) in [(0, 0), (3, 3), (3, 0), (5, 2)] {
        let (client, endpoint) = (project.client(), Arc::new(limited(&server, limit)));
        let pending: Vec<_> = (0..10).map(|number| client.submit(&endpoint, call(number))).collect();
        for (number, pending) in (0..).zip(pending) {
            let spent = LlmError::BudgetSpent { label: "local".into(), limit: Limit::Calls(limit) };
            assert_eq!(pending.wait().err(), (number >= limit).then_some(spent));
        }
        assert_eq!((client.calls_sent(), server.count() as u64), (new_calls, limit));
    }
}

#[test]
fn a_call_in_flight_when_the_process_dies_stays_spent() {
    let (project, (server, gate)) = (Project::new(), Server::gated());
    let (client, endpoint) = (project.client(), limited(&server, 1));
    let _in_flight = client.submit(&Arc::new(endpoint.clone()), call(0));
    server.wait_for(1);
    let left_on_disk = Project::new();
    let copied = fs::copy(project.path("ledger.json"), left_on_disk.path("ledger.json"));
    gate.set(()).unwrap();
    copied.unwrap();
    assert!(matches!(ask(&left_on_disk.client(), &endpoint, call(0)), Err(LlmError::BudgetSpent { .. })));
}

#[test]
fn a_call_that_got_no_reply_costs_nothing() {
    let (project, server) = (Project::new(), Server::failing_once(Response::new(401, "")));
    assert!(matches!(ask(&project.client(), &limited(&server, 1), call(0)), Err(LlmError::Server { .. })));
    assert!(ask(&project.client(), &limited(&server, 1), call(0)).unwrap().sent);
}

#[test]
fn each_label_has_its_own_budget() {
    let (project, server) = (Project::new(), Server::healthy());
    let (client, first) = (project.client(), limited(&server, 1));
    let second = Endpoint { label: "judge".into(), ..first.clone() };
    let answered =
        [(&first, 0), (&first, 1), (&second, 2)].map(|(to, number)| ask(&client, to, call(number)).is_ok());
    assert_eq!(answered, [true, false, true]);
}

#[test]
fn a_ledger_that_cannot_be_read_is_not_taken_for_an_empty_one() {
    let (project, server) = (Project::new(), Server::healthy());
    for (text, phrase) in [("{\"form", "damaged"), (r#"{"format": 2, "spent": 7}"#, "has format 2")] {
        fs::write(project.path("ledger.json"), text).unwrap();
        assert_says(
            &ask(&project.client(), &limited(&server, 9), call(0)).unwrap_err(),
            &["ledger.json", phrase],
        );
    }
    assert_eq!(server.count(), 0);
}

fn reporting(usage: Value) -> Server {
    Server::start(move |_| {
        let mut body = completion("Hold");
        body["usage"] = usage.clone();
        Response::new(200, &body)
    })
}

/// How many of ten calls, submitted at once, get a reply.
fn answered(project: &Project, endpoint: Endpoint) -> usize {
    let (client, endpoint) = (project.client(), Arc::new(Endpoint { concurrency: 8, ..endpoint }));
    let pending: Vec<_> = (0..10).map(|number| client.submit(&endpoint, call(number))).collect();
    pending.into_iter().filter_map(|pending| pending.wait().ok()).count()
}

#[test]
fn a_call_is_sent_whenever_its_worst_case_fits_beside_what_others_really_took() {
    let (project, server) =
        (Project::new(), reporting(json!({"prompt_tokens": 30, "completion_tokens": 10})));
    let most = TokenCounts::at_most(&call(0).request, Api::ChatCompletions).input;
    for (limit, expected) in [(most - 1, 0), (most + 3 * 40, 4), (most + 5 * 40 + 39, 6)] {
        assert_eq!(
            answered(&project, Endpoint { max_total_tokens: Some(limit), ..server.endpoint() }),
            expected
        );
        assert_eq!(server.count(), expected);
    }
}

#[test]
fn cached_tokens_and_reasoning_that_only_the_total_shows_are_priced() {
    let details = json!({"cached_tokens": 20});
    let usage = json!({"prompt_tokens": 30, "prompt_tokens_details": details, "completion_tokens": 2, "total_tokens": 37});
    let prices =
        Prices { input: 3_000_000_000, cached_input: 1_000_000_000, cache_write: 0, output: 10_000_000_000 };
    let (project, server) = (Project::new(), reporting(usage));
    answered(&project, Endpoint { prices, ..server.endpoint() });
    let ledger: Value = serde_json::from_slice(&fs::read(project.path("ledger.json")).unwrap()).unwrap();
    let each = (10 * 3 + 20 + 7 * 10) * 1000;
    assert_eq!(ledger["spent"]["local"], json!({"calls": 10, "tokens": 370, "cost_billionths": 10 * each}));
}

#[test]
fn without_usage_the_worst_case_stays_spent() {
    let (server, most) =
        (reporting(Value::Null), TokenCounts::at_most(&call(0).request, Api::ChatCompletions).input);
    let endpoint = Endpoint { max_total_tokens: Some(3 * most), ..server.endpoint() };
    assert_eq!(answered(&Project::new(), endpoint), 3);
}
