//! A stored run, repeated in memory from its stored replies, and checked against its digest.

use std::collections::{BTreeMap, VecDeque};

use prelaunch_core::{Digest, Event, Time};
use prelaunch_drive::Simulation;
use prelaunch_engine::{Engine, Host, Poll, Stop, Ticket};
use prelaunch_market::{Snapshot, World};
use prelaunch_project::{Chain, Error, LlmPolicy, ReplySource, Setup};
use prelaunch_results::{Replies, StoredRun, VERSION};

pub(crate) type Events = Box<dyn Iterator<Item = Result<Event, Error>>>;

/// Every event of a run: from its file if that has them all, and otherwise from a repeat.
pub(crate) fn events(run: &StoredRun, setup: &Setup) -> Result<Events, Error> {
    if let Some(stored) = run.all_events()? {
        return Ok(Box::new(stored));
    }
    let (mut rerun, stride) = (Rerun::new(run, setup)?, run.scenario.poll_every);
    let (mut ready, mut until, mut finished) = (VecDeque::new(), Time::START, false);
    Ok(Box::new(std::iter::from_fn(move || {
        while ready.is_empty() && !finished {
            until = until + stride;
            match rerun.advance(until, |event, _| ready.push_back(event.clone())) {
                Ok(stop) => finished = stop == Stop::Finished,
                Err(error) => return Some(Err(error)),
            }
        }
        ready.pop_front().map(Ok)
    })))
}

pub(crate) struct Rerun {
    pub engine: Engine,
    setup: Setup,
    replies: Replies,
    reply_rules: Option<u32>,
    digest: Digest,
    /// What each model was shown, and in which wording, until its answer falls due.
    asked: BTreeMap<Ticket, (Snapshot, usize)>,
    stored_digest: String,
    differs: Error,
}

impl Rerun {
    pub fn new(run: &StoredRun, setup: &Setup) -> Result<Self, Error> {
        let cause = if run.summary.version == VERSION {
            "Its files were changed after it ran. Run its scenario again".to_owned()
        } else {
            format!(
                "It was made by prelaunch {}, and this is {VERSION}. Use that version, or run its scenario again",
                run.summary.version
            )
        };
        Ok(Self {
            // Both chains give the same events.
            engine: Simulation::new(setup, Chain::Native)?.engine,
            setup: setup.clone(),
            replies: Replies::open(run)?,
            reply_rules: run.summary.reply_rules,
            digest: Digest::default(),
            asked: BTreeMap::new(),
            stored_digest: run.summary.digest.clone(),
            differs: Error::input(format!(
                "a repeat of {} does not give its stored digest. {cause}",
                run.folder.display()
            )),
        })
    }

    /// As [`Engine::advance`], but it never waits. Nothing that it has shown can be trusted until it has finished.
    pub fn advance(&mut self, until: Time, mut show: impl FnMut(&Event, &World)) -> Result<Stop, Error> {
        loop {
            let mut host = Watch { digest: &mut self.digest, asked: &mut self.asked, show: &mut show };
            match self.engine.advance(&mut host, until).map_err(Error::bug)? {
                Stop::Waiting(ticket) => self.answer(ticket)?,
                Stop::Finished if self.digest.value() != self.stored_digest => {
                    return Err(self.differs.clone());
                }
                stop => return Ok(stop),
            }
        }
    }

    fn answer(&mut self, ticket: Ticket) -> Result<(), Error> {
        let (snapshot, wording) =
            self.asked.remove(&ticket).expect("the engine waits only for what it asked");
        let stored = self.replies.take(&self.setup.scenario, ticket.vault, ticket.number)?;
        let policies = LlmPolicy::all(&self.setup, snapshot.account.cohort.into());
        let source = ReplySource::Repeated(stored.last.response, self.reply_rules);
        let transcript = policies[wording].transcript(&snapshot, source)?;
        self.engine.answer(ticket, transcript.answer);
        Ok(())
    }
}

struct Watch<'a, F> {
    digest: &'a mut Digest,
    asked: &'a mut BTreeMap<Ticket, (Snapshot, usize)>,
    show: F,
}

impl<F: FnMut(&Event, &World)> Host for Watch<'_, F> {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        self.digest.record(event);
        (self.show)(event, world);
    }

    #[inline]
    fn poll(&mut self, Poll { ticket, wording, external, .. }: Poll, world: &World) {
        if external {
            self.asked.insert(ticket, (world.snapshot(ticket.vault, ticket.number), wording));
        }
    }
}
