//! A scripted HTTP server that can also hang, hold a reply back and break a connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use prelaunch_llm::Endpoint;
use prelaunch_wire::Api;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Server {
    pub origin: String,
    log: Arc<(Mutex<Vec<Request>>, Condvar)>,
}

#[derive(Clone)]
pub struct Request {
    /// How many came before it.
    pub index: usize,
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

#[derive(Clone)]
pub enum Response {
    /// Sent as it is, and then the connection is closed.
    Raw(String),
    Hang,
}

/// Holds replies back until the test opens it.
pub type Gate = Arc<OnceLock<()>>;

impl Server {
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { origin: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let shared = Arc::new((server.log.clone(), script));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || {
                    let ((requests, arrived), script) = (&*shared.0, &shared.1);
                    let (head, body) = read_request(&stream);
                    let mut requests = requests.lock().unwrap();
                    let request = Request { index: requests.len(), head, body };
                    requests.push(request.clone());
                    drop(requests);
                    arrived.notify_all();
                    match script(&request) {
                        Response::Raw(text) => drop(stream.write_all(text.as_bytes())),
                        Response::Hang => drop(stream.read(&mut [0])),
                    }
                });
            }
        });
        server
    }

    /// Gives every request a different reply.
    pub fn healthy() -> Self {
        Self::start(numbered)
    }

    pub fn gated() -> (Self, Gate) {
        let gate = Gate::default();
        let held = gate.clone();
        let server = Self::start(move |request| {
            held.wait();
            numbered(request)
        });
        (server, gate)
    }

    pub fn failing_once(failure: Response) -> Self {
        Self::start(move |request| if request.index == 0 { failure.clone() } else { numbered(request) })
    }

    pub fn endpoint(&self) -> Endpoint {
        endpoint_at(&self.origin)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.0.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.requests().len()
    }

    pub fn wait_for(&self, count: usize) {
        let (requests, arrived) = &*self.log;
        let waited = arrived.wait_timeout_while(requests.lock().unwrap(), PATIENCE, |all| all.len() < count);
        assert!(!waited.unwrap().1.timed_out(), "fewer than {count} requests came");
    }
}

impl Response {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::with_header(status, "server: scripted", body)
    }

    pub fn with_header(status: u16, header: &str, body: impl ToString) -> Self {
        let body = body.to_string();
        let length = body.len();
        Self::Raw(format!(
            "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {length}\r\n{header}\r\n\r\n{body}"
        ))
    }
}

pub fn endpoint_at(origin: &str) -> Endpoint {
    Endpoint {
        label: "local".into(),
        api: Api::ChatCompletions,
        url: format!("{origin}/v1"),
        program: None,
        query: Default::default(),
        api_key_env: None,
        headers: [].into(),
        revision: None,
        concurrency: 1,
        timeout: PATIENCE,
        retries: 2,
        prices: Default::default(),
        max_calls: None,
        max_total_tokens: None,
        max_cost: None,
        replies: None,
    }
}

pub fn completion(text: &str) -> Value {
    json!({"model": "small-v1", "choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
}

pub fn numbered(request: &Request) -> Response {
    Response::new(200, completion(&format!("Reply {}", request.index)))
}

fn read_request(stream: &TcpStream) -> (String, Value) {
    let mut input = BufReader::new(stream);
    let lines: Vec<_> =
        input.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    (lines.join("\n"), serde_json::from_reader(input.take(length.parse().unwrap())).unwrap())
}
