//! A probe's replies with the observations that they answer, and the file that keeps them.
//!
//! The file is JSON lines in zstd: a header, then one line for each point. It needs no engine to be read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use prelaunch_agents::is_readable;
use prelaunch_core::{Answer, Label};
use prelaunch_fit::{Example, Examples, JointFit, Measure, Place, Reading};
use prelaunch_market::Snapshot;
use prelaunch_project::Error;
pub use prelaunch_results::SAMPLES;
use prelaunch_scenario::{ApiKind, Memory, MemoryFilter, RowOrder, limits};
use prelaunch_store::{AtomicFile, StoreError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const FORMAT: u32 = 1;
const KIND: &str = "prelaunch-samples";
const COMPRESSION_LEVEL: i32 = 9;
const LONGEST_LINE: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Samples {
    pub arms: Vec<ArmHeader>,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ArmHeader {
    pub name: String,
    pub model: String,
    /// See [`prelaunch_project::prompt_identity`].
    pub prompt: String,
    /// The position of the arm that it is compared with.
    pub baseline: Option<usize>,
    pub row_order: RowOrder,
    pub symbols: Vec<String>,
    /// What the prompt shows. The first files lack these, and are taken to show all that their points hold.
    #[serde(default)]
    pub variables: Option<BTreeSet<String>>,
    #[serde(default)]
    pub memory: Option<(usize, MemoryFilter)>,
    /// See [`prelaunch_project::normal_identity`].
    #[serde(default)]
    pub normal_prompt: Option<String>,
    /// The form of the replies, where the model is no program.
    #[serde(default)]
    pub api: Option<ApiKind>,
    #[serde(default)]
    pub is_program: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point {
    /// Of the run that it is from.
    pub seed: u64,
    /// As each of its arms was shown it. In the first files, it is still in the words of the run.
    pub observation: Snapshot,
    /// By the arm's position.
    pub replies: BTreeMap<usize, Reply>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    /// As the server sent it, less its log-probabilities, of which `trade_probability` is all that is used.
    pub response: Value,
    pub answer: Answer,
    pub trade_probability: Option<f64>,
    /// Absent where a judge gave no usable answer.
    pub labels: Option<Vec<Label>>,
    /// For each of the scenario's own metrics. A file of samples serves many scenarios, and so does not keep them.
    #[serde(skip)]
    pub scores: Vec<(Measure, Option<f64>)>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    kind: String,
    format: u32,
    points: usize,
    prompts: Vec<ArmHeader>,
}

impl ArmHeader {
    /// Whether its prompt makes the same requests as the other's.
    pub fn asks_as(&self, other: &Self) -> bool {
        self.prompt == other.prompt
            || self.normal_prompt.is_some() && self.normal_prompt == other.normal_prompt
    }

    /// With this arm's token names and order of rows.
    pub fn shown(&self, snapshot: &Snapshot) -> Snapshot {
        let mut shown = snapshot.clone();
        shown.account.row_order = self.row_order;
        std::iter::zip(&mut shown.tokens, &self.symbols)
            .for_each(|(token, symbol)| token.symbol.clone_from(symbol));
        shown
    }
}

impl Samples {
    /// Arms that were shown the same thing share a point, if they are added one after another.
    pub fn add(&mut self, seed: u64, observation: Snapshot, arm: usize, reply: Reply) {
        match self.points.last_mut().filter(|last| last.seed == seed && last.observation == observation) {
            Some(last) => _ = last.replies.insert(arm, reply),
            None => self.points.push(Point { seed, observation, replies: [(arm, reply)].into() }),
        }
    }

    /// With each reply beside the observation in its arm's own token names and order of rows.
    pub fn into_shown(self) -> Self {
        let mut shown = Self { arms: self.arms, points: Vec::new() };
        for Point { seed, observation, replies } in self.points {
            for (arm, reply) in replies {
                shown.add(seed, shown.arms[arm].shown(&observation), arm, reply);
            }
        }
        shown
    }

    /// For each point. Vaults and polls are numbered in the order in which they first come.
    pub fn places(&self) -> Vec<Place> {
        fn number<K: Ord>(known: &mut BTreeMap<K, usize>, key: K) -> usize {
            let next = known.len();
            *known.entry(key).or_insert(next)
        }
        let (mut vaults, mut polls) = (BTreeMap::new(), BTreeMap::new());
        let places = self.points.iter().map(|Point { seed, observation, .. }| {
            let cluster = number(&mut vaults, (*seed, &observation.vault));
            Place { run: *seed, cluster, point: number(&mut polls, (cluster, observation.number)) }
        });
        places.collect()
    }

    /// How many polls the replies answer, and how many vaults those are of.
    pub fn counts(&self) -> (usize, usize) {
        self.places().iter().fold((0, 0), |(polls, vaults), place| {
            (polls.max(place.point + 1), vaults.max(place.cluster + 1))
        })
    }

    /// One for each poll.
    pub fn distinct_points(&self) -> impl Iterator<Item = &Point> {
        let mut known = BTreeSet::new();
        self.points
            .iter()
            .zip(self.places())
            .filter(move |(_, place)| known.insert(place.point))
            .map(|(point, _)| point)
    }

    pub fn fit(&self) -> JointFit {
        let examples = |(arm, header): (usize, &ArmHeader)| {
            let (length, filter) = header.memory.unwrap_or((limits::MEMORY_LENGTH, MemoryFilter::All));
            let examples = self.replies(arm).map(|(place, point, reply)| Example {
                place,
                snapshot: &point.observation,
                answer: &reply.answer,
                soft_label: reply.trade_probability,
            });
            Examples { examples: examples.collect(), memory: Memory { length, filter } }
        };
        let each: Option<Vec<_>> = self.arms.iter().map(|arm| arm.variables.clone()).collect();
        let variables = each.map(|each| BTreeSet::from_iter(each.into_iter().flatten()));
        JointFit::new(&Vec::from_iter(self.arms.iter().enumerate().map(examples)), variables.as_ref())
    }

    pub fn readings(&self, arm: usize) -> Vec<Reading> {
        let reading = |(place, point, reply): (Place, &Point, &Reply)| {
            let seen = point.observation.observation();
            let mut reading = Reading::new(
                place.point,
                place.cluster,
                &seen,
                &reply.answer.action,
                reply.labels.as_deref(),
                !self.arms[arm].is_program,
            );
            reading.values.extend(reply.scores.iter().copied());
            reading
        };
        self.replies(arm).map(reading).collect()
    }

    /// The arm whose replies answer this prompt. Of two that ask alike, it is the prompt's own, or else the first.
    pub fn arm_for(&self, header: &ArmHeader) -> Option<usize> {
        let own = self.arms.iter().position(|stored| stored.prompt == header.prompt);
        own.or_else(|| self.arms.iter().position(|stored| stored.asks_as(header)))
    }

    /// Whether the arm is a program that left something in its scratchpad.
    pub fn uses_scratchpad(&self, arm: usize) -> bool {
        let mut replies = self.points.iter().filter_map(|point| point.replies.get(&arm));
        self.arms[arm].is_program && replies.any(|reply| !reply.response["scratchpad"].is_null())
    }

    /// The share of the arm's notes that are in a script which the rules for labels cannot read.
    pub fn unreadable_notes(&self, arm: usize) -> f64 {
        let notes = self.points.iter().filter_map(|point| is_readable(&point.replies.get(&arm)?.answer));
        prelaunch_stats::mean(notes.map(|is_readable| (!is_readable).into())).unwrap_or(0.0)
    }

    fn replies(&self, arm: usize) -> impl Iterator<Item = (Place, &Point, &Reply)> {
        self.places()
            .into_iter()
            .zip(&self.points)
            .filter_map(move |(place, point)| Some((place, point, point.replies.get(&arm)?)))
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let header = Header {
            kind: KIND.to_owned(),
            format: FORMAT,
            points: self.points.len(),
            prompts: self.arms.clone(),
        };
        let write = |file: AtomicFile| {
            let mut encoder = zstd::Encoder::new(file, COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            write_line(&mut encoder, &header)?;
            self.points.iter().try_for_each(|point| write_line(&mut encoder, point))?;
            encoder.finish()
        };
        Ok(write(AtomicFile::create(path)?).map_err(|cause| StoreError::write(path, cause))?.commit()?)
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let (mut lines, header) = open(path)?;
        let points = (0..header.points).map(|_| read_line(&mut lines)).collect::<io::Result<Vec<Point>>>();
        // Reading to the end is what checks the checksum.
        let whole = points.and_then(|points| lines.fill_buf().map(|_| Self { arms: header.prompts, points }));
        let damaged = |fault: &dyn std::fmt::Display| {
            Error::input(format!("{} is damaged ({fault}). Restore it, or probe again", path.display()))
        };
        let samples = whole.map_err(|error| damaged(&error))?;
        if samples.is_consistent() { Ok(samples) } else { Err(damaged(&"its parts do not fit together")) }
    }

    /// Only the header.
    pub fn read_arms(path: &Path) -> Result<Vec<ArmHeader>, Error> {
        Ok(open(path)?.1.prompts)
    }

    fn is_consistent(&self) -> bool {
        let is_arm = |arm: &usize| *arm < self.arms.len();
        let is_sound = |point: &Point| {
            point.replies.keys().all(is_arm)
                && point.observation.tokens.len() == point.observation.board.rows.len()
        };
        self.arms.iter().filter_map(|arm| arm.baseline.as_ref()).all(is_arm)
            && self.points.iter().all(is_sound)
    }
}

fn open(path: &Path) -> Result<(impl BufRead, Header), Error> {
    let file = File::open(path).and_then(zstd::Decoder::new);
    let mut lines = BufReader::new(
        file.map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?,
    );
    let header: Value = read_line(&mut lines).unwrap_or_default();
    if let Some(format) =
        header["format"].as_u64().filter(|&format| header["kind"] == KIND && format > FORMAT.into())
    {
        return Err(Error::input(format!(
            "{} holds samples of format {format}, and this prelaunch reads up to format {FORMAT}. Upgrade prelaunch",
            path.display()
        )));
    }
    let header = serde_json::from_value(header)
        .ok()
        .filter(|header: &Header| header.kind == KIND)
        .ok_or_else(|| {
            Error::input(format!(
                "{} is not a file of samples, or is damaged. Use the {SAMPLES} that `prelaunch probe` writes",
                path.display()
            ))
        })?;
    Ok((lines, header))
}

fn read_line<T: DeserializeOwned>(lines: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    lines.take(LONGEST_LINE).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    out.write_all(&serde_json::to_vec(value)?)?;
    out.write_all(b"\n")
}
