use std::sync::Arc;
use std::thread;

use prelaunch_llm::{Call, Client, Endpoint, Exchange, LlmError, Options};
use rusqlite::Connection;

use crate::server::Server;
use crate::{Project, ask, assert_says, call};

#[test]
fn a_reply_is_paid_for_once_and_replayed_exactly() {
    let (project, server, moved) = (Project::new(), Server::healthy(), Server::healthy());
    let first = ask(&project.client(), &server.endpoint(), call(0)).unwrap();
    assert!(first.sent);
    for client in [project.client(), project.offline()] {
        assert_eq!(
            ask(&client, &moved.endpoint(), call(0)).unwrap(),
            Exchange { sent: false, ..first.clone() }
        );
        assert_eq!((client.calls_sent(), moved.count()), (0, 0));
    }
}

#[test]
fn every_part_of_the_question_asks_anew() {
    let (project, server) = (Project::new(), Server::healthy());
    let client = project.client();
    let changes: [fn(&mut Endpoint, &mut Call); 8] = [
        |_, _| {},
        |endpoint, _| endpoint.revision = Some("2".into()),
        |_, call| call.request.sampling.temperature = 0.5,
        |_, call| call.request.messages[0].content = "Decision 0 ".into(),
        |_, call| call.identity.seed += 1,
        |_, call| call.identity.decision_stream += 1,
        |_, call| call.identity.vault = "pilot/1".into(),
        |_, call| call.identity.number += 1,
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (mut endpoint, mut call) = (server.endpoint(), call(0));
        change(&mut endpoint, &mut call);
        assert!(ask(&client, &endpoint, call).unwrap().sent, "change {index}");
    }
}

#[test]
fn offline_sends_and_writes_nothing() {
    let (project, server) = (Project::new(), Server::healthy());
    project.client().finish();
    let error = ask(&project.offline(), &server.endpoint(), call(4)).unwrap_err();
    assert_says(&error, &["decision 4 of pilot/0", "recording.sqlite, which does not exist", "--offline"]);
    assert_eq!(project.files(), []);

    ask(&project.client(), &server.endpoint(), call(0)).unwrap();
    let (before, offline) = (project.files(), project.offline());
    assert_eq!([1, 0].map(|number| ask(&offline, &server.endpoint(), call(number)).is_ok()), [false, true]);
    assert!(project.files() == before);
    assert_eq!(server.count(), 1);
}

#[test]
fn offline_sees_what_a_running_command_records() {
    let (project, server) = (Project::new(), Server::healthy());
    ask(&project.client(), &server.endpoint(), call(0)).unwrap();
    let (offline, running) = (project.offline(), project.client());
    ask(&offline, &server.endpoint(), call(0)).unwrap();
    let live = ask(&running, &server.endpoint(), call(1)).unwrap();
    assert_eq!(ask(&offline, &server.endpoint(), call(1)).unwrap().reply, live.reply);
}

#[test]
fn two_commands_that_race_for_a_key_use_the_same_reply() {
    let (project, (server, gate)) = (Project::new(), Server::gated());
    let command = || {
        let client = Client::new(Options { ledger: None, ..project.options() });
        client.submit(&Arc::new(server.endpoint()), call(0)).wait().unwrap()
    };
    let [first, second] = thread::scope(|scope| {
        let commands = [scope.spawn(command), scope.spawn(command)];
        server.wait_for(2);
        gate.set(()).unwrap();
        commands.map(|command| command.join().unwrap())
    });
    assert_eq!(first, second);
}

#[test]
fn a_file_that_is_not_our_recording_is_refused_untouched_before_any_call() {
    let (server, newer, foreign, text) = (Server::healthy(), Project::new(), Project::new(), Project::new());
    let run =
        |project: &Project, sql| Connection::open(project.options().recording).unwrap().execute_batch(sql);
    ask(&newer.client(), &server.endpoint(), call(0)).unwrap();
    run(&newer, "PRAGMA user_version = 2").unwrap();
    run(&foreign, "CREATE TABLE customers (name)").unwrap();
    std::fs::write(text.options().recording, "duration = \"1h\"\n".repeat(20)).unwrap();

    for (project, phrase) in [(newer, "has format 2"), (foreign, "another program"), (text, "not a database")]
    {
        let before = project.files();
        for client in [project.client(), project.offline()] {
            let error: LlmError = ask(&client, &server.endpoint(), call(1)).unwrap_err();
            assert_says(&error, &["recording.sqlite", phrase]);
        }
        assert!(project.files() == before, "{phrase}");
    }
    assert_eq!(server.count(), 1);
}
