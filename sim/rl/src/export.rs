//! Stored runs as data sets. `docs/reference/datasets.md` describes them.
//!
//! One run is open at a time, and its rows go to disk as they are made.

mod card;
mod chances;
mod columnar;
mod estimate;
mod lengths;
mod lookahead;
mod manifest;
mod options;
mod plan;
mod preference;
mod prompts;
mod row;
mod sample;
mod shards;
mod sources;
mod staging;
mod transitions;
mod walk;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::path::Path;

use manifest::{FORMAT, MANIFEST};
use prelaunch_agents::policy::Observer;
use prelaunch_project::{Error, Update};
use prelaunch_results::{StoredRun, VERSION};
use prelaunch_scenario::AgentKind;
use prelaunch_store::{StoreError, read_document, write_atomically};
use sample::Sample;
use shards::Shards;
use sources::Source;
use staging::Staging;
use walk::{Pass, Sink};

pub use lengths::Lengths;
pub use manifest::{Manifest, RunEntry, ShardEntry, SizeEstimate};
pub use options::{CallForm, DatasetFormat, ExportOptions, OutcomeKind, Split};

/// An export that has been checked and sized, and has written nothing.
pub struct Export {
    options: ExportOptions,
    sources: Vec<Source>,
    /// Beside `sources`: the rows to expect before sampling.
    rows: Vec<f64>,
    warnings: Vec<String>,
}

impl Export {
    /// With every default filled in.
    pub fn options(&self) -> &ExportOptions {
        &self.options
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The manifest, if `out` holds this very export. It is an error for it to hold anything else.
    pub fn finished(&self, out: &Path) -> Result<Option<Manifest>, Error> {
        let is_this = |manifest: &Manifest| {
            (&*manifest.version, &manifest.options) == (VERSION, &self.options)
                && manifest.runs.iter().eq(self.sources.iter().map(|source| &source.entry))
        };
        let lost = match read_document(&out.join(MANIFEST), FORMAT) {
            Ok(Some(manifest)) if is_this(&manifest) => match lost_file(&manifest, out) {
                Some(lost) => lost.to_owned(),
                None => return Ok(Some(manifest)),
            },
            Ok(None) | Err(StoreError::Damaged { .. }) if card::is_in(out) => MANIFEST.to_owned(),
            _ => return Staging::check(out).map(|()| None),
        };
        Err(Error::input(format!(
            "{} is missing, cut short or changed, and an export overwrites nothing. Delete {} and export again, or \
             choose another --out",
            out.join(lost).display(),
            out.display()
        )))
    }

    /// Writes the folder `out`, unless it holds this export already. `tell` hears of progress.
    pub fn write(&self, out: &Path, tell: &dyn Fn(Update<'_>)) -> Result<Manifest, Error> {
        if let Some(manifest) = self.finished(out)? {
            return Ok(manifest);
        }
        let staging = Staging::open(out)?;
        let folder = staging.folder();
        let mut shards = Shards::new(&folder, &self.options);
        let (agents, left_out) = self.write_rows(&mut shards, tell)?;
        let left_out = self.left_out_warning(left_out);
        let longest = self.options.format.has_prompts().then_some(shards.longest);
        let Some((shards, features)) = shards.finish()? else {
            let why = left_out.as_deref().unwrap_or("chance left none of the decisions");
            return Err(Error::input(format!("there is no row to export: {why}. Export more decisions")));
        };
        let mut manifest = Manifest { longest, ..self.manifest(shards, &agents)? };
        manifest.warnings.extend(left_out);
        let json = serde_json::to_string_pretty(&manifest).expect("a manifest has string keys") + "\n";
        write_atomically(&folder.join(card::CARD), card::text(&manifest, &features).as_bytes())?;
        write_atomically(&folder.join(MANIFEST), json.as_bytes())?;
        staging.publish()?;
        Ok(manifest)
    }

    /// Gives the rows by kind of agent, and the number of kept decisions that gave none.
    fn write_rows(
        &self,
        shards: &mut Shards<'_>,
        tell: &dyn Fn(Update<'_>),
    ) -> Result<(BTreeMap<AgentKind, u64>, u64), Error> {
        let steps = self.sources.iter().map(|source| u64::from(source.seconds)).sum();
        tell(Update::Stage { name: "exporting", steps });
        let sample = self.sample();
        let (mut agents, mut episodes, mut left_out) = (BTreeMap::new(), 0, 0);
        for (source, &expected) in zip(&self.sources, &self.rows) {
            let seconds_left = Cell::new(source.seconds);
            let go_on = |seconds: u32| {
                seconds_left.update(|left| left - seconds);
                tell(Update::Advanced(seconds.into()));
                true
            };
            if expected > 0.0 {
                let pass = Pass { go_on: &go_on, ..Pass::open(&source.entry, &self.options, &sample)? };
                left_out += write_run(&pass, episodes, agents.values().sum(), &mut |agent, row| {
                    *agents.entry(agent).or_default() += 1;
                    shards.write(source.entry.split, row)
                })?;
            }
            go_on(seconds_left.get());
            episodes += source.cohorts.iter().map(|cohort| u64::from(cohort.vaults)).sum::<u64>();
        }
        Ok((agents, left_out))
    }

    fn sample(&self) -> Sample {
        Sample::new(self.options.sample, self.rows.iter().sum())
    }

    fn left_out_warning(&self, count: u64) -> Option<String> {
        (count > 0).then(|| match self.options.format {
            DatasetFormat::Preference => {
                format!("{count} of the forked decisions gave no pair, since their actions did alike")
            }
            _ => format!(
                "{count} of the decisions have no row, since their cohort's tools cannot express them"
            ),
        })
    }

    fn manifest(
        &self,
        shards: Vec<ShardEntry>,
        agents: &BTreeMap<AgentKind, u64>,
    ) -> Result<Manifest, Error> {
        let numeric = (!self.options.format.has_prompts()).then_some(&self.sources[0]);
        let run = numeric.map(|source| StoredRun::open(&source.entry.folder)).transpose()?;
        Ok(Manifest {
            format: FORMAT,
            version: VERSION.to_owned(),
            options: self.options.clone(),
            rows: shards.iter().map(|shard| shard.rows).sum(),
            bytes: shards.iter().map(|shard| shard.bytes).sum(),
            agents: agents.iter().map(|(kind, &rows)| (kind.to_string(), rows)).collect(),
            shards,
            runs: self.sources.iter().map(|source| source.entry.clone()).collect(),
            tokens: numeric.map(|source| source.tokens.clone()),
            observation_columns: run.map(|run| Observer::columns(&run.scenario)),
            whole_episodes: numeric.map(|_| self.has_whole_episodes()),
            independent_draws: BTreeSet::from_iter(self.sources.iter().map(|source| source.entry.seed)).len(),
            longest: None,
            warnings: self.warnings.clone(),
        })
    }
}

/// A file of a finished export that is not as it was written.
fn lost_file<'a>(manifest: &'a Manifest, out: &Path) -> Option<&'a str> {
    let is_whole =
        |shard: &&ShardEntry| out.join(&shard.path).metadata().is_ok_and(|file| file.len() == shard.bytes);
    let shard = manifest.shards.iter().find(|shard| !is_whole(shard)).map(|shard| shard.path.as_str());
    shard.or_else(|| (!card::is_whole(manifest, out)).then_some(card::CARD))
}

/// `episodes` and `rows` are those of the runs before. Gives the number of kept decisions that have no row.
fn write_run(pass: &Pass<'_>, episodes: u64, rows: u64, sink: &mut Sink<'_>) -> Result<u64, Error> {
    match pass.options.format {
        DatasetFormat::Transitions => transitions::write(pass, episodes, sink).map(|()| 0),
        DatasetFormat::Sft | DatasetFormat::Trl => prompts::write_replies(pass, sink),
        DatasetFormat::Verl => prompts::write_verl(pass, rows, sink).map(|()| 0),
        DatasetFormat::Preference => preference::write(pass, sink),
    }
}
