//! The synchronous face: submit calls, and wait for their replies.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::UnboundedSender;

use crate::call::{self, TimedReply};
use crate::dispatcher::Dispatcher;
use crate::replies::{ReplyFiles, names_replies};
use crate::shared::{Delivery, Job, Shared, Slot, lock};
use crate::warnings::ModelName;
use crate::{Call, Endpoint, Exchange, Identity, LlmError, read_replies};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);

/// Shared, by reference or in an `Arc`, by every thread that calls a model.
pub struct Client {
    options: Options,
    first_backoff: Duration,
    shared: Arc<Shared>,
    files: Mutex<ReplyFiles>,
    /// Started by the first call that needs a server.
    runtime: OnceLock<Result<Runtime, LlmError>>,
    /// By label and URL.
    dispatchers: Mutex<HashMap<(String, String), UnboundedSender<Job>>>,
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

/// A submitted call. It is sent and recorded even if this is dropped.
#[must_use]
pub struct Pending {
    key: String,
    endpoint: Arc<Endpoint>,
    call: Arc<Call>,
    body: Value,
    shared: Arc<Shared>,
    slot: Slot,
    /// No earlier submission of this key was open.
    leads: bool,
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
        Self {
            shared,
            options,
            first_backoff: FIRST_BACKOFF,
            files: Mutex::default(),
            runtime: OnceLock::new(),
            dispatchers: Mutex::default(),
        }
    }

    /// Sets the pause before a first retry. Later pauses double.
    #[must_use]
    pub fn with_first_backoff(mut self, pause: Duration) -> Self {
        self.first_backoff = pause;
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
        let (body, call) = (endpoint.api.encode(&call.request), Arc::new(call));
        let key = call::key(&body, endpoint.revision.as_deref(), &call.identity);
        let (slot, job) = match self.recorded(endpoint, &key, &call.identity).transpose() {
            Some(result) => (Arc::new(result.map(|reply| Delivery { reply, sent: false }).into()), None),
            None => self.shared.open(&key, endpoint, &call),
        };
        let leads = job.is_some();
        if let Some(job) = job {
            match self.dispatcher(endpoint) {
                // If the dispatcher has gone, the job is dropped, which tells those who wait.
                Ok(dispatcher) => drop(dispatcher.send(job)),
                Err(error) => job.complete(Err(error)),
            }
        }
        Pending { key, endpoint: endpoint.clone(), call, body, shared: self.shared.clone(), slot, leads }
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
        lock(&self.shared.recording).close();
    }

    /// `None` when a server must be asked.
    fn recorded(
        &self,
        endpoint: &Endpoint,
        key: &str,
        identity: &Identity,
    ) -> Result<Option<TimedReply>, LlmError> {
        let mut outage_in = None;
        if let Some(path) = &endpoint.replies {
            match lock(&self.files).get(path, key, endpoint.api)? {
                Some(found) if found.reply.is_outage() => outage_in = Some(path),
                Some(found) => return Ok(Some(found)),
                None => {}
            }
        }
        let recording = &self.options.recording;
        let found = match self.options.offline && names_replies(recording) {
            true => lock(&self.files).get(recording, key, endpoint.api)?,
            false => lock(&self.shared.recording).get(key, endpoint.api)?,
        };
        match found {
            Some(found) if found.reply.is_outage() => outage_in = Some(recording),
            Some(found) => return Ok(Some(found)),
            None => {}
        }
        match outage_in {
            _ if !self.options.offline => Ok(None),
            None => Err(self.not_recorded(endpoint, identity)),
            Some(file) => Err(LlmError::RecordedOutage {
                label: endpoint.label.clone(),
                vault: identity.vault.clone(),
                number: identity.number,
                seed: identity.seed,
                file: file.display().to_string(),
            }),
        }
    }

    fn not_recorded(&self, endpoint: &Endpoint, identity: &Identity) -> LlmError {
        let files = endpoint.replies.iter().chain([&self.options.recording]);
        let names: Vec<_> = files
            .map(|path| {
                format!("{}{}", path.display(), if path.exists() { "" } else { ", which does not exist" })
            })
            .collect();
        LlmError::NotRecorded {
            label: endpoint.label.clone(),
            vault: identity.vault.clone(),
            number: identity.number,
            seed: identity.seed,
            searched: names.join(" or "),
        }
    }

    fn dispatcher(&self, endpoint: &Endpoint) -> Result<UnboundedSender<Job>, LlmError> {
        self.shared.cancellation.check()?;
        let runtime = self.runtime.get_or_init(|| {
            let runtime =
                Builder::new_multi_thread().worker_threads(2).thread_name("llm").enable_all().build();
            runtime.map_err(|error| LlmError::Threads(error.to_string()))
        });
        let runtime = runtime.as_ref().map_err(Clone::clone)?;
        Ok(match lock(&self.dispatchers).entry((endpoint.label.clone(), endpoint.url.clone())) {
            Entry::Occupied(dispatcher) => dispatcher.get().clone(),
            Entry::Vacant(place) => {
                place.insert(Dispatcher::start(runtime, endpoint, self.first_backoff)?).clone()
            }
        })
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.finish();
        // Simply dropping a runtime panics inside another one, where a library's user may well be.
        if let Some(Ok(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Pending {
    pub fn wait(self) -> Result<Exchange, LlmError> {
        let Delivery { reply: TimedReply { reply, latency_ms }, sent } = self.slot.wait().clone()?;
        lock(&self.shared.warnings).note_reply(&self.endpoint, &self.call.request, &self.key, &reply);
        Ok(Exchange { key: self.key, request: self.body, reply, sent: sent && self.leads, latency_ms })
    }
}
