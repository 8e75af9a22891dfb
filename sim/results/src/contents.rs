//! What each kind of result keeps beside its document.

use std::path::{Path, PathBuf};

use prelaunch_project::Error;
use prelaunch_scenario::AgentKind;
use prelaunch_store::{FileKind, Folder};
use serde_json::{Value, json};

use crate::{
    Comparison, Document, Fit, FitSummary, Labelling, Measurement, NOTES, PROBE_FILES, PROBE_REPLIES, Probe,
    Stress, Summary, Sweep, WORST, Why,
};

/// All that follows from the document itself, so it is known for the folders of earlier releases too.
#[derive(Default)]
pub struct Contents {
    /// The folder and the digest of each finished run. A single run's folder is the empty path.
    pub runs: Vec<(PathBuf, String)>,
    pub files: Vec<(&'static str, FileKind)>,
    /// Each with its number of lines, or 0 if that is unknown.
    pub profiles: Vec<(PathBuf, usize)>,
    /// What the other files gave the result. Files that are made again must give the same.
    pub findings: Value,
    /// Why a run did not finish.
    pub failure: Option<String>,
    pub model_calls: u64,
    pub has_fitted_agents: bool,
}

/// A document with other files beside it.
pub trait HasContents: Document {
    fn contents(&self) -> Contents;

    /// Writes those of its files that are not whole and that need nothing but the document. Gives their names.
    fn rewrite_tables(&self, _: &Folder) -> Result<Vec<&'static str>, Error> {
        Ok(Vec::new())
    }
}

impl Contents {
    /// For a result whose command asked a model on behalf of fitted agents. Its document does not say so.
    #[must_use]
    pub fn with_probe(mut self, probed: bool) -> Self {
        let files = PROBE_FILES.map(|name| (name, FileKind::Zstd));
        if probed && !self.files.contains(&files[0]) {
            self.files.extend(files);
        }
        self
    }

    /// Whether the folder has either file of a probe. They are written together, but by `why`, which has no samples.
    pub fn has_probe(folder: &Path) -> bool {
        PROBE_FILES.iter().any(|name| folder.join(name).exists()) && !folder.join(Why::FILE).exists()
    }

    /// Each run is its folder, its digest if it finished, and its error if not.
    fn of_runs<'a>(
        runs: impl Iterator<Item = (&'a PathBuf, &'a Option<String>, &'a Option<String>)> + Clone,
        fits: &[FitSummary],
        model_calls: u64,
    ) -> Self {
        Self {
            failure: runs.clone().find_map(|(_, _, error)| error.clone()),
            runs: runs.filter_map(|(folder, digest, _)| Some((folder.clone(), digest.clone()?))).collect(),
            findings: json!(fits),
            model_calls,
            has_fitted_agents: !fits.is_empty(),
            ..Self::default()
        }
    }
}

impl HasContents for Summary {
    fn contents(&self) -> Contents {
        Contents {
            runs: vec![(PathBuf::new(), self.digest.clone())],
            findings: json!(self.agents),
            model_calls: self.model_calls,
            has_fitted_agents: self.agents.values().any(|agent| agent.kind == AgentKind::Fitted.name()),
            ..Contents::default()
        }
    }
}

impl HasContents for Comparison {
    fn contents(&self) -> Contents {
        let runs = self.runs.iter().map(|run| (&run.folder, &run.digest, &run.error));
        Contents::of_runs(runs, &self.fits, self.model_calls)
    }
}

impl HasContents for Sweep {
    fn contents(&self) -> Contents {
        let runs = self.runs.iter().map(|run| (&run.folder, &run.digest, &run.error));
        Contents::of_runs(runs, &self.fits, self.model_calls)
    }

    fn rewrite_tables(&self, folder: &Folder) -> Result<Vec<&'static str>, Error> {
        crate::sweep::table::write(self, folder, |name, kind| !kind.is_whole(&folder.path().join(name)))
    }
}

impl HasContents for Probe {
    fn contents(&self) -> Contents {
        Contents { findings: json!(self.prompts), model_calls: self.model_calls, ..Contents::default() }
            .with_probe(true)
    }
}

impl HasContents for Fit {
    fn contents(&self) -> Contents {
        let lines = |name| self.profile_lines.get(name).copied().unwrap_or(0);
        let profiles = self.profiles.iter().map(|(name, file)| (file.clone(), lines(name))).collect();
        Contents { profiles, findings: json!(self.fits), ..Contents::default() }
    }
}

impl HasContents for Labelling {
    fn contents(&self) -> Contents {
        // Where the document has no count, each variant has a note at least for every reply that a label counts.
        let variants = self.results.chunk_by(|a, b| a.variant == b.variant);
        let counted: u64 = variants.filter_map(|rows| rows.iter().map(|row| row.replies).max()).sum();
        let notes = self.notes.unwrap_or(counted) as usize;
        Contents {
            files: vec![(NOTES, FileKind::Lines(1 + notes))],
            findings: json!(self.results),
            model_calls: self.model_calls,
            ..Contents::default()
        }
    }
}

impl HasContents for Measurement {
    fn contents(&self) -> Contents {
        Contents { model_calls: self.model_calls, ..Contents::default() }
    }
}

impl HasContents for Why {
    fn contents(&self) -> Contents {
        let files = vec![(PROBE_REPLIES, FileKind::Zstd)];
        Contents {
            files,
            findings: json!(self.changes),
            model_calls: self.model_calls,
            ..Contents::default()
        }
    }
}

impl HasContents for Stress {
    fn contents(&self) -> Contents {
        let runs = self.runs.iter().map(|run| (&run.folder, &run.digest, &run.error));
        Contents::of_runs(runs, &self.fits, self.model_calls)
    }

    fn rewrite_tables(&self, folder: &Folder) -> Result<Vec<&'static str>, Error> {
        let is_whole = FileKind::Lines(self.worst_toml.lines().count()).is_whole(&folder.path().join(WORST));
        if is_whole { Ok(Vec::new()) } else { self.write_worst(folder).map(|()| vec![WORST]) }
    }
}
