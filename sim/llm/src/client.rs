//! The synchronous face: submit calls, and wait for their replies.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prelaunch_wire::{Reply, Request};

use crate::call::TimedReply;
use crate::router::Router;
use crate::shared::{Shared, lock};
use crate::warnings::ModelName;
use crate::{Call, Conversation, Endpoint, LlmError, Pending, read_replies};

/// For a program to end by itself, once its stdin is closed.
const PATIENCE: Duration = Duration::from_secs(2);

/// Shared, by reference or in an `Arc`, by every thread that calls a model.
pub struct Client {
    shared: Arc<Shared>,
    router: Arc<Router>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub recording: PathBuf,
    /// Use recorded replies only, and write nothing.
    pub offline: bool,
    /// A JSON file in which spending is kept, so that budgets hold across resumes.
    /// Only one client at a time may use it.
    pub ledger: Option<PathBuf>,
}

/// The replies that are at hand from one model, whatever they were replies to.
#[derive(Clone, Debug, Default)]
pub struct CachedReplies {
    /// How many there are for each vault and decision number.
    pub by_decision: BTreeMap<(String, u32), u64>,
    /// The latest in the recording.
    pub latest: Vec<TimedReply>,
}

impl Client {
    /// Opens nothing and starts no thread.
    pub fn new(options: Options) -> Self {
        let shared = Arc::new(Shared::new(&options));
        crate::shutdown::register(&shared);
        Self { router: Arc::new(Router::new(options, shared.clone())), shared }
    }

    /// Sets the pause before a first retry. Later pauses double.
    #[must_use]
    pub fn with_first_backoff(self, pause: Duration) -> Self {
        *lock(&self.router.first_backoff) = pause;
        self
    }

    /// `announce` is told of each program, in words, before that is started.
    #[must_use]
    pub fn with_announcer(self, announce: impl Fn(&str) + Send + Sync + 'static) -> Self {
        _ = self.shared.announce.set(Box::new(announce));
        self
    }

    /// Once `flag` is set, nothing more is sent. Requests in flight still end, and their replies are stored.
    #[must_use]
    pub fn with_stop(self, flag: Arc<AtomicBool>) -> Self {
        self.shared.cancellation.watch(flag);
        self
    }

    /// Never waits for a server. Once a call has failed, others that need a server fail with its error.
    pub fn submit(&self, endpoint: &Arc<Endpoint>, call: Call) -> Pending {
        self.router.submit(endpoint, call)
    }

    /// Submits `first`, and then each request that `next` makes of the last one and its reply.
    ///
    /// `next` is called as soon as a reply arrives, so later turns are in flight together as first ones are.
    pub fn converse(
        &self,
        endpoint: &Arc<Endpoint>,
        first: Call,
        next: impl FnMut(&Request, &Reply) -> Option<Request> + Send + 'static,
    ) -> Conversation {
        Conversation::start(self.router.clone(), self.submit(endpoint, first), Box::new(next))
    }

    /// `name` is the model's name at the server.
    pub fn cached_replies(&self, endpoint: &Endpoint, name: &str) -> Result<CachedReplies, LlmError> {
        let model = ModelName { name: name.to_owned(), revision: endpoint.revision.clone() };
        let mut cached = lock(&self.shared.recording).cached_replies(&model, endpoint.api)?;
        for reply in endpoint.replies.as_deref().map(read_replies).transpose()?.into_iter().flatten() {
            let reply = reply?;
            *cached.by_decision.entry((reply.vault, reply.number)).or_default() += 1;
        }
        Ok(cached)
    }

    /// The requests that a server has answered for this client. Retries count once.
    pub fn calls_sent(&self) -> u64 {
        self.shared.calls_sent.load(Ordering::Relaxed)
    }

    pub fn warnings(&self) -> Vec<String> {
        lock(&self.shared.warnings).list()
    }

    /// Stops sending for good, then waits for the requests in flight and stores their replies.
    /// Recorded replies are still served afterwards. Dropping the client does the same.
    pub fn finish(&self) {
        self.shared.cancellation.set(LlmError::Stopped);
        self.shared.wait_until_none_open();
        self.shared.close(PATIENCE);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.finish();
        self.router.shut_down();
    }
}
