//! The files of a run folder.

pub(crate) mod checksums;
pub(crate) mod inputs;
pub(crate) mod own_labels;
pub(crate) mod replay;
pub(crate) mod replies;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_analysis::timeline::Timeline;
use prelaunch_core::Event;
use prelaunch_project::{Error, Setup, shell_quote};
use prelaunch_scenario::{Scenario, Study, Trace};
use prelaunch_store::{read_document, read_events};

use crate::{Document, Replay, Summary};

pub const SUMMARY: &str = "summary.json";
pub const SCENARIO: &str = "scenario.toml";
pub const EVENTS: &str = "events.parquet";
pub const REPLIES: &str = "replies.jsonl.zst";
pub const ACTIONS: &str = "actions.jsonl.zst";
pub const TIMELINE: &str = "timeline.json";
/// A probe's calls, in the form that `model.NAME.replies` replays.
pub const PROBE_REPLIES: &str = "probe-replies.jsonl.zst";
pub const SAMPLES: &str = "samples.jsonl.zst";
/// What a probe leaves, be it the command's or that of fitted agents.
pub const PROBE_FILES: [&str; 2] = [SAMPLES, PROBE_REPLIES];
/// Where a larger command keeps its runs.
pub const RUNS: &str = "runs";

/// A finished run, opened for reading.
pub struct StoredRun {
    pub folder: PathBuf,
    pub summary: Summary,
    pub scenario: Arc<Scenario>,
}

impl StoredRun {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let summary = if folder.is_dir() { Summary::read(folder)? } else { None };
        let summary = summary.ok_or_else(|| not_a_run(folder))?;
        let scenario = Study::load(&folder.join(SCENARIO), &[])?.variants.swap_remove(0).scenario;
        Ok(Self { folder: folder.to_owned(), summary, scenario: Arc::new(scenario) })
    }

    /// With the prompts and profiles that the folder holds.
    pub fn setup(&self) -> Result<Setup, Error> {
        Setup::load_stored(&self.summary.variant, &self.scenario)
    }

    /// `None` unless the trace kept every one.
    pub fn all_events(&self) -> Result<Option<impl Iterator<Item = Result<Event, Error>> + use<>>, Error> {
        let events = (self.scenario.trace == Trace::Full).then(|| read_events(&self.folder.join(EVENTS)));
        Ok(events.transpose()?.map(|events| events.map(|event| Ok(event?))))
    }

    /// `None` if the file is gone.
    pub fn timeline(&self) -> Result<Option<Timeline>, Error> {
        Ok(read_document(&self.folder.join(TIMELINE), Timeline::FORMAT)?)
    }

    /// Fails unless the trace kept the decisions to observe too.
    pub fn require_every_decision(&self) -> Result<(), Error> {
        if self.scenario.trace == Trace::Full {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} did not keep every decision. To repeat it with them, at no cost: prelaunch run {} --set trace=full",
            self.folder.display(),
            shell_quote(&self.folder.join(SCENARIO).to_string_lossy())
        )))
    }

    pub fn replay(&self) -> Result<Replay, Error> {
        if self.scenario.trace == Trace::None {
            return Err(Error::input(format!(
                "{} was run with `trace = \"none\"`, so it kept no decisions. To repeat it with them: \
                 prelaunch run {} --set trace=full",
                self.folder.display(),
                shell_quote(&self.folder.join(SCENARIO).to_string_lossy()),
            )));
        }
        Ok(Replay::new(Arc::clone(&self.scenario), read_events(&self.folder.join(EVENTS))?))
    }
}

fn not_a_run(folder: &Path) -> Error {
    let first_within = |folder: PathBuf| folder.read_dir().ok()?.flatten().map(|entry| entry.path()).min();
    let advice = if !folder.is_dir() {
        "there is no such folder. Give the folder that `prelaunch run` printed".to_owned()
    } else if let Some(run) = first_within(folder.join(RUNS)).and_then(first_within) {
        format!("it holds several. Give one of them, such as {}", run.display())
    } else {
        format!("it has no {SUMMARY}. If its command was interrupted, run that again to finish it")
    };
    Error::input(format!("{} is not a finished run: {advice}", folder.display()))
}
