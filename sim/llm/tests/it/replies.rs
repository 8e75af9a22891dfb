use std::fs;
use std::path::Path;

use prelaunch_llm::{Endpoint, LlmError, RecordedReply, RepliesWriter, read_replies};

use crate::server::{Server, completion, endpoint_at};
use crate::{Project, ask, assert_says, body, call};

fn reply(number: u32) -> RecordedReply {
    RecordedReply {
        lookup: false,
        key: call(number).key(&endpoint_at("http://127.0.0.1:1")),
        vault: "pilot/0".into(),
        number,
        latency_ms: 1_234,
        response: completion("From\nthe file"),
        request: number.is_multiple_of(2).then(|| body(&call(number))),
    }
}

fn write(path: &Path, count: u32) {
    let mut writer = RepliesWriter::create(path).unwrap();
    (0..count).for_each(|number| writer.write(&reply(number)).unwrap());
    assert!(!path.exists());
    writer.finish().unwrap();
}

fn read(path: &Path) -> Result<Vec<RecordedReply>, LlmError> {
    read_replies(path)?.collect()
}

#[test]
fn replies_come_back_from_plain_and_compressed_files() {
    let project = Project::new();
    let sizes = ["replies.jsonl", "replies.jsonl.zst"].map(|name| {
        write(&project.path(name), 100);
        assert_eq!(read(&project.path(name)).unwrap(), (0..100).map(reply).collect::<Vec<_>>());
        fs::metadata(project.path(name)).unwrap().len()
    });
    assert!(sizes[1] < sizes[0] / 2);
    assert_eq!(project.files().len(), 2);
}

#[test]
fn the_file_wins_over_the_recording_and_needs_none() {
    let (project, server) = (Project::new(), Server::healthy());
    ask(&project.client(), &server.endpoint(), call(0)).unwrap();
    write(&project.path("replies.jsonl"), 1);
    let endpoint = Endpoint { replies: Some(project.path("replies.jsonl")), ..server.endpoint() };

    let elsewhere = Project::new();
    for client in [project.client(), elsewhere.offline()] {
        let exchange = ask(&client, &endpoint, call(0)).unwrap();
        assert!(!exchange.sent);
        assert_eq!(RecordedReply::new("pilot/0".into(), 0, exchange.clone(), false), reply(0));
    }
    assert!(ask(&project.client(), &endpoint, call(1)).unwrap().sent);
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let project = Project::new();
    let path = project.path("replies.jsonl");
    write(&path, 2);
    fs::write(&path, format!("\u{feff}{}\r\n", fs::read_to_string(&path).unwrap().replace('\n', "\r\n")))
        .unwrap();
    assert_eq!(read(&path).unwrap(), [reply(0), reply(1)]);
}

#[test]
fn a_file_that_cannot_be_read_whole_is_an_error_and_no_server_is_asked_instead() {
    let (project, server) = (Project::new(), Server::healthy());
    for name in ["short.jsonl", "short.jsonl.zst"] {
        write(&project.path(name), 2);
        let bytes = fs::read(project.path(name)).unwrap();
        fs::write(project.path(name), &bytes[..bytes.len() - 3]).unwrap();
    }
    fs::write(project.path("newer.jsonl"), r#"{"format": 2, "kind": "prelaunch-replies"}"#).unwrap();
    fs::write(project.path("other.jsonl"), r#"{"format": 1, "seed": 7}"#).unwrap();
    for (name, phrase) in [
        ("short.jsonl", "line 3 is damaged"),
        ("short.jsonl.zst", "damaged"),
        ("newer.jsonl", "has format 2"),
        ("other.jsonl", "not a file of recorded replies"),
        ("absent.jsonl", "cannot read"),
    ] {
        let endpoint = Endpoint { replies: Some(project.path(name)), ..server.endpoint() };
        assert_says(&ask(&project.client(), &endpoint, call(0)).unwrap_err(), &[name, phrase]);
    }
    assert_eq!(server.count(), 0);
}
