//! The situations that `stress` searches: the user's `[stress]` ranges, or else the built-in ones.

mod built_in;
mod file;
pub(crate) mod ranges;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_core::dotted_key;
use serde_json::Value as Json;

use crate::error::Result;
use crate::read::Item;
use crate::source::{self, Node, Value};
use crate::study::{layers, resolve_layers, study_root};
use crate::{ScenarioError, Variant, grid};

/// One variant of a scenario, and all that may be changed about it.
pub struct Space {
    path: PathBuf,
    file: Node,
    sets: Vec<Node>,
    variant: String,
    pub factors: Vec<Factor>,
    /// The scenario has no `[stress]`, so situations may add cohorts of their own.
    pub is_built_in: bool,
}

/// One thing that a situation may change, such as a key, or whether and how a whale sells.
pub struct Factor {
    /// How often a random situation has it. It is 1 for a factor that cannot be left out.
    pub chance: f64,
    /// How many numbers from 0 to 1 set it.
    pub knobs: usize,
    set: Box<Set>,
}

type Set = dyn Fn(&[f64]) -> Result<Situation> + Send + Sync;

/// For each factor its knobs, or `None` where it is left out.
pub type Place = Vec<Option<Vec<f64>>>;

#[derive(Clone)]
pub struct Situation {
    /// A phrase for each factor that it has.
    pub words: Vec<String>,
    layer: Node,
}

impl Space {
    /// `usual` is a variant of the scenario at `path`, as `sets` leave it.
    pub fn load(path: &Path, sets: &[String], usual: &Variant) -> Result<Self, ScenarioError> {
        let (file, sets) = (source::from_file(path)?, layers(sets)?);
        let (path, variant) = (path.to_owned(), usual.name.clone());
        let mut space = Self { path, file, sets, variant, factors: Vec::new(), is_built_in: false };
        let root = study_root(&space.file, &space.sets).into_owned();
        let ranges = ranges::read(&Item::root(&root))?;
        space.is_built_in = ranges.is_empty();
        space.factors = match space.is_built_in {
            true => built_in::factors(&usual.scenario, &Item::root(&root)),
            false => ranges.into_iter().map(|range| range.factor(&space)).collect::<Result<_>>()?,
        };
        Ok(space)
    }

    pub fn situation(&self, place: &Place) -> Result<Situation, ScenarioError> {
        let mut whole = Situation { words: Vec::new(), layer: Node::absent().clone() };
        for (factor, knobs) in self.factors.iter().zip(place) {
            if let Some(part) = knobs.as_ref().map(|knobs| (factor.set)(knobs)).transpose()? {
                whole.words.extend(part.words);
                whole.layer.merge(&part.layer);
            }
        }
        Ok(whole)
    }

    /// The `[stress]` table on one line, by which a result knows it.
    pub fn written(&self) -> String {
        grid::label(Item::root(&study_root(&self.file, &self.sets)).section("stress").node)
    }

    /// The variant in this situation.
    pub fn variant(&self, situation: &Situation) -> Result<Variant, ScenarioError> {
        let layers = [&self.sets[..], std::slice::from_ref(&situation.layer)].concat();
        resolve_layers(&self.file, &[], &layers)?.variant(&self.variant).cloned()
    }
}

impl Situation {
    /// By dotted key.
    pub fn settings(&self) -> BTreeMap<String, Json> {
        let value = |node: &Node| Item::root(node).json().unwrap_or_else(|_| grid::label(node).into());
        leaves(&self.layer).into_iter().map(|(keys, node)| (dotted_key(&keys), value(node))).collect()
    }

    /// Each of `sets` is as `--set` takes it.
    fn of_sets(words: String, sets: &[String]) -> Result<Self> {
        let mut layer = Node::absent().clone();
        layers(sets)?.iter().for_each(|set| layer.merge(set));
        Ok(Self { words: vec![words], layer })
    }
}

/// Each value that is no table, with the keys that lead to it.
fn leaves(node: &Node) -> Vec<(Vec<&str>, &Node)> {
    let Value::Table(entries) = &node.value else { return vec![(Vec::new(), node)] };
    let within = entries.iter().flat_map(|(key, inner)| {
        leaves(inner).into_iter().map(move |(rest, leaf)| ([vec![key.as_str()], rest].concat(), leaf))
    });
    within.collect()
}

/// The value at a knob's position, to three figures. The worst is so often at an end that each end takes a tenth of the
/// knob, and a range of many sizes is searched by ratios.
fn between([low, high]: [f64; 2], knob: f64) -> f64 {
    const WIDE: f64 = 10.0;
    let along = ((knob - 0.1) / 0.8).clamp(0.0, 1.0);
    if along == 0.0 || along == 1.0 {
        return if along == 0.0 { low } else { high };
    }
    let value = match low > 0.0 && high > WIDE * low {
        true => low * libm::pow(high / low, along),
        false => low + along * (high - low),
    };
    rounded(value).clamp(low, high)
}

fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

fn one_of<T>(choices: &[T], knob: f64) -> &T {
    &choices[((knob * choices.len() as f64) as usize).min(choices.len() - 1)]
}
