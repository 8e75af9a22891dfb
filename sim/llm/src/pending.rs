//! Calls that have been submitted, alone or as the turns of one decision.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use prelaunch_wire::{Reply, Request};
use serde_json::Value;

use crate::router::Router;
use crate::shared::{Delivery, Shared, Slot, lock};
use crate::{Call, Endpoint, Exchange, LlmError, TimedReply};

/// A submitted call. It is sent and recorded even if this is dropped.
#[must_use]
pub struct Pending {
    pub(crate) key: String,
    pub(crate) endpoint: Arc<Endpoint>,
    pub(crate) call: Arc<Call>,
    pub(crate) body: Value,
    pub(crate) shared: Arc<Shared>,
    pub(crate) slot: Arc<Slot>,
    /// No earlier submission of this key was open.
    pub(crate) leads: bool,
}

impl Pending {
    pub fn wait(self) -> Result<Exchange, LlmError> {
        let Delivery { reply: TimedReply { reply, latency_ms }, sent } = self.slot.result.wait().clone()?;
        lock(&self.shared.warnings).note_reply(&self.endpoint, &self.call.request, &self.key, &reply);
        Ok(Exchange { key: self.key, request: self.body, reply, sent: sent && self.leads, latency_ms })
    }
}

/// Calls that follow one another. See [`Client::converse`](crate::Client::converse).
#[must_use]
pub struct Conversation(Receiver<Result<Vec<Exchange>, LlmError>>);

type NextTurn = Box<dyn FnMut(&Request, &Reply) -> Option<Request> + Send>;

struct Turns {
    router: Arc<Router>,
    next: NextTurn,
    exchanges: Vec<Exchange>,
    done: Sender<Result<Vec<Exchange>, LlmError>>,
}

impl Conversation {
    pub(crate) fn start(router: Arc<Router>, first: Pending, next: NextTurn) -> Self {
        let (done, result) = channel();
        Turns { router, next, exchanges: Vec::new(), done }.follow(first);
        Self(result)
    }

    /// Its turns, in order. There is at least one.
    pub fn wait(self) -> Result<Vec<Exchange>, LlmError> {
        self.0.recv().unwrap_or(Err(LlmError::Stopped))
    }
}

impl Turns {
    fn follow(self, pending: Pending) {
        pending.slot.clone().then(Box::new(move || self.take(pending)));
    }

    /// `pending` has its result.
    fn take(mut self, pending: Pending) {
        let (endpoint, call) = (pending.endpoint.clone(), pending.call.clone());
        let exchange = match pending.wait() {
            Ok(exchange) => exchange,
            Err(error) => return drop(self.done.send(Err(error))),
        };
        let next = (self.next)(&call.request, &exchange.reply);
        self.exchanges.push(exchange);
        match next {
            Some(request) => {
                let pending =
                    self.router.submit(&endpoint, Call { request, identity: call.identity.clone() });
                self.follow(pending);
            }
            None => _ = self.done.send(Ok(self.exchanges)),
        }
    }
}
