//! A user's program in a server's place: when it is started, and what a call to it may cost.

use std::fs;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use prelaunch_wire::{Api, Usage};

use crate::call::TimedReply;
use crate::error::printable;
use crate::process::Process;
use crate::shared::{Job, lock};
use crate::warnings::ModelName;
use crate::{Launch, LlmError, TokenCounts};

pub(crate) struct Program {
    launch: Launch,
    /// Started by the first call that needs it.
    process: OnceLock<Result<Arc<Process>, LlmError>>,
    /// The most that one reply has reported. `None` until there is a reply.
    largest: Mutex<Option<TokenCounts>>,
}

impl Program {
    pub fn new(launch: Launch) -> Self {
        Self { launch, process: OnceLock::new(), largest: Mutex::default() }
    }

    /// What the next call is expected to take at most. Nothing bounds what a program asks of its own model, so this
    /// goes by its earlier replies, and is `None` if there are none.
    pub fn most(&self, job: &Job) -> Result<Option<TokenCounts>, LlmError> {
        if lock(&self.largest).is_none() && job.endpoint.is_metered() {
            let model = ModelName::of(&job.endpoint, &job.call.request);
            let recorded = lock(&job.shared.recording).cached_replies(&model, Api::Program)?;
            recorded.latest.iter().for_each(|timed| self.note(timed.reply.usage));
        }
        Ok(*lock(&self.largest))
    }

    pub async fn send(&self, job: &Job) -> Result<TimedReply, LlmError> {
        let process = self.process.get_or_init(|| self.start(job)).as_ref().map_err(Clone::clone)?;
        let started = Instant::now();
        let body = process.ask(&job.call, job.endpoint.timeout).await?;
        let (reply, latency_ms) = (Api::Program.decode(body), started.elapsed().as_millis() as u64);
        self.note(reply.usage);
        Ok(TimedReply { reply, latency_ms })
    }

    /// Fails if the program has written anything but replies, even though it went on to answer.
    pub async fn check(&self) -> Result<(), LlmError> {
        match self.process.get() {
            Some(Ok(process)) if process.broke_protocol() => Err(process.failure().await),
            _ => Ok(()),
        }
    }

    fn note(&self, usage: Usage) {
        let mut largest = lock(&self.largest);
        let largest = largest.get_or_insert_default();
        largest.input = largest.input.max(usage.input.unwrap_or(0));
        largest.output = largest.output.max(usage.output.unwrap_or(0));
    }

    fn start(&self, job: &Job) -> Result<Arc<Process>, LlmError> {
        let (endpoint, name) = (&job.endpoint, printable(&job.call.request.model));
        let refused = |problem: String| LlmError::bad_endpoint(endpoint, problem);
        let folder = self.launch.folder.as_ref().ok_or_else(|| {
            refused(format!(
                "a new reply is needed from `{name}`, and a run's folder does not keep the program. Run the \
                 scenario that it came from"
            ))
        })?;
        // Its replies would be recorded as those of the earlier version.
        for (file, changed) in &self.launch.watched {
            if fs::metadata(file).and_then(|file| file.modified()).ok() != Some(*changed) {
                return Err(refused(format!(
                    "{} changed after the command began. Run it again",
                    file.display()
                )));
            }
        }
        // Held until the process is listed, so that none starts after the others have been ended.
        let mut processes = lock(&job.shared.processes);
        job.shared.cancellation.check()?;
        if let Some(announce) = job.shared.announce.get() {
            announce(&format!("`{name}` in {}", folder.display()));
        }
        let process =
            Process::start(&self.launch.command, folder, &endpoint.label, &name).map_err(|error| {
                let key = prelaunch_core::dotted_key(&["model", &endpoint.label, "command"]);
                refused(format!("cannot start `{name}` in {}: {error}. Check {key}", folder.display()))
            })?;
        processes.push(process.clone());
        Ok(process)
    }
}
