//! `[sweep]`: the scenario at every combination of some keys' values.

pub(crate) mod names;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use prelaunch_core::dotted_key;

use crate::error::{Result, printable};
use crate::read::Item;
use crate::source::{Node, Value};
use crate::study::{FIXED_KEYS, resolve_layers, seated, study_root};
use crate::{ScenarioError, Seat, Study, limits, unread};

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub axes: Vec<Axis>,
    /// The last axis changes fastest.
    pub cells: Vec<Cell>,
    /// Those of all the cells, each once.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// As `--set` takes it.
    pub key: String,
    /// The parts of `key`, without quotes.
    pub names: Vec<String>,
    /// As they were written, so that a path reads the same on every machine.
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// For each axis, the position of its value.
    pub at: Vec<usize>,
    pub study: Study,
}

impl Grid {
    /// `None` if the scenario has no `[sweep]`. Every cell is checked.
    pub fn load(path: &Path, sets: &[String]) -> Result<Option<Grid>, ScenarioError> {
        Self::load_seated(path, sets, &[])
    }

    /// As [`Grid::load`], with some cohorts given to policies.
    pub fn load_seated(path: &Path, sets: &[String], seats: &[Seat]) -> Result<Option<Grid>, ScenarioError> {
        let (mut file, mut sets) = seated(path, sets, seats)?;
        let mut axes = axes(&Item::root(&study_root(&file, &sets)))?;
        if axes.is_empty() {
            return Ok(None);
        }
        let mut warnings: IndexSet<String> = axes.iter_mut().filter_map(|axis| axis.pin(&sets)).collect();
        // Each cell copies its layers, and must not copy all the other cells' values with them.
        sets.iter_mut().chain([&mut file]).for_each(|layer| _ = layer.remove("sweep"));
        let mut cells = Vec::new();
        for at in combinations(&axes)? {
            let chosen = || axes.iter().zip(&at).map(|(axis, &at)| (axis, &axis.values[at]));
            let own: Vec<Node> = chosen().map(|(axis, value)| value.under(&axis.keys)).collect();
            let study = resolve_layers(&file, &own, &sets).map_err(|error| {
                let cell = chosen().map(|(axis, value)| format!("{} = {}", axis.key(), label(value)));
                error.note(format!("in the sweep, at {}", cell.collect::<Vec<_>>().join(", ")))
            })?;
            if cells.is_empty() {
                check_size(&axes, &study)?;
            }
            warnings.extend(study.warnings.iter().cloned());
            cells.push(Cell { at, study });
        }
        refuse_unread(&axes, &cells)?;
        let axes = axes.iter().map(|axis| Axis {
            key: axis.key(),
            names: axis.keys.clone(),
            values: axis.values.iter().map(label).collect(),
        });
        Ok(Some(Grid { axes: axes.collect(), cells, warnings: warnings.into_iter().collect() }))
    }
}

/// An axis whose values still know where they were written, and so what their paths are relative to.
pub(crate) struct WrittenAxis {
    keys: Vec<String>,
    values: Vec<Node>,
    node: Node,
}

pub(crate) fn axes(root: &Item) -> Result<Vec<WrittenAxis>> {
    let mut axes = IndexMap::new();
    root.get("sweep").map_or(Ok(()), |sweep| gather(&sweep, &[], root, &mut axes))?;
    Ok(axes.into_values().collect())
}

/// `"market.fee" = [..]` and `market.fee = [..]` name the same axis, and the later one wins.
fn gather(
    table: &Item,
    above: &[String],
    root: &Item,
    axes: &mut IndexMap<Vec<String>, WrittenAxis>,
) -> Result<()> {
    for (key, item) in table.entries()? {
        let parts = names::in_key(key, &item, above, root).ok_or_else(|| {
            item.key_error("is not a scenario key").help("for example `\"market.fee\" = [\"1%\", \"5%\"]`")
        })?;
        let keys = [above, &parts].concat();
        if FIXED_KEYS.contains(&keys[0].as_str()) {
            return Err(item
                .key_error("cannot be swept")
                .help("all settings share their variants, seeds and measures. For more seeds, use --seeds"));
        }
        if item.is_table() {
            gather(&item, &keys, root, axes)?;
            continue;
        }
        // Only `--set` gives this, and it would be tried as one value.
        if !item.is_list() && item.text().is_ok_and(|text| text.starts_with('[')) {
            return Err(item.error("is no list"));
        }
        let values: Vec<Node> = item.list(limits::SETTINGS)?.iter().map(|value| value.node.clone()).collect();
        if values.is_empty() {
            return Err(item.error("has no values").help("list the values to try"));
        }
        let node = item.node.clone();
        let values = values.into_iter().map(|value| Node { key: node.key.clone(), ..value }).collect();
        axes.insert(keys.clone(), WrittenAxis { keys, values, node });
    }
    Ok(())
}

impl WrittenAxis {
    fn key(&self) -> String {
        dotted_key(&self.keys)
    }

    /// A `--set` of the axis's own key wins, so the axis shrinks to that value and no row is mislabelled.
    fn pin(&mut self, sets: &[Node]) -> Option<String> {
        let set = sets.iter().rev().find_map(|set| {
            self.keys
                .iter()
                .try_fold(Item::root(set), |item, key| item.get(key))
                .filter(|item| !item.is_table())
        })?;
        self.values = vec![set.node.clone()];
        Some(printable(&format!("`--set` fixes `{}`, so the sweep tries only that value", self.key())))
    }
}

pub(crate) fn label(value: &Node) -> String {
    match &value.value {
        Value::Text(text) | Value::Number(text) => text.clone(),
        Value::Bool(value) => value.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(label).collect::<Vec<_>>().join(", ")),
        Value::Table(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{key} = {}", label(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
    }
}

fn cell_count(axes: &[WrittenAxis]) -> usize {
    axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul)
}

fn combinations(axes: &[WrittenAxis]) -> Result<Vec<Vec<usize>>> {
    if cell_count(axes) > limits::SETTINGS {
        return Err(too_large(axes, "combinations", limits::SETTINGS));
    }
    let widen = |cells: Vec<Vec<usize>>, axis: &WrittenAxis| {
        cells.iter().flat_map(|cell| (0..axis.values.len()).map(|at| [&cell[..], &[at]].concat())).collect()
    };
    Ok(axes.iter().fold(vec![Vec::new()], widen))
}

fn check_size(axes: &[WrittenAxis], study: &Study) -> Result<()> {
    let (settings, seeds) = (cell_count(axes) * study.variants.len(), study.experiment.seeds as usize);
    if settings > limits::SETTINGS {
        return Err(too_large(
            axes,
            &format!("settings in its {} variants", study.variants.len()),
            limits::SETTINGS,
        ));
    }
    if settings.saturating_mul(seeds) > limits::SWEEP_RUNS {
        return Err(too_large(axes, &format!("runs on {seeds} seeds"), limits::SWEEP_RUNS));
    }
    Ok(())
}

fn too_large(axes: &[WrittenAxis], what: &str, limit: usize) -> ScenarioError {
    let sizes: Vec<String> = axes.iter().map(|axis| axis.values.len().to_string()).collect();
    ScenarioError::new(format!("a sweep of {} values has more than {limit} {what}", sizes.join(" x ")))
        .at(&axes[0].node.key)
        .help("use fewer values or seeds, or split it into several sweeps")
}

/// Two values that give the same runs in every cell would be ranked as equally good, though neither was tried.
fn refuse_unread(axes: &[WrittenAxis], cells: &[Cell]) -> Result<()> {
    let effects: Vec<u64> = cells.iter().map(effect).collect();
    for (position, axis) in axes.iter().enumerate() {
        let mut by_value = vec![Vec::new(); axis.values.len()];
        cells.iter().zip(&effects).for_each(|(cell, effect)| by_value[cell.at[position]].push(effect));
        let mut seen = BTreeMap::new();
        for (value, effects) in axis.values.iter().zip(by_value) {
            if let Some(other) = seen.insert(effects, value) {
                let (key, first, second) = (axis.key(), label(other), label(value));
                let problem =
                    format!("no agent reads the difference between `{first}` and `{second}` in `{key}`");
                return Err(ScenarioError::new(problem).at(&value.origin).help(
                    "remove the value or the axis. Only an \"llm\" or \"fitted\" agent reads a prompt or uses a \
                     model, and models are told apart by `name` and `revision`, not by how they are reached",
                ));
            }
        }
    }
    Ok(())
}

fn effect(cell: &Cell) -> u64 {
    let mut hasher = DefaultHasher::new();
    for variant in &cell.study.variants {
        let (mut read, _) = unread::split(variant);
        read.models.values_mut().for_each(crate::Model::forget_access);
        format!("{read:?}").hash(&mut hasher);
    }
    hasher.finish()
}
