//! `actions.jsonl.zst`: what a run's policies answered, so that its folder can repeat it without them.
//!
//! A header, a line for each answer but a silent observation, and last the digest of the run.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prelaunch_agents::policy::Answers;
use prelaunch_core::{Action, Answer, Decision, Words};
use prelaunch_scenario::Scenario;
use prelaunch_store::{AtomicFile, StoreError};
use serde::{Deserialize, Serialize};

use crate::Error;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Format(u32),
    Answer {
        vault: String,
        number: u32,
        action: Action,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<Box<Words>>,
    },
    Digest(String),
}

#[derive(Clone)]
pub struct StoredActions {
    pub answers: Arc<Answers>,
    /// They answer what the policy saw in the run of this digest, and mean nothing in another.
    pub digest: Option<String>,
}

pub struct ActionsWriter {
    path: PathBuf,
    out: BufWriter<zstd::Encoder<'static, AtomicFile>>,
}

impl StoredActions {
    pub fn read(path: &Path, scenario: &Scenario) -> Result<Self, Error> {
        let damaged = |cause: &str| Error::from(StoreError::damaged(path, cause));
        let file =
            File::open(path).and_then(zstd::Decoder::new).map_err(|cause| StoreError::read(path, cause))?;
        let (mut answers, mut digest) = (Answers::new(), None);
        for line in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
            match line.map_err(|error| damaged(&error.to_string()))? {
                Line::Format(format) if format > FORMAT => {
                    return Err(Error::input(format!(
                        "{} has format {format}, and this prelaunch reads up to format {FORMAT}; upgrade prelaunch",
                        path.display()
                    )));
                }
                Line::Format(_) => {}
                // Without its vault, the run cannot reach the digest.
                Line::Answer { vault, number, action, words } => {
                    answers.extend(
                        scenario.vault_named(&vault).map(|vault| ((vault, number), Answer { action, words })),
                    );
                }
                Line::Digest(last) => digest = Some(last),
            }
        }
        Ok(Self {
            answers: Arc::new(answers),
            digest: Some(digest.ok_or_else(|| damaged("it is cut short"))?),
        })
    }
}

impl ActionsWriter {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let unwritable = |cause| StoreError::write(path, cause);
        let mut encoder = zstd::Encoder::new(AtomicFile::create(path)?, 1).map_err(unwritable)?;
        encoder.include_checksum(true).map_err(unwritable)?;
        let mut writer = Self { path: path.to_owned(), out: BufWriter::new(encoder) };
        writer.write(&Line::Format(FORMAT)).map(|()| writer)
    }

    /// `decision` is a policy's.
    #[inline]
    pub fn record(&mut self, decision: &Decision, scenario: &Scenario) -> Result<(), Error> {
        let Decision { vault, number, action, ref words, .. } = *decision;
        if action == Action::Observe && words.is_none() {
            return Ok(());
        }
        let vault = scenario.vault_name(vault).expect("the vault is in the scenario");
        self.write(&Line::Answer { vault, number, action, words: words.clone() })
    }

    pub fn finish(mut self, digest: &str) -> Result<(), Error> {
        self.write(&Line::Digest(digest.to_owned()))?;
        let file =
            self.out.into_inner().map_err(io::IntoInnerError::into_error).and_then(zstd::Encoder::finish);
        Ok(file.map_err(|cause| StoreError::write(&self.path, cause))?.commit()?)
    }

    fn write(&mut self, line: &Line) -> Result<(), Error> {
        let written = serde_json::to_writer(&mut self.out, line).map_err(io::Error::from);
        Ok(written
            .and_then(|()| self.out.write_all(b"\n"))
            .map_err(|cause| StoreError::write(&self.path, cause))?)
    }
}
