//! Ctrl-C and `kill`: keep the replies that are on their way, say how to go on, and end by that signal.
//!
//! A run needs no tidying, since its files appear whole or not at all. Ending by the signal, and not with an exit
//! code, is what makes a shell's loop or `make` stop too.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use prelaunch_llm::Shutdown;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

use crate::progress;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// For replies in flight. A server may hang, and whoever sent the signal may not be there to send another.
const PATIENCE: Duration = Duration::from_secs(5);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From then on the command prints nothing: its errors would only be those of being stopped.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Handles the signals until it is dropped. After one, dropping it never returns.
pub struct SignalGuard {
    handlers: Vec<SigId>,
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

impl SignalGuard {
    pub fn start() -> Self {
        let received = Arc::new(AtomicUsize::new(0));
        let register = |signal: i32| flag::register_usize(signal, Arc::clone(&received), signal as usize);
        let handlers = [SIGINT, SIGTERM].map(register).into_iter();
        // Caught, it makes a write past `ulimit -f` fail as on a full disk. Otherwise it kills without a word.
        #[cfg(unix)]
        let handlers = handlers.chain([flag::register(signal_hook::consts::SIGXFSZ, Arc::default())]);
        let (alive, ended) = channel();
        let thread = thread::spawn(move || {
            while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                match received.swap(0, Ordering::SeqCst) {
                    0 => {}
                    signal => end_by(signal as i32, &received),
                }
            }
        });
        Self { handlers: handlers.flatten().collect(), thread: Some((alive, thread)) }
    }
}

impl Drop for SignalGuard {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.thread.take() {
            drop(alive);
            _ = thread.join();
        }
        self.handlers.iter().for_each(|&handler| _ = low_level::unregister(handler));
    }
}

fn end_by(signal: i32, another: &AtomicUsize) {
    INTERRUPTED.store(true, Ordering::SeqCst);
    let (clients, deadline) = (Shutdown::start(), Instant::now() + PATIENCE);
    progress::clear_bar();
    if clients.wait(LOOK_EVERY) > 0 {
        let seconds = PATIENCE.as_secs();
        say(&format!(
            "Waiting up to {seconds} seconds for replies already asked for. Ctrl-C again stops now."
        ));
    }
    while clients.wait(LOOK_EVERY) > 0 && Instant::now() < deadline && another.load(Ordering::SeqCst) == 0 {}
    clients.finish();
    say(
        "Interrupted. Finished runs and every reply received are kept: give the same command again to go on.",
    );
    _ = low_level::emulate_default_handler(signal);
}

fn say(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}
