use std::time::{Duration, Instant, SystemTime};

use prelaunch_llm::{Endpoint, LlmError};
use serde_json::json;

use crate::server::{Response, Server, completion};
use crate::{Project, ask, assert_says, call};

fn passing_faults() -> Vec<(Response, &'static str)> {
    let aborted = json!({"choices": [{"message": {"content": "I"}, "finish_reason": "abort"}]});
    let starved = aborted.to_string().replace("abort", "insufficient_system_resource");
    vec![
        (Response::new(200, starved), "insufficient_system_resource"),
        (Response::new(503, json!({"error": {"code": 503, "message": "Warming up"}})), "Warming up"),
        (Response::new(500, json!({"object": "error", "message": "No memory", "code": null})), "No memory"),
        (Response::new(429, json!({"error": "Slow down"})), "concurrency"),
        (Response::new(502, "<h1>Gateway</h1>"), "Gateway"),
        (Response::new(200, json!({"error": {"code": "overloaded", "message": "Busy"}})), "Busy"),
        (Response::new(200, aborted), "abort"),
        (Response::new(200, "<html>Welcome</html>"), "not a chat completion"),
        (Response::new(200, json!({"choices": []})), "not a chat completion"),
        (Response::new(200, ""), "not a chat completion"),
        (Response::Raw(String::new()), "connection broke"),
        (Response::Raw("rubbish\r\n\r\n".into()), "connection broke"),
        (Response::Raw("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{".into()), "connection broke"),
    ]
}

#[test]
fn a_fault_that_passes_costs_one_retry() {
    for (fault, name) in passing_faults() {
        let (project, server) = (Project::new(), Server::failing_once(fault));
        let client = project.client();
        assert_eq!(
            ask(&client, &server.endpoint(), call(0)).unwrap().reply.body,
            completion("Reply 1"),
            "{name}"
        );
        assert_eq!(client.calls_sent(), 1);
    }
}

#[test]
fn a_fault_that_lasts_ends_the_retries_and_is_not_recorded() {
    for (fault, phrase) in passing_faults() {
        let (project, server) = (Project::new(), Server::start(move |_| fault.clone()));
        let error = ask(&project.client(), &server.endpoint(), call(0)).unwrap_err();
        assert_says(&error, &[phrase, "3 attempts", &server.origin]);
        assert_eq!(server.count(), 3);
        assert!(matches!(
            ask(&project.offline(), &server.endpoint(), call(0)),
            Err(LlmError::NotRecorded { .. })
        ));
    }
}

#[test]
fn a_refusal_is_not_retried_and_names_the_setting_to_change() {
    let nested = |status, message: &str| Response::new(status, json!({"error": {"message": message}}));
    for (refusal, advice) in [
        (nested(404, "model 'small' not found"), "model.local.name"),
        (nested(401, "Who are you?"), "model.local.api_key_env"),
        (nested(400, "Over the maximum context length; lower max_tokens"), "prompt is too long"),
        (nested(500, "Request exceeds the context size"), "prompt is too long"),
        (nested(400, "'max_tokens' is unsupported"), "model.local.token_limit_field"),
        (nested(400, "small does not support tools"), "model.local.reply = \"json\""),
        (Response::new(429, json!({"error": {"message": "Pay", "code": "insufficient_quota"}})), "no credit"),
        (Response::new(422, json!({"detail": "top_k is unknown"})), "top_k is unknown"),
        (Response::new(200, json!({"error": {"message": "No", "code": "401"}})), "access was denied"),
        (Response::new(200, json!({"object": "error", "message": "No", "code": 400})), "[model.local]"),
        (Response::with_header(307, "location: /elsewhere", ""), "final address"),
        (Response::with_header(429, "retry-after: 86400", ""), "wait of 86400 seconds"),
        (Response::new(200, completion(&"a".repeat(17 << 20))), "over 16 MiB"),
    ] {
        let server = Server::failing_once(refusal);
        assert_says(&ask(&Project::new().client(), &server.endpoint(), call(0)).unwrap_err(), &[advice]);
        assert_eq!(server.count(), 1, "{advice}");
    }
}

#[test]
fn a_bad_reply_that_comes_as_an_error_is_paid_for_recorded_and_not_asked_for_again() {
    let error = json!({"error": {"message": "error parsing tool call: raw='{'"}});
    let (project, server) = (Project::new(), Server::start(move |_| Response::new(500, &error)));
    let client = project.client();
    let replies: Vec<_> =
        (0..5).map(|number| ask(&client, &server.endpoint(), call(number)).unwrap().reply).collect();
    assert_eq!((server.count(), client.calls_sent()), (5, 5));
    assert_eq!(ask(&project.offline(), &server.endpoint(), call(4)).unwrap().reply, replies[4]);
    assert_says(&client.warnings().concat(), &["came as an error (error parsing", "revision"]);
}

#[test]
fn retry_after_is_obeyed_in_each_form() {
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(2));
    let mut started = Instant::now();
    for (header, least_ms) in
        [(&*format!("retry-after: {date}"), 900), ("retry-after: 1", 1000), ("retry-after-ms: 250", 250)]
    {
        let server = Server::failing_once(Response::with_header(429, header, ""));
        ask(&Project::new().client(), &server.endpoint(), call(0)).unwrap();
        assert!(started.elapsed() >= Duration::from_millis(least_ms), "{header}");
        started = Instant::now();
    }
}

#[test]
fn a_server_that_hangs_is_timed_out() {
    let server = Server::start(|_| Response::Hang);
    let endpoint = Endpoint { timeout: Duration::from_millis(200), retries: 1, ..server.endpoint() };
    let error = ask(&Project::new().client(), &endpoint, call(0)).unwrap_err();
    assert_says(&error, &["model.local.timeout", "2 attempts"]);
}

#[test]
fn a_dead_server_is_given_up_however_many_retries_are_left() {
    // Bound but not listening, so that it refuses connections and nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let endpoint = Endpoint { url: url.clone(), retries: u32::MAX, ..Server::healthy().endpoint() };
    let error = ask(&Project::new().client(), &endpoint, call(0)).unwrap_err();
    assert_says(&error, &[&url, "cannot connect", "Start the server"]);
}

#[test]
fn a_servers_text_cannot_drive_or_flood_the_terminal() {
    let text = format!("\u{1b}[2J\r\u{9b}\u{202e}{}", "long ".repeat(9_000));
    let server = Server::failing_once(Response::new(400, json!({"error": text})));
    let error = ask(&Project::new().client(), &server.endpoint(), call(0)).unwrap_err().to_string();
    assert_says(&error, &[r"\u{1b}[2J\r\u{9b}\u{202e}long"]);
    assert!(error.len() < 1_000);
}
