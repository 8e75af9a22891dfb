use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use prelaunch_llm::{Call, Endpoint, LlmError, RecordedReply, RepliesWriter};
use serde_json::{Value, json};

use crate::server::{Response, Server, completion};
use crate::{Project, ask, assert_says, body, call_with};

const BYTES_PER_TOKEN: usize = 4;

fn prompt(tokens: usize) -> String {
    "word".repeat(tokens)
}

fn reporting(fingerprint: &'static str, usage: impl Fn(&str) -> Value + Send + Sync + 'static) -> Server {
    Server::start(move |request| {
        let mut reply = completion("Hold");
        reply["usage"] = usage(request.body["messages"][0]["content"].as_str().unwrap());
        reply["system_fingerprint"] = fingerprint.into();
        Response::new(200, reply)
    })
}

fn cutting_at(context: usize, fingerprint: &'static str) -> Server {
    reporting(fingerprint, move |text| json!({"prompt_tokens": context.min(text.len() / BYTES_PER_TOKEN)}))
}

/// How many requests it took to answer three decisions with this prompt.
fn requests_for_three(server: &Server, prompt: &str) -> usize {
    let project = Project::new();
    let client = project.client();
    for number in 0..3 {
        ask(&client, &server.endpoint(), call_with(number, prompt)).unwrap();
    }
    assert_eq!(client.calls_sent(), server.count() as u64);
    server.count()
}

#[test]
fn a_cut_prompt_stops_the_command_and_is_not_recorded() {
    for (context, fingerprint, tokens) in [(3_333, "", 10_000), (4_096, "", 4_100), (512, "fp_ollama", 520)] {
        let (project, server) = (Project::new(), cutting_at(context, fingerprint));
        let (client, long) = (project.client(), call_with(1, &prompt(tokens)));
        ask(&client, &server.endpoint(), call_with(0, &prompt(300))).unwrap();
        let error = ask(&client, &server.endpoint(), long.clone()).unwrap_err();
        assert_says(&error, &[&format!("read {context} tokens"), "context length"]);
        assert!(matches!(
            ask(&project.offline(), &server.endpoint(), long),
            Err(LlmError::NotRecorded { .. })
        ));
    }
}

/// As newer versions of Ollama, which keep a few tokens and half the rest of a prompt that does not fit.
fn halving_at(context: usize, kept: usize) -> Server {
    reporting("fp_ollama", move |text| {
        let tokens = text.len() / BYTES_PER_TOKEN;
        json!({"prompt_tokens": if tokens > context { context - (context - kept) / 2 } else { tokens }})
    })
}

#[test]
fn a_prompt_cut_to_half_the_context_is_noticed_even_after_a_longer_one_that_fitted() {
    for (context, kept) in [(512, 4), (2_048, 4), (2_048, 24), (3_000, 5), (3_333, 4), (32_768, 4)] {
        for earlier in [10, context - 90] {
            let (project, server) = (Project::new(), halving_at(context, kept));
            let (client, long) = (project.client(), call_with(1, &prompt(context + 1)));
            ask(&client, &server.endpoint(), call_with(0, &prompt(earlier))).unwrap();
            let result = ask(&client, &server.endpoint(), long.clone());
            assert!(matches!(result, Err(LlmError::PromptTruncated { .. })), "{context} after {earlier}");
            assert!(ask(&project.offline(), &server.endpoint(), long).is_err());
        }
    }
    assert_eq!(requests_for_three(&halving_at(2_048, 4), &prompt(1_026)), 4);
    assert_eq!(requests_for_three(&halving_at(2_048, 4), &prompt(1_100)), 3);
}

#[test]
fn recorded_replies_to_prompts_that_seem_to_have_been_cut_are_warned_of() {
    for (sizes, warned) in [([1_020, 1_030], false), ([1_100, 1_400], true), ([2_100, 2_100], true)] {
        let (project, mut response) = (Project::new(), completion("Hold"));
        (response["usage"], response["system_fingerprint"]) =
            (json!({"prompt_tokens": 1_026}), json!("fp_ollama"));
        let path = project.path("replies.jsonl");
        let mut file = RepliesWriter::create(&path).unwrap();
        let endpoint = Endpoint { replies: Some(path), ..Server::healthy().endpoint() };
        let calls = sizes.map(|tokens| call_with(0, &prompt(tokens)));
        for call in &calls {
            let (key, vault, response) = (call.key(&endpoint), "pilot/0".into(), response.clone());
            file.write(&RecordedReply {
                key,
                vault,
                number: 0,
                lookup: false,
                latency_ms: 1,
                response,
                request: None,
            })
            .unwrap();
        }
        file.finish().unwrap();
        let client = project.offline();
        for call in calls {
            ask(&client, &endpoint, call).unwrap();
        }
        assert_eq!(client.warnings().concat().contains("cut to 1026 tokens"), warned, "{sizes:?}");
    }
}

#[test]
fn one_trial_serves_every_request_in_flight() {
    let (project, server) = (Project::new(), cutting_at(2_048, ""));
    let (client, endpoint) = (project.client(), Arc::new(Endpoint { concurrency: 4, ..server.endpoint() }));
    let pending: Vec<_> =
        (0..4).map(|number| client.submit(&endpoint, call_with(number, &prompt(9_000)))).collect();
    assert!(
        pending.into_iter().all(|pending| matches!(pending.wait(), Err(LlmError::PromptTruncated { .. })))
    );
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.body["messages"][0]["content"] != prompt(9_000))
            .count(),
        1
    );
}

#[test]
fn the_trial_stays_within_the_budget() {
    let server = cutting_at(2_048, "");
    let endpoint = Endpoint { max_calls: Some(1), ..server.endpoint() };
    let result = ask(&Project::new().client(), &endpoint, call_with(0, &prompt(9_000)));
    assert!(matches!(result, Err(LlmError::BudgetSpent { .. })));
    assert_eq!(server.count(), 1);
}

/// A project whose only reply is in doubt, since the budget left no call for the trial.
fn left_in_doubt(server: &Server, call: &Call) -> Project {
    let (project, endpoint) = (Project::new(), Endpoint { max_calls: Some(1), ..server.endpoint() });
    assert!(matches!(ask(&project.client(), &endpoint, call.clone()), Err(LlmError::BudgetSpent { .. })));
    assert!(matches!(ask(&project.offline(), &endpoint, call.clone()), Err(LlmError::NotRecorded { .. })));
    project
}

#[test]
fn a_reply_whose_trial_could_not_be_made_is_not_paid_for_again() {
    let (server, call) = (cutting_at(8_192, ""), call_with(0, &prompt(4_096)));
    let project = left_in_doubt(&server, &call);
    let exchange = ask(&project.client(), &server.endpoint(), call.clone()).unwrap();
    assert_eq!(exchange.reply.usage.input, Some(4_096));
    assert_eq!(
        server.requests().iter().map(|sent| sent.body == body(&call)).collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(ask(&project.offline(), &server.endpoint(), call).unwrap().reply, exchange.reply);
}

#[test]
fn a_doubted_reply_to_a_cut_prompt_is_never_used_even_if_the_context_has_been_raised() {
    let (server, call) = (cutting_at(2_048, ""), call_with(0, &prompt(3_000)));
    let again = ask(&left_in_doubt(&server, &call).client(), &server.endpoint(), call.clone());
    assert!(matches!(again, Err(LlmError::PromptTruncated { .. })));
    assert_eq!(server.count(), 2);

    let raised = cutting_at(8_192, "");
    let exchange = ask(&left_in_doubt(&server, &call).client(), &raised.endpoint(), call).unwrap();
    assert_eq!(exchange.reply.usage.input, Some(3_000));
}

#[test]
fn counts_that_say_nothing_raise_no_doubt() {
    for (usage, tokens) in [
        (Value::Null, 9_000),
        (json!({"prompt_tokens": 0}), 9_000),
        (json!({"prompt_tokens": 10}), 900),
        (json!({"prompt_tokens": 30, "prompt_tokens_details": {"cached_tokens": 8_970}}), 9_000),
    ] {
        assert_eq!(requests_for_three(&reporting("", move |_| usage.clone()), &prompt(tokens)), 3);
    }
}

#[test]
fn an_innocent_count_is_cleared_by_one_trial() {
    assert_eq!(requests_for_three(&cutting_at(8_192, "fp_ollama"), &prompt(4_096)), 4);

    let cache = Mutex::new(BTreeSet::from([prompt(9_000)]));
    let only_uncached = reporting("", move |text| {
        let is_new = cache.lock().unwrap().insert(text.to_owned());
        json!({"prompt_tokens": if is_new { text.len() / BYTES_PER_TOKEN } else { 1 }})
    });
    assert_eq!(requests_for_three(&only_uncached, &prompt(9_000)), 4);
}
