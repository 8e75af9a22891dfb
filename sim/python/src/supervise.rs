//! A command works on a thread of its own. The caller's stays free for Ctrl-C, warnings and Ray.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use prelaunch_runner::{Error, Options, Update};
use pyo3::prelude::*;

use crate::error::{to_python, warn};
use crate::policies::{Given, Raised};
use crate::remote::RemoteRun;

/// How long Ctrl-C can go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);
/// As much as the command line's main thread has.
const STACK_BYTES: usize = 8 << 20;

enum WorkerMessage<T> {
    Warning(String),
    /// The command goes on once the sender is dropped.
    RemoteRuns(Vec<prelaunch_drive::RemoteRun>, Sender<()>),
    Done(thread::Result<Result<T, Error>>),
}

/// Gives what `command` gives. It may offer runs to `cluster`, a Python function of a list of [`RemoteRun`]s.
///
/// After an exception on the caller's thread, the command is stopped and waited for, so that the replies in flight
/// are stored and the folder is free. A second Ctrl-C leaves it to end by itself.
pub fn supervise<T: Send + 'static>(
    py: Python<'_>,
    options: Options,
    cluster: Option<&Bound<'_, PyAny>>,
    command: impl FnOnce(&Options, &dyn Fn(Vec<prelaunch_drive::RemoteRun>)) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    supervise_with(py, options, Vec::new(), cluster, command)
}

/// As [`supervise`]. An exception in one of the policies stops the command too, and is raised here.
pub fn supervise_with<T: Send + 'static>(
    py: Python<'_>,
    mut options: Options,
    policies: Vec<Given>,
    cluster: Option<&Bound<'_, PyAny>>,
    command: impl FnOnce(&Options, &dyn Fn(Vec<prelaunch_drive::RemoteRun>)) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, mut messages) = channel();
    let (stop, stop_too, raised) = (Arc::clone(&options.stop), Arc::clone(&options.stop), Raised::default());
    options.policies = raised.policies(policies, move || stop_too.store(true, Ordering::Relaxed));
    options.on_update = listener(sender.clone(), Arc::clone(&stop));
    thread::Builder::new().name("prelaunch".into()).stack_size(STACK_BYTES).spawn(move || {
        let offer = |orders| {
            let (done, wait) = channel();
            _ = sender.send(WorkerMessage::RemoteRuns(orders, done));
            _ = wait.recv();
            leave_if(&options.stop);
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| command(&options, &offer)));
        _ = sender.send(WorkerMessage::Done(outcome));
    })?;

    let stopping = |exception| {
        stop.store(true, Ordering::Relaxed);
        exception
    };
    let exception = loop {
        let handled = match next(py, &mut messages) {
            Ok(WorkerMessage::Done(outcome)) => {
                raised.take().map_or(Ok(()), Err)?;
                return outcome.unwrap_or_else(|bug| resume_unwind(bug)).map_err(to_python);
            }
            Ok(WorkerMessage::Warning(warning)) => warn(py, &warning).map_err(stopping),
            Ok(WorkerMessage::RemoteRuns(orders, _done)) => {
                let orders: Vec<RemoteRun> = orders.into_iter().map(RemoteRun).collect();
                cluster.map(|cluster| cluster.call1((orders,))).transpose().map(drop).map_err(stopping)
            }
            Err(interrupt) => Err(stopping(interrupt)),
        };
        if let Err(exception) = handled {
            break exception;
        }
    };
    while !matches!(next(py, &mut messages)?, WorkerMessage::Done(_)) {}
    Err(exception)
}

fn next<T: Send>(py: Python<'_>, messages: &mut Receiver<WorkerMessage<T>>) -> PyResult<WorkerMessage<T>> {
    loop {
        // By `&mut`, since a receiver may move to another thread but not be shared.
        let messages = &mut *messages;
        if let Ok(message) = py.detach(move || messages.recv_timeout(PATIENCE)) {
            return Ok(message);
        }
        py.check_signals()?;
    }
}

fn listener<T: Send + 'static>(
    sender: Sender<WorkerMessage<T>>,
    stop: Arc<AtomicBool>,
) -> Arc<dyn Fn(Update<'_>) + Send + Sync> {
    Arc::new(move |update| match update {
        Update::Warning(warning) => _ = sender.send(WorkerMessage::Warning(warning.to_owned())),
        Update::Starting(program) => _ = writeln!(std::io::stderr(), "Starting {program}"),
        _ => leave_if(&stop),
    })
}

/// It unwinds, in silence. An error would instead be stored as the failure of each run that is left.
fn leave_if(stop: &AtomicBool) {
    if stop.load(Ordering::Relaxed) && !thread::panicking() {
        resume_unwind(Box::new("stopped"));
    }
}
