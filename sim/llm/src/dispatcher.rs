//! One endpoint's queue, and the path of a request from there to the recording.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use prelaunch_wire::Request;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{Mutex, Semaphore};
use tokio::task::block_in_place;

use crate::call::TimedReply;
use crate::credentials::Credentials;
use crate::program::Program;
use crate::server::{FailedCall, Server};
use crate::shared::{Delivery, Job, lock};
use crate::truncation::{SuspectedTruncation, TruncationDetector, lengthened};
use crate::warnings::ModelName;
use crate::{Endpoint, Limit, LlmError, Spend, TokenCounts};

const MOST_IN_FLIGHT: usize = 1 << 20;

pub(crate) struct Dispatcher {
    transport: Transport,
    detector: Mutex<TruncationDetector>,
}

enum Transport {
    Server(Server),
    Program(Program),
}

enum Admission {
    Recorded(Box<TimedReply>),
    /// With the most that its first request can take, which has been reserved.
    Send(Credentials, Work, TokenCounts),
}

/// What a job's first request is.
enum Work {
    Call,
    /// An earlier command received this reply, and could not settle whether its prompt had been cut.
    Trial(Box<Trial>),
}

struct Trial {
    reply: TimedReply,
    suspicion: SuspectedTruncation,
    longer: Request,
}

impl Dispatcher {
    pub fn start(
        runtime: &Runtime,
        endpoint: &Endpoint,
        first_backoff: Duration,
    ) -> Result<UnboundedSender<Job>, LlmError> {
        let transport = match &endpoint.program {
            Some(launch) => Transport::Program(Program::new(launch.clone())),
            None => Transport::Server(Server::new(endpoint, first_backoff)?),
        };
        let dispatcher = Arc::new(Self { transport, detector: Mutex::default() });
        // Its length is bounded by the decisions that the callers have open.
        let (sender, queue) = unbounded_channel();
        runtime.spawn(dispatcher.dispatch(queue, endpoint.concurrency.clamp(1, MOST_IN_FLIGHT)));
        Ok(sender)
    }

    /// Admits jobs one at a time, so that the earliest get the server and the last of the budget.
    async fn dispatch(self: Arc<Self>, mut queue: UnboundedReceiver<Job>, concurrency: usize) {
        let permits = Arc::new(Semaphore::new(concurrency));
        while let Some(job) = queue.recv().await {
            let permit = tokio::select! {
                permit = permits.clone().acquire_owned() => permit.ok(),
                _ = job.shared.cancellation.wait() => None,
            };
            if self.cost_is_unknown(&job) {
                drop(permits.acquire_many(concurrency as u32 - 1).await);
            }
            let mut admission = block_in_place(|| self.admit(&job));
            if let Err(LlmError::BudgetSpent { limit: Limit::Tokens(_) | Limit::Cost(_), .. }) = admission {
                // Those in flight have reserved more than they will cost, so there may be room once they are back.
                drop(permits.acquire_many(concurrency as u32 - 1).await);
                admission = block_in_place(|| self.admit(&job));
            }
            match admission {
                Err(error) => job.complete(Err(error)),
                Ok(Admission::Recorded(reply)) => job.complete(Ok(Delivery { reply: *reply, sent: false })),
                Ok(Admission::Send(credentials, work, most)) => {
                    let dispatcher = self.clone();
                    tokio::spawn(async move {
                        let result = dispatcher.fetch(&job, &credentials, work, most).await;
                        job.complete(result.map(|reply| Delivery { reply, sent: true }));
                        drop(permit);
                    });
                }
            }
        }
    }

    /// A program's first call goes alone, so that its budget is not overrun by many at once.
    fn cost_is_unknown(&self, job: &Job) -> bool {
        matches!(&self.transport, Transport::Program(program) if job.endpoint.is_metered() && program.most(job) == Ok(None))
    }

    fn admit(&self, job: &Job) -> Result<Admission, LlmError> {
        job.shared.cancellation.check()?;
        // Another process may have recorded it while it was queued.
        let recorded = lock(&job.shared.recording).get(&job.key, job.endpoint.api)?;
        if let Some(reply) = recorded.filter(|found| !found.reply.is_outage()) {
            return Ok(Admission::Recorded(Box::new(reply)));
        }
        let credentials = Credentials::from_environment(&job.endpoint)?;
        let quarantined = match self.transport {
            Transport::Server(_) => lock(&job.shared.recording).quarantined(&job.key, job.endpoint.api)?,
            Transport::Program(_) => None,
        };
        let suspect =
            |held: TimedReply| Some((SuspectedTruncation::about(&job.call.request, &held.reply)?, held));
        let work = match quarantined.and_then(suspect) {
            Some((suspicion, reply)) => {
                Work::Trial(Box::new(Trial { reply, suspicion, longer: lengthened(&job.call.request) }))
            }
            None => Work::Call,
        };
        let most = self
            .reserve(job, if let Work::Trial(trial) = &work { &trial.longer } else { &job.call.request })?;
        Ok(Admission::Send(credentials, work, most))
    }

    /// Gives what was reserved.
    fn reserve(&self, job: &Job, request: &Request) -> Result<TokenCounts, LlmError> {
        let most = match &self.transport {
            Transport::Server(_) => TokenCounts::at_most(request, job.endpoint.api),
            Transport::Program(program) => program.most(job)?.unwrap_or_default(),
        };
        lock(&job.shared.budget).reserve(&job.endpoint, Spend::new(1, most, job.endpoint.prices))?;
        Ok(most)
    }

    async fn fetch(
        &self,
        job: &Job,
        credentials: &Credentials,
        work: Work,
        mut most: TokenCounts,
    ) -> Result<TimedReply, LlmError> {
        if let Work::Trial(held) = work {
            let Trial { reply, suspicion, longer } = *held;
            let trial = self.send(job, credentials, &longer, most).await?;
            let mut detector = self.detector.lock().await;
            detector.note_trial(&suspicion, &trial.reply);
            end_quarantine(job)?;
            refuse_truncated(job, &detector, &suspicion)?;
            if suspicion.is_cleared_later_by(&trial.reply) && !reply.reply.is_outage() {
                return block_in_place(|| store(job, &reply));
            }
            job.shared.cancellation.check()?;
            most = block_in_place(|| self.reserve(job, &job.call.request))?;
        }
        let reply = self.send(job, credentials, &job.call.request, most).await?;
        if let Transport::Program(program) = &self.transport {
            let stored = block_in_place(|| store(job, &reply))?;
            return program.check().await.map(|()| stored);
        }
        self.check_for_truncation(job, credentials, &reply).await?;
        block_in_place(|| store(job, &reply))
    }

    /// Spends a reservation that has been made, or gives it back.
    async fn send(
        &self,
        job: &Job,
        credentials: &Credentials,
        request: &Request,
        most: TokenCounts,
    ) -> Result<TimedReply, LlmError> {
        // A program that reports no usage may have asked no model, so it is charged none.
        let (result, unreported) = match &self.transport {
            Transport::Server(server) => {
                (server.send(&job.endpoint, credentials, request, &job.shared.cancellation).await, most)
            }
            Transport::Program(program) => (
                program.send(job).await.map_err(|error| FailedCall { error, paid: false }),
                TokenCounts::default(),
            ),
        };
        let prices = job.endpoint.prices;
        let reserved = Spend::new(1, most, prices);
        let cost = match &result {
            Ok(TimedReply { reply, .. }) => Spend::new(1, unreported.as_reported(reply.usage), prices),
            Err(FailedCall { paid: true, .. }) => reserved,
            Err(_) => Spend::default(),
        };
        job.shared.calls_sent.fetch_add(cost.calls, Ordering::Relaxed);
        // If this cannot be written, the reservation stands, and the reply or its error matters more.
        let _ = block_in_place(|| lock(&job.shared.budget).settle(&job.endpoint, reserved, cost));
        if let Ok(TimedReply { reply, .. }) = &result {
            lock(&job.shared.warnings).note_usage(&job.endpoint, &job.call.request, most, reply.usage);
        }
        result.map_err(|failed| failed.error)
    }

    async fn check_for_truncation(
        &self,
        job: &Job,
        credentials: &Credentials,
        received: &TimedReply,
    ) -> Result<(), LlmError> {
        // Held across the trial, so that one trial settles the doubt for every request in flight.
        let mut detector = self.detector.lock().await;
        let Some(suspicion) = detector.suspect(&job.call.request, &received.reply) else { return Ok(()) };
        if !detector.is_limit(&suspicion) {
            // It is paid for, and the trial may fail or be interrupted.
            block_in_place(|| lock(&job.shared.recording).quarantine(&job.key, received))?;
            job.shared.cancellation.check()?;
            let longer = lengthened(&job.call.request);
            let most = block_in_place(|| self.reserve(job, &longer))?;
            let trial = self.send(job, credentials, &longer, most).await?;
            detector.note_trial(&suspicion, &trial.reply);
            end_quarantine(job)?;
        }
        refuse_truncated(job, &detector, &suspicion)
    }
}

fn end_quarantine(job: &Job) -> Result<(), LlmError> {
    block_in_place(|| lock(&job.shared.recording).end_quarantine(&job.key))
}

fn refuse_truncated(
    job: &Job,
    detector: &TruncationDetector,
    suspicion: &SuspectedTruncation,
) -> Result<(), LlmError> {
    if !detector.is_limit(suspicion) {
        return Ok(());
    }
    Err(LlmError::PromptTruncated {
        label: job.endpoint.label.clone(),
        tokens: suspicion.tokens,
        bytes: suspicion.bytes,
    })
}

fn store(job: &Job, reply: &TimedReply) -> Result<TimedReply, LlmError> {
    let model = ModelName::of(&job.endpoint, &job.call.request);
    let mut recording = lock(&job.shared.recording);
    let stored = recording.insert(&job.key, &model, &job.call.identity, reply, job.endpoint.api)?;
    if stored.reply.model.is_some()
        && let Some(reported) = recording.first_reported(&model)?
    {
        lock(&job.shared.warnings).note_reported(&model, &reported);
    }
    Ok(stored)
}
