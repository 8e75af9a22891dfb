use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use prelaunch_llm::{Endpoint, LlmError, Pending};

use crate::server::{Gate, Response, Server, numbered};
use crate::{Project, ask, call};

#[test]
fn requests_go_out_whole_and_in_order() {
    let (project, server) = (Project::new(), Server::healthy());
    let (client, endpoint) = (project.client(), Arc::new(server.endpoint()));
    let pending: Vec<_> = (0..12).map(|number| client.submit(&endpoint, call(number))).collect();
    for (number, pending) in (0..12).zip(pending).rev() {
        let exchange = pending.wait().unwrap();
        assert_eq!(exchange.request, crate::body(&call(number)));
        assert_eq!(exchange.reply.text, format!("Reply {number}"));
        let request = &server.requests()[number as usize];
        assert_eq!(request.body, exchange.request);
        assert!(request.head.starts_with("POST /v1/chat/completions "));
    }
}

#[test]
fn the_concurrency_limit_is_reached_and_not_passed() {
    let (gate, busy, most) = (Gate::default(), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let (held, seen) = (gate.clone(), most.clone());
    let server = Server::start(move |request| {
        seen.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
        held.wait();
        thread::sleep(Duration::from_millis(20));
        busy.fetch_sub(1, SeqCst);
        numbered(request)
    });
    let project = Project::new();
    let client = project.client();
    // Each run brings its own copy of the endpoint.
    let endpoint = || Arc::new(Endpoint { concurrency: 3, ..server.endpoint() });
    let pending: Vec<_> = (0..12).map(|number| client.submit(&endpoint(), call(number))).collect();
    server.wait_for(3);
    gate.set(()).unwrap();
    assert!(pending.into_iter().all(|pending| pending.wait().unwrap().sent));
    assert_eq!(most.load(SeqCst), 3);
}

#[test]
fn threads_that_ask_the_same_share_one_request() {
    let (project, server) = (Project::new(), Server::healthy());
    let (client, endpoint) = (project.client(), Arc::new(Endpoint { concurrency: 8, ..server.endpoint() }));
    let run = || {
        let pending: Vec<_> = (0..30).map(|number| client.submit(&endpoint, call(number))).collect();
        pending.into_iter().map(|pending| pending.wait().unwrap()).collect::<Vec<_>>()
    };
    let runs = thread::scope(|scope| [(); 4].map(|()| scope.spawn(run)).map(|run| run.join().unwrap()));
    assert_eq!((server.count(), client.calls_sent()), (30, 30));
    for number in 0..30 {
        assert!(runs.iter().all(|run| run[number].reply == runs[0][number].reply));
        assert_eq!(runs.iter().filter(|run| run[number].sent).count(), 1);
    }
}

#[test]
fn after_a_fatal_error_nothing_queued_is_sent_and_replays_go_on() {
    let server =
        Server::start(|request| if request.index == 1 { Response::new(401, "") } else { numbered(request) });
    let project = Project::new();
    let (client, endpoint) = (project.client(), Arc::new(server.endpoint()));
    let pending: Vec<_> = (0..6).map(|number| client.submit(&endpoint, call(number))).collect();
    let results: Vec<_> = pending.into_iter().map(Pending::wait).collect();
    assert!(matches!(results[1], Err(LlmError::Server { .. })));
    assert!(results[2..].iter().all(|result| *result == results[1]));
    assert_eq!(server.count(), 2);
    assert!(ask(&client, &endpoint, call(0)).is_ok());
}

#[test]
fn finishing_drops_the_queue_and_stores_what_was_in_flight() {
    let (project, (server, gate)) = (Project::new(), Server::gated());
    let (client, endpoint) = (project.client(), Arc::new(Endpoint { concurrency: 2, ..server.endpoint() }));
    let queued =
        (0..5).map(|number| client.submit(&endpoint, call(number))).collect::<Vec<_>>().pop().unwrap();
    server.wait_for(2);
    thread::scope(|scope| {
        scope.spawn(|| {
            let result = queued.wait();
            gate.set(()).unwrap();
            assert_eq!(result, Err(LlmError::Stopped));
        });
        client.finish();
        let recorded = [0, 1, 2].map(|number| ask(&project.offline(), &endpoint, call(number)).is_ok());
        assert_eq!(recorded, [true, true, false]);
    });
    assert_eq!(server.count(), 2);
}

#[test]
fn finishing_does_not_wait_for_a_retry() {
    let server = Server::failing_once(Response::with_header(429, "retry-after: 200", ""));
    let project = Project::new();
    let client = project.client();
    let pending = client.submit(&Arc::new(server.endpoint()), call(0));
    server.wait_for(1);
    drop(client);
    assert_eq!(pending.wait(), Err(LlmError::Stopped));
}

#[test]
fn a_stop_flag_ends_the_sending_and_keeps_the_reply_in_flight() {
    let (project, stop) = (Project::new(), Arc::new(AtomicBool::new(false)));
    let flag = stop.clone();
    let server = Server::start(move |request| {
        flag.store(true, SeqCst);
        numbered(request)
    });
    let endpoint = Arc::new(Endpoint { concurrency: 1, ..server.endpoint() });
    let client = project.client().with_stop(stop);
    let [first, second] = [0, 1].map(|number| client.submit(&endpoint, call(number)));
    assert_eq!((first.wait().is_ok(), second.wait(), server.count()), (true, Err(LlmError::Stopped), 1));
}
