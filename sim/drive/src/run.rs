//! One market run, driven to its end and stored.

use std::path::Path;
use std::sync::atomic::Ordering;

use prelaunch_analysis::Series;
use prelaunch_core::{Event, Span, Time};
use prelaunch_engine::{Host, Poll, Stop, Ticket};
use prelaunch_market::World;
use prelaunch_project::{AgentFiles, Chain, Error, Options, PolicySource, Setup, Update};
use prelaunch_results::{Document, SUMMARY, Summary, is_whole_run, run_inputs, store_setup};
use prelaunch_scenario::Cohort;
use prelaunch_store::{Folder, StoreError};

use crate::cores::Core;
use crate::coverage::Coverage;
use crate::in_flight::InFlight;
use crate::judging::Judging;
use crate::session::Session;
use crate::simulation::Simulation;
use crate::sinks::Sinks;

/// How often a run reports progress and looks for a failed sink, in simulated time.
const STRIDE: Span = Span::minutes(10);

/// Writes all of a run's folder but its summary, which marks the run as finished and is left to the caller.
pub fn run_into(
    folder: &Folder,
    setup: &Setup,
    session: &Session<'_>,
    core: &Core<'_>,
) -> Result<Summary, Error> {
    store_setup(setup, folder)?;
    let mut driver = Driver::new(setup, session, Sinks::create(folder, setup)?);
    let summary = driver.drive(session.options.chain, core)?;
    driver.sinks.finish(folder, &summary.digest)?;
    Ok(summary)
}

/// A run of a larger command, in a folder of its own within the session's. A whole one is not run again,
/// unless a function drives a cohort.
pub fn run_within(
    place: &Path,
    setup: &Setup,
    session: &Session<'_>,
    core: &Core<'_>,
) -> Result<Summary, Error> {
    let stored = |folder: &Path| {
        session.options.tell(Update::Advanced(progress_steps(setup)));
        Summary::read(folder)?.ok_or_else(|| Error::unfinished(format!("{} was removed", folder.display())))
    };
    let may_reuse = !setup.calls_policy();
    if let Some(kept) = session.rebuild.and_then(|rebuild| rebuild.kept_run(place)).filter(|_| may_reuse) {
        return stored(&kept);
    }
    let folder = Folder::claim(&session.path().join(place), &run_inputs(setup, session.options))?;
    if may_reuse && is_whole_run(folder.path()) {
        return stored(folder.path());
    }
    // The summary of a run that has lost files must not vouch for the new ones.
    let old = folder.path().join(SUMMARY);
    if old.exists() {
        std::fs::remove_file(&old).map_err(|cause| StoreError::write(&old, cause))?;
    }
    let summary = run_into(&folder, setup, session, core)?;
    summary.write(&folder).map(|()| summary)
}

/// A run that stores nothing.
pub fn run_unstored(
    setup: &Setup,
    chain: Chain,
    session: &Session<'_>,
    core: &Core<'_>,
) -> Result<Summary, Error> {
    Driver::new(setup, session, Sinks::default()).drive(chain, core)
}

/// Fails if the user has stopped the command.
pub fn stopped(options: &Options) -> Result<(), Error> {
    match options.stop.load(Ordering::Relaxed) {
        true => Err(Error::unfinished("the command was stopped. Give it again to go on")),
        false => Ok(()),
    }
}

/// What a run adds to the progress of its stage.
pub fn progress_steps(setup: &Setup) -> u64 {
    setup.scenario.duration.0.into()
}

fn refuse_foreign_actions(setup: &Setup, digest: &str) -> Result<(), Error> {
    let is_foreign = |files: &AgentFiles| matches!(&files.policy, Some(PolicySource::Stored(actions)) if actions.digest.as_ref().is_some_and(|own| own != digest));
    setup.cohorts().find(|(_, files)| is_foreign(files)).map_or(Ok(()), |(Cohort { name, .. }, _)| {
        Err(Error::input(format!(
            "the `actions` of the cohort `{name}` are what its policy did in another run, and say nothing of what it \
             would do in this one. Keep that run's seed and settings, or give the policy from Python, with \
             policies={{{name:?}: act}}"
        )))
    })
}

struct Driver<'a> {
    setup: &'a Setup,
    session: &'a Session<'a>,
    in_flight: InFlight<'a>,
    judging: Judging<'a>,
    /// Of this run alone.
    calls_sent: u64,
    latency_seconds: Series,
    coverage: Coverage,
    sinks: Sinks,
    /// The engine cannot be stopped from inside a callback, so a failure there waits here for the next stop.
    failure: Option<Error>,
}

impl<'a> Driver<'a> {
    fn new(setup: &'a Setup, session: &'a Session<'a>, sinks: Sinks) -> Self {
        let in_flight = InFlight::new(setup, &session.client);
        Self {
            setup,
            session,
            in_flight,
            judging: Judging::new(setup, &session.client),
            calls_sent: 0,
            latency_seconds: Series::new(1000.0),
            coverage: Coverage::new(setup),
            sinks,
            failure: None,
        }
    }

    fn drive(&mut self, chain: Chain, core: &Core<'_>) -> Result<Summary, Error> {
        let mut simulation = Simulation::new(self.setup, chain)?;
        let (end, mut until, mut reported) = (self.setup.scenario.end(), Time::START, Time::START);
        loop {
            let stop = simulation.advance(self, until)?;
            self.failure.take().map_or(Ok(()), Err)?;
            let now = simulation.engine.now().min(end);
            self.session.options.tell(Update::Advanced((now - reported).0.into()));
            reported = now;
            stopped(self.session.options)?;
            self.judge(&mut simulation, stop == Stop::Finished, core)?;
            match stop {
                Stop::Reached => until = until + STRIDE,
                Stop::Waiting(ticket) => self.answer(&mut simulation, ticket, core)?,
                Stop::Finished => break,
            }
        }
        refuse_foreign_actions(self.setup, &simulation.digest.value())?;
        self.judging.warning().iter().for_each(|warning| self.session.options.tell(Update::Warning(warning)));
        self.sinks.peaks = simulation.meter.peaks();
        Ok(self.summary(&simulation, chain))
    }

    fn judge(&mut self, simulation: &mut Simulation, is_last: bool, core: &Core<'_>) -> Result<(), Error> {
        let Some(scoring) = &mut simulation.scoring else { return Ok(()) };
        for ruling in self.judging.catch_up(scoring, &mut simulation.meter, is_last, core)? {
            self.calls_sent += u64::from(ruling.was_sent);
            self.sinks.replies.iter_mut().try_for_each(|replies| replies.write(&ruling.record))?;
        }
        Ok(())
    }

    fn summary(&self, Simulation { digest, meter, .. }: &Simulation, chain: Chain) -> Summary {
        let latency = self.latency_seconds.distribution();
        let mut summary = Summary::new(self.setup, chain, digest, meter.measures(), self.calls_sent, latency);
        for (at, cohort) in self.setup.scenario.cohorts.iter().enumerate() {
            let agent = summary.agents.get_mut(&cohort.name).expect("each cohort has an agent");
            (agent.outside_sampled, agent.outside_sampled_in) = self.coverage.outside(at);
        }
        summary
    }

    fn answer(&mut self, simulation: &mut Simulation, ticket: Ticket, core: &Core<'_>) -> Result<(), Error> {
        let (snapshot, transcript) = self.in_flight.answer(ticket, simulation, core)?;
        for exchange in transcript.exchanges() {
            self.calls_sent += u64::from(exchange.sent);
            self.latency_seconds.push(exchange.latency_ms as f64 / 1000.0);
        }
        self.session.options.tell(Update::Calls(self.session.client.calls_sent()));
        if let Some(replies) = &mut self.sinks.replies {
            transcript.into_records(&snapshot).try_for_each(|record| replies.write(&record))?;
        }
        Ok(())
    }
}

impl Host for Driver<'_> {
    #[inline]
    fn event(&mut self, event: &Event, world: &World) {
        if let Err(error) = self.sinks.event(event, world) {
            self.sinks = Sinks::default();
            self.failure.get_or_insert(error);
        }
    }

    #[inline]
    fn poll(&mut self, poll: Poll, world: &World) {
        self.coverage.poll(poll, self.setup, world);
        if poll.external && self.failure.is_none() {
            self.failure = self.in_flight.submit(poll, world).err().map(Error::unfinished);
        }
    }
}
