//! Runs in parallel. One that waits for a model gives up its core, so that more runs keep the server busy.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crossbeam::channel::{Receiver, Sender, bounded};
use prelaunch_project::Options;

/// Each run that is under way holds its state in memory, so only so many wait at once.
const MOST_WAITING: usize = 64;

pub struct Cores {
    count: usize,
    take: Sender<()>,
    give_back: Receiver<()>,
    /// A thread that has a core must never wait for another: there may be only the one.
    holders: Mutex<Vec<ThreadId>>,
}

/// The right to compute.
pub struct Core<'a> {
    cores: &'a Cores,
    /// False if its thread had one already.
    taken: bool,
}

impl Cores {
    /// As many as [`Options::jobs`] says.
    pub fn of(options: &Options) -> Self {
        Self::new(options.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from))
    }

    pub fn new(count: usize) -> Self {
        const MOST_CORES: usize = 4096;
        let count = count.min(MOST_CORES);
        let (take, give_back) = bounded(count);
        Self { count, take, give_back, holders: Mutex::default() }
    }

    /// The results in the order of `items`. Up to `waiting` of them may be under way at once, waiting for a model.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        waiting: usize,
        work: impl Fn(&T, &Core<'_>) -> R + Sync,
    ) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let worker = || {
            let (core, mut results) = (self.core(), Vec::new());
            loop {
                let at = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(at) else { return results };
                results.push((at, work(item, &core)));
            }
        };
        let threads = self.count.max(waiting.min(MOST_WAITING)).min(items.len());
        let mut results: Vec<(usize, R)> = self.lend(|| {
            thread::scope(|scope| {
                let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
                let joined = workers.into_iter().map(|worker| worker.join());
                joined
                    .flat_map(|results| results.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                    .collect()
            })
        });
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Waits until one is free.
    pub fn core(&self) -> Core<'_> {
        Core { cores: self, taken: self.take() }
    }

    /// Gives up this thread's core, if it has one, during `wait`.
    fn lend<T>(&self, wait: impl FnOnce() -> T) -> T {
        let lent = self.give_back();
        let result = wait();
        if lent {
            self.take();
        }
        result
    }

    /// Whether this thread lacked one.
    fn take(&self) -> bool {
        let me = thread::current().id();
        if self.holders().contains(&me) {
            return false;
        }
        self.take.send(()).expect("both ends live as long as this");
        self.holders().push(me);
        true
    }

    /// Whether this thread had one.
    fn give_back(&self) -> bool {
        let (me, mut holders) = (thread::current().id(), self.holders());
        let Some(at) = holders.iter().position(|&holder| holder == me) else { return false };
        holders.swap_remove(at);
        _ = self.give_back.try_recv();
        true
    }

    fn holders(&self) -> MutexGuard<'_, Vec<ThreadId>> {
        self.holders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Core<'_> {
    /// Lets another run compute during `wait`.
    pub fn lend<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.cores.lend(wait)
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        if self.taken {
            self.cores.give_back();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_holder_of_the_only_core_can_ask_for_more_and_still_only_one_computes() {
        let (done, result) = bounded(1);
        thread::spawn(move || {
            let cores = Cores::new(1);
            let _held = (cores.core(), cores.core());
            let inner = |outer: i32| cores.map(&[1, 2], 2, |inner, _| (outer * inner, cores.holders().len()));
            let nested = cores.map(&[10, 100], 2, |&outer, _| inner(outer));
            done.send((nested.concat(), cores.holders().len()))
        });
        let expected = vec![(10, 1), (20, 1), (100, 1), (200, 1)];
        assert_eq!(result.recv_timeout(Duration::from_secs(60)), Ok((expected, 1)));
    }
}
