use std::process::Command;

use prelaunch_llm::{Endpoint, LlmError};
use serde_json::json;

use crate::server::{Response, Server, completion};
use crate::{Project, ask, assert_says, call};

const KEY: &str = "key/5f3a\"9c1d7e";
const TENANT: &str = "Basic tenant-77b2e0";
/// What is left of each however it is escaped.
const TELLTALES: [&str; 2] = ["9c1d7e", "77b2e0"];

/// Runs the calling test again in a process that has these variables, and returns whether this is that process.
/// Setting them here would race with other tests.
fn in_process_with(variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("PRELAUNCH_TEST_CHILD").is_some() {
        return true;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("PRELAUNCH_TEST_CHILD", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    assert_says(&String::from_utf8_lossy(&output.stdout), &["ok. 1 passed"]);
    false
}

fn with_secrets(server: &Server) -> Endpoint {
    Endpoint {
        api_key_env: Some("PRELAUNCH_TEST_KEY".into()),
        headers: [("X-Tenant".into(), "<${PRELAUNCH_TEST_TENANT}>".into())].into(),
        ..server.endpoint()
    }
}

#[test]
fn secrets_reach_the_server_and_nothing_else_even_when_it_echoes_them() {
    if !in_process_with(&[("PRELAUNCH_TEST_KEY", &format!("{KEY}\n")), ("PRELAUNCH_TEST_TENANT", TENANT)]) {
        return;
    }
    let echoes: [fn(&str) -> Response; 5] = [
        |head| Response::new(200, completion(head)),
        |head| Response::new(200, completion(&json!({"content": head}).to_string())),
        |head| Response::new(401, json!({"error": {"message": head}})),
        |head| Response::new(500, json!({"headers": head}).to_string().replace('/', "\\/")),
        |head| Response::new(200, head.replace("Basic", "")),
    ];
    for echo in echoes {
        let (project, server) = (Project::new(), Server::start(move |request| echo(&request.head)));
        let endpoint = with_secrets(&server);
        let mut seen = format!("{endpoint:?} {:?}", ask(&project.client(), &endpoint, call(0)));
        assert_says(&seen, &["Bearer [redacted]"]);
        seen.extend(project.files().iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)));
        for telltale in TELLTALES {
            assert!(!seen.contains(telltale), "{telltale} got out");
        }
        let sent = [&*format!("Bearer {KEY}\n"), &format!("<{TENANT}>")];
        assert_says(&server.requests()[0].head, &sent);
    }
}

#[test]
fn a_placeholder_key_does_not_change_replies() {
    if in_process_with(&[("PRELAUNCH_TEST_KEY", "token"), ("PRELAUNCH_TEST_TENANT", "1")]) {
        let server = Server::start(|_| Response::new(200, completion("buy_token 10")));
        let exchange = ask(&Project::new().client(), &with_secrets(&server), call(0)).unwrap();
        assert_eq!(exchange.reply.body, completion("buy_token 10"));
    }
}

#[test]
fn a_missing_variable_matters_only_when_a_server_must_be_asked() {
    let (project, server) = (Project::new(), Server::healthy());
    ask(&project.client(), &server.endpoint(), call(0)).unwrap();
    assert!(ask(&project.client(), &with_secrets(&server), call(0)).is_ok());
    let missing = LlmError::MissingVariable { label: "local".into(), variable: "PRELAUNCH_TEST_KEY".into() };
    assert_eq!(ask(&project.client(), &with_secrets(&server), call(1)), Err(missing));
    assert_eq!(server.count(), 1);
}

#[test]
fn a_key_given_in_place_of_its_variable_is_not_shown() {
    let endpoint = Endpoint { api_key_env: Some("sk-9c1d7e".into()), ..Server::healthy().endpoint() };
    let error = ask(&Project::new().client(), &endpoint, call(0)).unwrap_err();
    assert_says(&error, &["name of an environment variable"]);
    assert!(!format!("{error:?} {endpoint:?}").contains("9c1d7e"));
}

#[test]
fn a_local_server_is_not_reached_through_a_proxy() {
    let proxy = Server::start(|_| Response::new(403, ""));
    let variables =
        [("HTTP_PROXY", &*proxy.origin), ("http_proxy", &proxy.origin), ("NO_PROXY", ""), ("no_proxy", "")];
    if in_process_with(&variables) {
        assert!(ask(&Project::new().client(), &Server::healthy().endpoint(), call(0)).unwrap().sent);
    }
}
