//! One run on another machine.
//!
//! The command's own process keeps the folder, the fits, the keys, the budgets and the recording. A worker gets one
//! resolved run as a [`RunBundle`], and is always offline. Its files come back to where a local run would have put
//! them, and the command then goes on as a resumed one does, doing itself whatever is still missing.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use prelaunch_llm::RepliesWriter;
use prelaunch_project::{Chain, Error, Options, Setup};
use prelaunch_results::{REPLIES, SCENARIO, SUMMARY, folder_inputs, run_inputs, store_setup};
use prelaunch_scenario::{Study, Variant};
use prelaunch_store::{AtomicFile, Folder, StoreError};
use serde::{Deserialize, Serialize};

use crate::run::run_within;
use crate::session::Session;

/// An unfinished run that another machine can do.
pub struct RemoteRun {
    setup: Setup,
    folder: PathBuf,
    options: Options,
}

/// All that a worker needs for one run, but for files of replies, which many runs share.
#[derive(Serialize, Deserialize)]
pub struct RunBundle {
    variant: String,
    chain: Chain,
    /// The run folder's scenario, prompts and profiles, by their paths within it.
    files: BTreeMap<String, String>,
}

/// A run's folder, held while its files arrive.
pub struct Download {
    folder: Folder,
    arriving: Option<(String, AtomicFile)>,
}

impl RemoteRun {
    /// `None` if the run at `place` in the session's folder is finished, or needs a server or a policy.
    pub fn new(setup: &Setup, place: &Path, session: &Session<'_>) -> Option<Self> {
        let folder = session.path().join(place);
        let suits = !setup.has_policy()
            && setup.live_models().all(|model| model.replies.is_some())
            && !folder.join(SUMMARY).exists();
        suits.then(|| Self { setup: setup.clone(), folder, options: session.options.clone() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The files of replies that the run reads, by model.
    pub fn replies(&self) -> BTreeMap<String, PathBuf> {
        let models = self.setup.scenario.models.iter();
        let live =
            models.filter(|(_, model)| self.setup.live_models().any(|live| std::ptr::eq(live, *model)));
        live.filter_map(|(name, model)| Some((name.clone(), model.replies.clone()?))).collect()
    }

    /// Claims the run's folder, and starts it as a local run would.
    pub fn open(&self) -> Result<(RunBundle, Download), Error> {
        let folder = Folder::claim(&self.folder, &run_inputs(&self.setup, &self.options))?;
        store_setup(&self.setup, &folder)?;
        let mut files = BTreeMap::new();
        gather(folder.path(), "", &mut files)?;
        let bundle = RunBundle { variant: self.setup.variant.clone(), chain: self.options.chain, files };
        Ok((bundle, Download { folder, arriving: None }))
    }
}

/// The scenario, and all that lies in the folders beside it. Other files at the top are results.
fn gather(root: &Path, within: &str, files: &mut BTreeMap<String, String>) -> Result<(), StoreError> {
    for (name, path) in entries(&root.join(within))? {
        let name = format!("{within}{name}");
        if path.is_dir() {
            gather(root, &format!("{name}/"), files)?;
        } else if name == SCENARIO || !within.is_empty() {
            files.insert(name, fs::read_to_string(&path).map_err(|cause| StoreError::read(&path, cause))?);
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<(String, PathBuf)>, StoreError> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| entry.map(named)).collect());
    entries.map_err(|cause| StoreError::read(folder, cause))
}

impl RunBundle {
    /// Does the run under an empty folder, and gives the files to send back, in order.
    ///
    /// `replies` has this machine's copy of each file of [`RemoteRun::replies`]. Of `options`, only `on_update` is used.
    pub fn run(
        &self,
        scratch: &Path,
        replies: &BTreeMap<String, PathBuf>,
        options: &Options,
    ) -> Result<Vec<PathBuf>, Error> {
        let on_update = options.on_update.clone();
        let mut options = Options::default();
        (options.chain, options.on_update) = (self.chain, on_update);
        (options.recording, options.offline) = (scratch.join("none.sqlite"), true);
        let folder =
            Folder::claim(&scratch.join("bundle"), &folder_inputs("bundle", &options, BTreeMap::new()))?;
        let session = Session::new(&options, &folder);
        for (name, text) in &self.files {
            session.folder.write(Path::new(name), text.as_bytes())?;
        }
        // A stored scenario names the replies that its run is yet to write.
        RepliesWriter::create(&session.path().join(REPLIES))?.finish()?;
        let mut stored = Study::load(&session.path().join(SCENARIO), &[])?.variants.swap_remove(0);
        stored
            .scenario
            .models
            .iter_mut()
            .for_each(|(name, model)| model.replies = replies.get(name).cloned());
        let setup = Setup::load(&Variant { name: self.variant.clone(), ..stored })?;

        let place = Path::new("run");
        run_within(place, &setup, &session, &session.cores.core())?;
        let mut results = entries(&session.path().join(place))?;
        results.retain(|(name, path)| path.is_file() && is_result(name));
        results.sort_by_key(|(name, _)| name == SUMMARY);
        Ok(results.into_iter().map(|(_, path)| path).collect())
    }
}

/// Whether a worker makes the file of this name. It can lead nowhere but to the top of a run's folder.
fn is_result(name: &str) -> bool {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    plain && !name.starts_with('.') && !["", SCENARIO, "inputs.json", "checksums.json"].contains(&name)
}

impl Download {
    /// The pieces of one file come together and in order. Dropping it leaves the run unfinished.
    pub fn append(&mut self, name: &str, piece: &[u8]) -> Result<(), Error> {
        if !is_result(name) {
            return Err(Error::unfinished(format!("a worker sent {name:?}, which is no result of a run")));
        }
        let path = self.folder.path().join(name);
        let mut file = match self.arriving.take() {
            Some((current, file)) if current == name => file,
            other => {
                other.map(|(_, whole)| whole.commit()).transpose()?;
                AtomicFile::create(&path)?
            }
        };
        file.write_all(piece).map_err(|cause| StoreError::write(&path, cause))?;
        self.arriving = Some((name.to_owned(), file));
        Ok(())
    }

    /// The last file is the summary, so the run is finished from now on.
    pub fn finish(self) -> Result<(), Error> {
        Ok(self.arriving.map_or(Ok(()), |(_, whole)| whole.commit())?)
    }
}
