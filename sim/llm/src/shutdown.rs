//! Stops every client of a process that is about to end.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crate::LlmError;
use crate::shared::{Shared, lock};

/// `None` once the process is winding down.
static CLIENTS: Mutex<Option<Vec<Weak<Shared>>>> = Mutex::new(Some(Vec::new()));

pub struct Shutdown(Vec<Arc<Shared>>);

impl Shutdown {
    /// No client sends anything more, for as long as the process lives.
    pub fn start() -> Self {
        let clients: Vec<_> = lock(&CLIENTS).take().iter().flatten().filter_map(Weak::upgrade).collect();
        clients.iter().for_each(|client| client.cancellation.set(LlmError::Stopped));
        Self(clients)
    }

    /// Waits up to `patience` for the replies in flight to be stored, and gives how many are still out.
    pub fn wait(&self, patience: Duration) -> usize {
        let deadline = Instant::now() + patience;
        self.0.iter().map(|client| client.open_at(deadline)).sum()
    }

    /// Ends every program, and folds each recording's side files back in, so that a copy of the one file has every reply.
    pub fn finish(self) {
        self.0.iter().for_each(|client| client.close(Duration::ZERO));
    }
}

pub(crate) fn register(client: &Arc<Shared>) {
    match &mut *lock(&CLIENTS) {
        Some(clients) => {
            clients.retain(|client| client.strong_count() > 0);
            clients.push(Arc::downgrade(client));
        }
        None => client.cancellation.set(LlmError::Stopped),
    }
}
