//! A model's server on loopback that answers as a test tells it to.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Each connection has its own thread, so replies overtake each other. It stops on drop.
///
/// ```ignore
/// let server = Server::start(|request| match prompt_of(request).contains("bold") {
///     true => Reply::buy("OTTER", 10),
///     false => Reply::observe("Nothing moves."),
/// });
/// let scenario = format!("duration = '1h'\n[cohort.pilot]\n...\n{}", server.model("local"));
/// ```
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    script: Box<dyn Fn(&Value) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Value>>,
    heads: Mutex<Vec<String>>,
    stopped: AtomicBool,
}

impl Server {
    pub fn start(script: impl Fn(&Value) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket has an address");
        let shared = Arc::new(Shared {
            script: Box::new(script),
            requests: Mutex::default(),
            heads: Mutex::default(),
            stopped: false.into(),
        });
        let serving = Arc::clone(&shared);
        let acceptor = thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !serving.stopped.load(Ordering::SeqCst))
            {
                let shared = Arc::clone(&serving);
                // An error here is a client that hung up, which tests bring about on purpose.
                thread::spawn(move || _ = serve(stream, &shared));
            }
        });
        Self { address, shared, acceptor: Some(acceptor) }
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// A `[model.NAME]` table for this server, which more keys may follow.
    pub fn model(&self, name: &str) -> String {
        format!("[model.{name}]\nurl = \"{}\"\nname = \"scripted\"\n", self.url())
    }

    /// The bodies received so far, in order of arrival.
    pub fn requests(&self) -> Vec<Value> {
        self.shared.requests.lock().expect("the log is never poisoned").clone()
    }

    /// The first line of each request, then its headers in lower case.
    pub fn heads(&self) -> Vec<String> {
        self.shared.heads.lock().expect("the log is never poisoned").clone()
    }

    pub fn count(&self) -> usize {
        self.shared.requests.lock().expect("the log is never poisoned").len()
    }

    /// Blocks until this many requests have arrived.
    #[track_caller]
    pub fn wait_for(&self, count: usize) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.count() < count {
            assert!(Instant::now() < deadline, "only {} of {count} requests came", self.count());
            thread::sleep(Duration::from_millis(5));
        }
    }

    /// Closes the port. Requests in flight get no reply.
    pub fn stop(&mut self) {
        if let Some(acceptor) = self.acceptor.take() {
            self.shared.stopped.store(true, Ordering::SeqCst);
            // Wakes the acceptor, so that it sees the flag.
            _ = TcpStream::connect(self.address);
            _ = acceptor.join();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The text of all the messages of a request.
pub fn prompt_of(request: &Value) -> String {
    let messages = request["messages"].as_array().into_iter().flatten();
    messages.filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
}

/// The builders report no count of prompt tokens, since a wrong one reads as a prompt that the server cut.
#[derive(Clone, Debug)]
pub struct Reply {
    /// `None` closes the connection without a word.
    response: Option<(u16, String)>,
    /// Each with its line end.
    headers: String,
    delay: Duration,
}

impl Reply {
    pub fn buy(token: &str, spend_pct: impl Into<f64>) -> Self {
        Self::call("buy_token", json!({ "token": token, "spend_pct": spend_pct.into() }))
    }

    pub fn sell(token: &str, spend_pct: impl Into<f64>) -> Self {
        Self::call("sell_token", json!({ "token": token, "spend_pct": spend_pct.into() }))
    }

    pub fn observe(note: &str) -> Self {
        Self::call("record_observation", json!({ "content": note }))
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        let function = json!({ "name": tool, "arguments": arguments.to_string() });
        let calls = json!([{ "id": "1", "type": "function", "function": function }]);
        Self::message(json!({ "role": "assistant", "content": null, "tool_calls": calls }), "tool_calls")
    }

    /// For `reply = "json"`: an object with `tool` and its arguments.
    pub fn json(object: Value) -> Self {
        Self::text(&object.to_string())
    }

    pub fn text(content: &str) -> Self {
        Self::message(json!({ "role": "assistant", "content": content }), "stop")
    }

    pub fn message(message: Value, finish_reason: &str) -> Self {
        let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
        let usage = json!({ "completion_tokens": 20 });
        Self::status(200, json!({ "model": "scripted", "choices": [choice], "usage": usage }))
    }

    /// Any status, with any text or JSON as the body.
    pub fn status(status: u16, body: impl ToString) -> Self {
        Self { response: Some((status, body.to_string())), headers: String::new(), delay: Duration::ZERO }
    }

    pub fn hang_up() -> Self {
        Self { response: None, headers: String::new(), delay: Duration::ZERO }
    }

    pub fn with_header(self, header: &str) -> Self {
        Self { headers: format!("{}{header}\r\n", self.headers), ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

fn serve(mut stream: TcpStream, shared: &Shared) -> io::Result<()> {
    let (target, request) = read_request(&stream)?;
    shared.requests.lock().expect("the log is never poisoned").push(request.clone());
    shared.heads.lock().expect("the log is never poisoned").push(target.clone());
    let path = target.split([' ', '?']).nth(1).unwrap_or_default();
    let reply = match ["/v1/chat/completions", "/v1/messages", "/v1/responses"].contains(&path) {
        true => (shared.script)(&request),
        false => Reply::status(404, "no such path"),
    };
    thread::sleep(reply.delay);
    let Some((status, body)) = reply.response.filter(|_| !shared.stopped.load(Ordering::SeqCst)) else {
        return Ok(());
    };
    let headers = format!(
        "{}content-type: application/json\r\ncontent-length: {}\r\nconnection: close",
        reply.headers,
        body.len()
    );
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{headers}\r\n\r\n{body}").as_bytes())
}

/// Its head, and its body.
fn read_request(stream: &TcpStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let (mut target, mut length) = (String::new(), 0);
    reader.read_line(&mut target)?;
    for line in reader.by_ref().lines() {
        let line = line?.to_ascii_lowercase();
        if line.is_empty() {
            break;
        }
        target += &format!("{line}\n");
        if let Some(value) = line.strip_prefix("content-length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok((target, serde_json::from_slice(&body)?))
}
