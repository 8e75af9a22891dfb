//! Finds the files of a finished result that are missing, cut short or another's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_agents::Profile;
use prelaunch_market::Decider;
use prelaunch_project::Error;
use prelaunch_scenario::{AgentKind, Trace};
use prelaunch_store::{FileKind, INPUTS, read_document};
use serde::Deserialize;

use crate::run::checksums;
use crate::{
    ACTIONS, AgentSource, Contents, Document, EVENTS, REPLIES, SCENARIO, SUMMARY, Summary, TIMELINE,
};

const MOST_NAMED: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The run's folder, if it is in a run. Both paths are relative to the result's folder.
    pub run: Option<PathBuf>,
    pub path: PathBuf,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Missing,
    NotWhole,
    OtherRun,
}

/// How much of each run a reader needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needed {
    Summary,
    /// And the summary.
    Replies,
    Everything,
}

impl Contents {
    /// It reads every file that is needed, to its end.
    pub fn damage(&self, folder: &Path, needed: Needed) -> Vec<Damage> {
        let mut damage = Vec::new();
        for (place, digest) in &self.runs {
            let faults = run_faults(&folder.join(place), Some(digest), needed);
            damage.extend(faults.into_iter().map(|(file, fault)| {
                let path = place.iter().chain(&file).collect();
                Damage { run: Some(place.clone()), path, fault }
            }));
        }
        let files = self.files.iter().filter(|_| needed == Needed::Everything);
        let files = files.map(|(name, kind)| (Path::new(name), kind.is_whole(&folder.join(name))));
        let profiles = self
            .profiles
            .iter()
            .map(|(name, lines)| (name.as_path(), is_whole_profile(&folder.join(name), *lines)));
        damage.extend(
            files.chain(profiles).filter(|(_, whole)| !whole).map(|(name, _)| Damage::of(folder, name)),
        );
        damage
    }

    /// The files of replies that its runs must have, relative to its folder.
    pub(crate) fn reply_files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let asked =
            |place: &&PathBuf| RunHeader::read(&folder.join(place)).is_some_and(|run| run.has_replies());
        self.runs.iter().map(|(place, _)| place).filter(asked).map(|place| place.join(REPLIES))
    }
}

/// Whether the folder holds a finished run with all its files.
pub fn is_whole_run(folder: &Path) -> bool {
    run_faults(folder, None, Needed::Everything).is_empty()
}

impl Damage {
    /// Of a file that is known not to be whole.
    pub(crate) fn of(folder: &Path, file: &Path) -> Self {
        Self { run: None, path: file.to_owned(), fault: Fault::of(&folder.join(file)) }
    }

    /// What must be made again to mend it: its whole run, or else the file.
    pub(crate) fn part(&self) -> &Path {
        self.run.as_ref().unwrap_or(&self.path)
    }

    /// An error if there is any, for a reader that must not leave out a run. `done` is such as `exported`.
    pub fn refuse(damage: &[Self], folder: &Path, done: &str) -> Result<(), Error> {
        if damage.is_empty() {
            return Ok(());
        }
        Err(Error::input(format!(
            "{}, so nothing was {done}. Run the command that made {} again to rebuild it, or give the folder of a run \
             that is whole",
            Self::list(damage, folder),
            folder.display()
        )))
    }

    /// Names the first few, with `folder` before each path.
    pub fn list(damage: &[Self], folder: &Path) -> String {
        let describe = |Self { path, fault, .. }: &Self| {
            let fault = match fault {
                Fault::Missing => "is missing",
                Fault::NotWhole => "is cut short or damaged",
                Fault::OtherRun => "belongs to another run",
            };
            format!("{} {fault}", folder.join(path).display())
        };
        let mut named: Vec<String> = damage.iter().take(MOST_NAMED).map(describe).collect();
        named.extend((damage.len() > MOST_NAMED).then(|| format!("and {} more", damage.len() - MOST_NAMED)));
        named.join(", ")
    }
}

impl Fault {
    fn of(file: &Path) -> Self {
        if file.exists() { Self::NotWhole } else { Self::Missing }
    }
}

/// The little of a summary that says which files its run has.
#[derive(Deserialize)]
struct RunHeader {
    digest: String,
    agents: BTreeMap<String, AgentSource>,
}

impl RunHeader {
    fn read(folder: &Path) -> Option<Self> {
        read_document(&folder.join(SUMMARY), Summary::FORMAT).ok()?
    }

    fn has_replies(&self) -> bool {
        let mut kinds = self.agents.values().filter_map(|agent| AgentKind::from_name(&agent.kind));
        kinds.any(|kind| Decider::of_agent(kind).is_model())
    }
}

/// By each file's path in the run's folder. The empty path is the folder itself.
fn run_faults(folder: &Path, digest: Option<&str>, needed: Needed) -> Vec<(PathBuf, Fault)> {
    let fault = |file: &str| (PathBuf::from(file), Fault::of(&folder.join(file)));
    let Some(run) = RunHeader::read(folder) else {
        return vec![fault(if folder.is_dir() { SUMMARY } else { "" })];
    };
    if digest.is_some_and(|digest| digest != run.digest) {
        return vec![(SUMMARY.into(), Fault::OtherRun)];
    }
    let (mut files, mut changed) = (Vec::new(), Vec::new());
    files.extend((needed != Needed::Summary && run.has_replies()).then_some((REPLIES, FileKind::Zstd)));
    let has_actions = run.agents.values().any(|agent| agent.kind == AgentKind::Policy.name());
    files.extend((needed != Needed::Summary && has_actions).then_some((ACTIONS, FileKind::Zstd)));
    if needed == Needed::Everything {
        changed = checksums::missing_or_changed(folder);
        files.extend([(INPUTS, FileKind::Json), (TIMELINE, FileKind::Json)]);
        let traced = !changed.iter().any(|file| file == SCENARIO) && keeps_events(folder);
        files.extend(traced.then_some((EVENTS, FileKind::Events)));
    }
    let broken = files.into_iter().filter(|(name, kind)| !kind.is_whole(&folder.join(name)));
    broken.map(|(name, _)| name).chain(changed.iter().map(String::as_str)).map(fault).collect()
}

/// Not by loading the scenario, which fails if any file that it names is missing.
fn keeps_events(folder: &Path) -> bool {
    let scenario = prelaunch_scenario::read_text(&folder.join(SCENARIO)).ok();
    let scenario = scenario.and_then(|text| text.parse::<toml::Table>().ok());
    scenario.is_some_and(|keys| keys.get("trace").and_then(toml::Value::as_str) != Some(Trace::None.name()))
}

fn is_whole_profile(path: &Path, lines: usize) -> bool {
    FileKind::Lines(lines).is_whole(path) && Profile::load(path).is_ok()
}
