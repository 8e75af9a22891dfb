//! A running program: requests to its stdin, replies from its stdout, and its end.
//!
//! After a fault its stdin is closed, but its stdout is still read for a while, since replies on their way may have
//! been paid for. It then ends with all that it started, which is why it has a process group of its own.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use prelaunch_wire::program::{Line, request_line};
use serde_json::Value;
use tokio::sync::{SetOnce, oneshot};

use crate::error::printable;
use crate::server::MAX_REPLY_MIB;
use crate::shared::lock;
use crate::{Call, LlmError};

const LOOK_EVERY: Duration = Duration::from_millis(10);
/// For the replies that are still out after a fault: this, or twice the slowest so far.
const GRACE: Duration = Duration::from_secs(5);
/// For a program to exit, and for its pipes to drain, when no reply is awaited.
const BRIEFLY: Duration = Duration::from_secs(1);
const STDERR_BYTES: usize = 8192;
const STDERR_LINES: usize = 20;

pub(crate) struct Process {
    state: Mutex<State>,
    stderr: Mutex<VecDeque<u8>>,
    /// Set once it has ended.
    failure: SetOnce<LlmError>,
}

struct State {
    /// Dropping it closes the program's stdin.
    requests: Option<Sender<String>>,
    asked: u64,
    waiting: BTreeMap<u64, Waiting>,
    /// The first, which finishes a sentence that starts with the command.
    fault: Option<String>,
    /// When it is killed.
    deadline: Option<Instant>,
    grace: Duration,
}

struct Waiting {
    decision: String,
    since: Instant,
    reply: oneshot::Sender<Value>,
}

impl Process {
    /// `label` and `name` are those of the model, for messages.
    pub fn start(command: &[String], folder: &Path, label: &str, name: &str) -> io::Result<Arc<Self>> {
        let program = Path::new(&command[0]);
        let mut starter = Command::new(if program.components().count() > 1 {
            folder.join(program)
        } else {
            program.into()
        });
        starter
            .args(&command[1..])
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Python holds back what it prints to a pipe, which would look like a hang.
        starter.env("PYTHONUNBUFFERED", "1");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut starter, 0);
        let mut child = starter.spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let (requests, lines) = channel::<String>();
        let state = State {
            requests: Some(requests),
            asked: 0,
            waiting: BTreeMap::new(),
            fault: None,
            deadline: None,
            grace: GRACE,
        };
        let process =
            Arc::new(Self { state: state.into(), stderr: Mutex::default(), failure: SetOnce::new() });
        // A program that no longer reads shows as one that has exited, or hangs.
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        let [out, err, own] = [(); 3].map(|()| process.clone());
        let readers =
            [thread::spawn(move || out.read_replies(stdout)), thread::spawn(move || err.read_stderr(stderr))];
        let (label, command) = (label.to_owned(), name.to_owned());
        thread::spawn(move || {
            let status = own.supervise(child, &readers);
            let (problem, stderr) = (own.problem(status), own.stderr_tail());
            _ = own.failure.set(LlmError::Program { label, command, problem, stderr });
        });
        Ok(process)
    }

    /// The body of its reply.
    pub async fn ask(&self, call: &Call, timeout: Duration) -> Result<Value, LlmError> {
        let (reply, mut answer) = oneshot::channel();
        let decision = format!("decision {} of {}", call.identity.number, call.identity.vault);
        lock(&self.state).send(call, Waiting { decision: decision.clone(), since: Instant::now(), reply });
        let answer = match tokio::time::timeout(timeout, &mut answer).await {
            Ok(answer) => answer,
            Err(_) => {
                let fault = format!(
                    "gave no reply to {decision} in {timeout:?}. Check that it flushes stdout after each line, or raise \
                     the model's `timeout`, or lower its `concurrency`"
                );
                lock(&self.state).fail(fault, timeout);
                answer.await
            }
        };
        match answer {
            Ok(body) => Ok(body),
            Err(_) => Err(self.failure().await),
        }
    }

    pub fn broke_protocol(&self) -> bool {
        lock(&self.state).fault.is_some()
    }

    /// Waits for its end, and says why it ended.
    pub async fn failure(&self) -> LlmError {
        self.failure.wait().await.clone()
    }

    pub fn stop_within(&self, patience: Duration) {
        lock(&self.state).close(patience);
    }

    pub fn wait(&self) {
        while !self.failure.initialized() {
            thread::sleep(LOOK_EVERY);
        }
    }

    fn read_replies(&self, stdout: impl Read) {
        let (mut stdout, mut line, most) = (BufReader::new(stdout), Vec::new(), MAX_REPLY_MIB << 20);
        while stdout.by_ref().take(most as u64).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                let read = if line.len() < most {
                    Line::read(text)
                } else {
                    Err(format!("is over {MAX_REPLY_MIB} MiB"))
                };
                lock(&self.state).receive(read, text);
            }
            line.clear();
        }
        lock(&self.state).close(BRIEFLY);
    }

    fn read_stderr(&self, mut stderr: impl Read) {
        let mut piece = [0; STDERR_BYTES];
        while let Ok(read @ 1..) = stderr.read(&mut piece) {
            let mut tail = lock(&self.stderr);
            tail.extend(&piece[..read]);
            let excess = tail.len().saturating_sub(STDERR_BYTES);
            tail.drain(..excess);
        }
    }

    /// Returns once it has ended, with its status unless it had to be killed.
    fn supervise(&self, mut child: Child, readers: &[JoinHandle<()>]) -> Option<ExitStatus> {
        let status = loop {
            match child.try_wait() {
                Ok(None) if lock(&self.state).deadline.is_none_or(|at| Instant::now() < at) => {
                    thread::sleep(LOOK_EVERY)
                }
                ended => break ended.ok().flatten(),
            }
        };
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        }
        _ = child.kill().and_then(|()| child.wait());
        // A process that has left the group may keep the pipes open for good.
        let drained_by = Instant::now() + BRIEFLY;
        while !readers.iter().all(JoinHandle::is_finished) && Instant::now() < drained_by {
            thread::sleep(LOOK_EVERY);
        }
        status
    }

    /// It also wakes those who still wait for a reply.
    fn problem(&self, status: Option<ExitStatus>) -> String {
        let mut state = lock(&self.state);
        state.requests = None;
        let unanswered = std::mem::take(&mut state.waiting).into_values().next();
        let before = unanswered.map_or_else(|| "the last request".to_owned(), |first| first.decision);
        state.fault.clone().unwrap_or_else(|| match status {
            Some(status) if status.success() => {
                format!("exited before it answered {before}. It must go on until its stdin is closed")
            }
            Some(status) => format!("ended ({status}) before it answered {before}. Mend it, and run again"),
            None => format!("closed its stdout before it answered {before}. Mend it, and run again"),
        })
    }

    fn stderr_tail(&self) -> String {
        let mut tail = lock(&self.stderr);
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()));
        let last = &lines[lines.len().saturating_sub(STDERR_LINES)..];
        let shown: String = last.iter().map(|line| format!("\n  | {}", printable(line))).collect();
        if shown.is_empty() {
            ". It wrote nothing to stderr".to_owned()
        } else {
            format!(". Its stderr ended:{shown}")
        }
    }
}

impl State {
    /// Once stdin is closed, `waiting` is dropped instead.
    fn send(&mut self, call: &Call, waiting: Waiting) {
        let Some(requests) = &self.requests else { return };
        self.asked += 1;
        _ = requests.send(request_line(self.asked, &call.request));
        self.waiting.insert(self.asked, waiting);
    }

    fn receive(&mut self, line: Result<Line, String>, text: &str) {
        let stray = |what: &str| {
            format!(
                "wrote a line that {what}: `{}`. Only replies may go to stdout, one on each line; print all else to stderr",
                printable(text)
            )
        };
        let fault = match line {
            Ok(Line::Reply(id, _) | Line::Error(id, _)) if !self.waiting.contains_key(&id) => {
                Some(stray("has the `id` of no open request"))
            }
            Ok(Line::Reply(id, body)) => {
                let Waiting { since, reply, .. } = self.waiting.remove(&id).expect("it is open");
                self.grace = self.grace.max(2 * since.elapsed());
                _ = reply.send(body);
                None
            }
            Ok(Line::Error(id, error)) => {
                let Waiting { decision, .. } = self.waiting.remove(&id).expect("it is open");
                Some(format!("could not answer {decision}: {}. Mend that, and run again", printable(&error)))
            }
            Err(what) => Some(stray(&what)),
        };
        match fault {
            Some(fault) => self.fail(fault, Duration::MAX),
            None if self.fault.is_some() && self.waiting.is_empty() => self.close(BRIEFLY),
            None => {}
        }
    }

    /// It gets no longer than `longest` for the replies that are still out.
    fn fail(&mut self, fault: String, longest: Duration) {
        self.fault.get_or_insert(fault);
        self.close(if self.waiting.is_empty() { BRIEFLY } else { self.grace.min(longest) });
    }

    fn close(&mut self, patience: Duration) {
        self.requests = None;
        self.deadline = self.deadline.into_iter().chain([Instant::now() + patience]).min();
    }
}
