//! Where a call goes: to a file of replies, the recording, a request in flight, or its endpoint's queue.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc::UnboundedSender;

use crate::call::{self, TimedReply};
use crate::dispatcher::Dispatcher;
use crate::replies::{ReplyFiles, names_replies};
use crate::shared::{Delivery, Job, Shared, Slot, lock};
use crate::{Call, Endpoint, Identity, LlmError, Options, Pending};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);

pub(crate) struct Router {
    pub first_backoff: Mutex<Duration>,
    options: Options,
    shared: Arc<Shared>,
    files: Mutex<ReplyFiles>,
    /// Started by the first call that needs a server or a program.
    runtime: Mutex<Option<Runtime>>,
    /// By label, and by the URL or the program.
    dispatchers: Mutex<HashMap<(String, String), UnboundedSender<Job>>>,
}

impl Router {
    pub fn new(options: Options, shared: Arc<Shared>) -> Self {
        let (files, runtime, dispatchers) = Default::default();
        Self { first_backoff: FIRST_BACKOFF.into(), options, shared, files, runtime, dispatchers }
    }

    pub fn submit(&self, endpoint: &Arc<Endpoint>, call: Call) -> Pending {
        let (body, call) = (endpoint.api.encode(&call.request), Arc::new(call));
        let key = call::key(&body, endpoint.revision.as_deref(), &call.identity);
        let (slot, job) = match self.recorded(endpoint, &key, &call.identity).transpose() {
            Some(result) => {
                (Arc::new(Slot::filled(result.map(|reply| Delivery { reply, sent: false }))), None)
            }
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

    pub fn shut_down(&self) {
        // Simply dropping a runtime panics inside another one, where a library's user may well be.
        if let Some(runtime) = lock(&self.runtime).take() {
            runtime.shutdown_background();
        }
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
        let place = match &endpoint.program {
            Some(launch) => format!("{:?}", (&launch.folder, &endpoint.revision)),
            None => endpoint.url.clone(),
        };
        Ok(match lock(&self.dispatchers).entry((endpoint.label.clone(), place)) {
            Entry::Occupied(dispatcher) => dispatcher.get().clone(),
            Entry::Vacant(place) => {
                let mut runtime = lock(&self.runtime);
                let runtime = match &mut *runtime {
                    Some(runtime) => runtime,
                    none => {
                        let built = Builder::new_multi_thread()
                            .worker_threads(2)
                            .thread_name("llm")
                            .enable_all()
                            .build();
                        none.insert(built.map_err(|error| LlmError::Threads(error.to_string()))?)
                    }
                };
                place.insert(Dispatcher::start(runtime, endpoint, *lock(&self.first_backoff))?).clone()
            }
        })
    }
}
