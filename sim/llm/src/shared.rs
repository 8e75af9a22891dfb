//! What the callers' threads and the sending tasks have in common.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::SetOnce;

use crate::budget::Budget;
use crate::call::TimedReply;
use crate::process::Process;
use crate::recording::Recording;
use crate::warnings::Warnings;
use crate::{Call, Endpoint, LlmError, Options};

pub(crate) struct Shared {
    pub recording: Mutex<Recording>,
    pub budget: Mutex<Budget>,
    pub warnings: Mutex<Warnings>,
    pub calls_sent: AtomicU64,
    pub cancellation: Cancellation,
    /// Is told of each program before that is started.
    pub announce: OnceLock<Announce>,
    pub processes: Mutex<Vec<Arc<Process>>>,
    /// Queued or in flight, by key.
    open: Mutex<HashMap<String, Arc<Slot>>>,
    none_open: Condvar,
}

pub(crate) type Announce = Box<dyn Fn(&str) + Send + Sync>;

/// Where everyone who asked for one key waits.
#[derive(Default)]
pub(crate) struct Slot {
    pub result: OnceLock<Result<Delivery, LlmError>>,
    followers: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl Slot {
    pub fn filled(result: Result<Delivery, LlmError>) -> Self {
        Self { result: result.into(), followers: Mutex::default() }
    }

    /// Calls `follower` once there is a result: now, or on the thread that gives it.
    pub fn then(&self, follower: Box<dyn FnOnce() + Send>) {
        let mut followers = lock(&self.followers);
        if self.result.get().is_none() {
            return followers.push(follower);
        }
        drop(followers);
        follower();
    }
}

#[derive(Clone)]
pub(crate) struct Delivery {
    pub reply: TimedReply,
    pub sent: bool,
}

/// The duty to fill a slot. Dropping it, as a panic would, still wakes those who wait.
pub(crate) struct Job {
    pub key: String,
    pub endpoint: Arc<Endpoint>,
    pub call: Arc<Call>,
    pub shared: Arc<Shared>,
    slot: Arc<Slot>,
}

/// Why nothing more is sent. The first reason stands.
#[derive(Default)]
pub(crate) struct Cancellation {
    reason: SetOnce<LlmError>,
    /// The caller's own, which is noticed at the next check.
    flag: OnceLock<Arc<AtomicBool>>,
}

impl Shared {
    pub fn new(options: &Options) -> Self {
        Self {
            recording: Mutex::new(Recording::new(options.recording.clone(), options.offline)),
            budget: Mutex::new(Budget::new(options.ledger.clone())),
            warnings: Mutex::default(),
            calls_sent: AtomicU64::new(0),
            cancellation: Cancellation::default(),
            announce: OnceLock::new(),
            processes: Mutex::default(),
            open: Mutex::default(),
            none_open: Condvar::new(),
        }
    }

    /// The slot for a key, with the job of filling it if nobody has that yet.
    pub fn open(
        self: &Arc<Self>,
        key: &str,
        endpoint: &Arc<Endpoint>,
        call: &Arc<Call>,
    ) -> (Arc<Slot>, Option<Job>) {
        let mut open = lock(&self.open);
        if let Some(slot) = open.get(key) {
            return (slot.clone(), None);
        }
        let (key, slot) = (key.to_owned(), Arc::<Slot>::default());
        open.insert(key.clone(), slot.clone());
        let job = Job {
            key,
            endpoint: endpoint.clone(),
            call: call.clone(),
            shared: self.clone(),
            slot: slot.clone(),
        };
        (slot, Some(job))
    }

    /// How many are still open at the deadline. It returns early if none is.
    pub fn open_at(&self, deadline: Instant) -> usize {
        let patience = deadline.saturating_duration_since(Instant::now());
        let waited = self.none_open.wait_timeout_while(lock(&self.open), patience, |open| !open.is_empty());
        waited.unwrap_or_else(PoisonError::into_inner).0.len()
    }

    /// Ends the programs, and brings the files up to date. A program gets `patience` to end by itself.
    pub fn close(&self, patience: Duration) {
        let processes = std::mem::take(&mut *lock(&self.processes));
        processes.iter().for_each(|process| process.stop_within(patience));
        processes.iter().for_each(|process| process.wait());
        lock(&self.budget).flush();
        lock(&self.recording).close();
    }

    pub fn wait_until_none_open(&self) {
        drop(self.none_open.wait_while(lock(&self.open), |open| !open.is_empty()));
    }
}

impl Job {
    pub fn complete(self, result: Result<Delivery, LlmError>) {
        // A spent budget refuses further calls by itself, and must not end the retries of those within it.
        if let Err(error) = &result
            && !matches!(error, LlmError::BudgetSpent { .. })
        {
            self.shared.cancellation.set(error.clone());
        }
        self.slot.result.get_or_init(|| result);
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.slot.result.get_or_init(|| Err(LlmError::Stopped));
        let followers = std::mem::take(&mut *lock(&self.slot.followers));
        // After a panic they are only dropped, which wakes those who wait for them.
        if !std::thread::panicking() {
            followers.into_iter().for_each(|follower| follower());
        }
        let mut open = lock(&self.shared.open);
        open.remove(&self.key);
        if open.is_empty() {
            self.shared.none_open.notify_all();
        }
    }
}

impl Cancellation {
    pub fn set(&self, reason: LlmError) {
        let _ = self.reason.set(reason);
    }

    pub fn watch(&self, flag: Arc<AtomicBool>) {
        let _ = self.flag.set(flag);
    }

    pub fn check(&self) -> Result<(), LlmError> {
        if self.flag.get().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            self.set(LlmError::Stopped);
        }
        self.reason.get().cloned().map_or(Ok(()), Err)
    }

    pub async fn wait(&self) -> LlmError {
        self.reason.wait().await.clone()
    }
}

/// Goes on after another thread's panic, so that replies in flight are still stored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
