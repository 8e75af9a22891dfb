//! Lays a scenario's layers over one another, and resolves each variant.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use prelaunch_core::dotted_key;

use crate::error::{Result, printable};
use crate::read::{Findings, Item};
use crate::source::{self, Node, Value};
use crate::suggest::suggestion;
use crate::tables::{experiment, gate, scenario};
use crate::{Experiment, Gate, Scenario, ScenarioError, Seat, grid, limits, seats, stress};

/// A scenario file with all of its variants resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Study {
    /// The baseline first, then the others in the file's order. A file without variants has one, named `default`.
    pub variants: Vec<Variant>,
    pub experiment: Experiment,
    pub gates: Vec<Gate>,
    /// Settings that are valid but probably not what was meant.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: String,
    pub scenario: Scenario,
    /// Settings that were left out of `scenario` because their cohort's agent does not read them, by dotted key.
    pub dropped: BTreeMap<String, String>,
    /// The prompt files among those, by cohort. They may not exist.
    pub dropped_prompts: BTreeMap<String, Vec<PathBuf>>,
}

/// What all the variants of a study share.
pub(crate) const FIXED_KEYS: [&str; 9] =
    ["seed", "experiment", "variant", "extends", "gate", "sweep", "stress", "metric", "label"];

impl Study {
    /// Each of `sets` is `KEY=VALUE`, and a later one wins.
    pub fn load(path: &Path, sets: &[String]) -> Result<Study, ScenarioError> {
        Self::load_seated(path, sets, &[])
    }

    /// As [`Study::load`], with some cohorts given to policies.
    pub fn load_seated(path: &Path, sets: &[String], seats: &[Seat]) -> Result<Study, ScenarioError> {
        let (file, sets) = seated(path, sets, seats)?;
        resolve_layers(&file, &[], &sets)
    }

    /// As [`Study::load`], for the text of a file that would lie in `folder`.
    pub fn parse(text: &str, folder: &Path, sets: &[String]) -> Result<Study, ScenarioError> {
        resolve_layers(&source::from_text(text, folder)?, &[], &layers(sets)?)
    }

    /// A stored run's scenario, with the metrics, labels and windows of another file, and the judges of those labels.
    pub fn load_measured(
        stored: &Path,
        from: Option<&Path>,
        sets: &[String],
    ) -> Result<Study, ScenarioError> {
        let mut file = source::from_file(stored)?;
        let other = from.map_or_else(|| Ok(Node::absent().clone()), source::from_file)?;
        let (root, labels) = (Item::root(&other), Item::root(&other).section("label").entries()?);
        let judges = Vec::from_iter(labels.iter().filter_map(|(_, label)| label.get("judge")?.text().ok()));
        for table in ["metric", "label", "window", "model"] {
            let entries = root.section(table).entries()?.into_iter();
            for (name, entry) in entries.filter(|(name, _)| table != "model" || judges.contains(name)) {
                // Each takes the place of the stored one, whose keys must not show through.
                let place = [table, name].map(str::to_owned);
                file.merge(&entry.node.with_value(Value::Bool(false)).under(&place));
                file.merge(&entry.node.under(&place));
            }
        }
        resolve_layers(&file, &[], &layers(sets)?)
    }

    pub fn baseline(&self) -> &Variant {
        &self.variants[0]
    }

    pub fn variant(&self, name: &str) -> Result<&Variant, ScenarioError> {
        self.variants.iter().find(|variant| variant.name.to_lowercase() == name.to_lowercase()).ok_or_else(
            || {
                ScenarioError::new(format!("the scenario has no variant `{name}`"))
                    .help(suggestion(name, self.variants.iter().map(|variant| variant.name.as_str())))
            },
        )
    }
}

impl Scenario {
    /// The baseline of a scenario whose paths are relative to the current folder.
    pub fn parse(text: &str) -> Result<Scenario, ScenarioError> {
        Ok(Study::parse(text, Path::new(""), &[])?.variants.swap_remove(0).scenario)
    }
}

/// The file, and the layers that lie over it.
pub(crate) fn seated(path: &Path, sets: &[String], seats: &[Seat]) -> Result<(Node, Vec<Node>)> {
    let (mut file, sets) = (source::from_file(path)?, layers(sets)?);
    if !seats.is_empty() {
        seats::assign(&mut file, seats, &sets)?;
    }
    Ok((file, sets))
}

pub(crate) fn layers(sets: &[String]) -> Result<Vec<Node>> {
    sets.iter().map(|set| source::from_set(set)).collect()
}

/// Where the keys that belong to the study are read: no variant lies over them.
pub(crate) fn study_root<'a>(file: &'a Node, sets: &[Node]) -> Cow<'a, Node> {
    let mut study = Cow::Borrowed(file);
    sets.iter().for_each(|set| study.to_mut().merge(set));
    study
}

/// `cell` holds a layer for each axis of a sweep.
pub(crate) fn resolve_layers(file: &Node, cell: &[Node], sets: &[Node]) -> Result<Study> {
    let (study, later, mut file) = (study_root(file, sets), [cell, sets].concat(), file.clone());
    let root = Item::root(&study);
    if let Some(item) = root.get("extends") {
        return Err(item.key_error("cannot be changed by `--set`").help("write it at the top of the file"));
    }
    let in_file = match file.remove("variant").map(|node| node.value) {
        Some(Value::Table(entries)) => entries.into_keys().collect(),
        _ => Vec::new(),
    };

    let (mut variants, mut warnings) = (Vec::new(), Vec::new());
    for (name, overrides) in declared_variants(&root, &in_file)? {
        let (variant, found) = resolve_variant(name, &file, overrides, &later)?;
        variants.push(variant);
        warnings.extend(found.into_iter().map(|warning| (warning, name)));
    }
    let experiment = experiment::read(&root, &variants)?;
    let baseline = experiment::baseline(&root, &variants)?;
    variants[..=baseline].rotate_right(1);
    let gates = gate::read_all(&root, &variants, &experiment)?;
    grid::axes(&root)?;
    stress::ranges::read(&root)?;
    Ok(Study { warnings: each_once(warnings, variants.len()), variants, experiment, gates })
}

/// `later` holds the layers that lie over every variant, in order. Gives the variant's warnings too.
fn resolve_variant(
    name: &str,
    file: &Node,
    overrides: Option<&Node>,
    later: &[Node],
) -> Result<(Variant, Vec<String>)> {
    let mut merged = file.clone();
    let mut findings = Findings::default();
    if let Some(overrides) = overrides {
        merged.merge(overrides);
    }
    for layer in later {
        findings.warnings.extend(surprises(layer, &merged, overrides));
        merged.merge(layer);
    }
    let findings = RefCell::new(findings);
    let scenario = scenario::read(&Item::root(&merged), &findings).map_err(|error| match overrides {
        Some(_) => error.note(format!("in the variant `{name}`")),
        None => error,
    })?;
    let (findings, dropped_prompts) = (findings.into_inner(), dropped_prompts(&merged, &scenario));
    Ok((
        Variant { name: name.to_owned(), scenario, dropped: findings.dropped, dropped_prompts },
        findings.warnings,
    ))
}

fn dropped_prompts(merged: &Node, scenario: &Scenario) -> BTreeMap<String, Vec<PathBuf>> {
    let files = |name: &str| {
        let cohort = Item::root(merged).get("cohort")?.get(name)?;
        let prompts = [cohort.get("prompt"), cohort.get("rollout").and_then(|rollout| rollout.get("prompt"))];
        let path = |item: Item| Some(item.node.origin.source.folder.join(item.text().ok()?));
        Some(prompts.into_iter().flatten().filter_map(path).collect::<Vec<_>>())
            .filter(|files| !files.is_empty())
    };
    let deaf = scenario.cohorts.iter().filter(|cohort| cohort.agent.model_agent().is_none());
    deaf.filter_map(|cohort| Some((cohort.name.clone(), files(&cohort.name)?))).collect()
}

/// Warns of a layer that undoes what sets a variant apart, or that adds a cohort, as a mistyped name would.
fn surprises(layer: &Node, below: &Node, overrides: Option<&Node>) -> Vec<String> {
    let by = &layer.origin.source.name;
    let replaced = overrides.iter().flat_map(|overrides| overrides.replaced_by(layer));
    let replaced =
        replaced.map(|key| format!("the variant's own `{}` is replaced by `{by}`", dotted_key(&key)));
    let known = cohort_names(below);
    let added = cohort_names(layer).into_iter().filter(|name| !known.contains(name));
    let added = added.map(|name| format!("`{by}` adds a cohort, `{name}`, that the scenario does not have"));
    replaced.chain(added).map(|warning| printable(&warning)).collect()
}

fn cohort_names(layer: &Node) -> IndexSet<&str> {
    let cohorts = Item::root(layer).get("cohort").and_then(|item| item.entries().ok());
    cohorts.into_iter().flatten().map(|(name, _)| name).collect()
}

/// Each variant's name, and its overrides if it has any.
fn declared_variants<'a>(root: &Item<'a>, in_file: &[String]) -> Result<Vec<(&'a str, Option<&'a Node>)>> {
    let declared = root.get("variant").map_or(Ok(Vec::new()), |item| item.named(limits::VARIANTS))?;
    let mut variants = Vec::new();
    for (name, item) in declared {
        // A slip in `--set variant.NAME.KEY` must not add a variant, and leave the intended one as it was.
        if !in_file.contains(&name.to_owned()) {
            let help = suggestion(name, in_file.iter().map(String::as_str));
            return Err(item.key_error("is not a variant of this scenario").help(help));
        }
        if let Some(fixed) = FIXED_KEYS.iter().find_map(|key| item.get(key)) {
            return Err(fixed.key_error("cannot be set in a variant").help(
                "variants are compared on the same seeds and measures: set it at the top of the file",
            ));
        }
        variants.push((name, (!item.entries()?.is_empty()).then_some(item.node)));
    }
    Ok(if variants.is_empty() { vec![("default", None)] } else { variants })
}

/// A warning names the variants that it is about, unless it is about all of them.
fn each_once(warnings: Vec<(String, &str)>, variants: usize) -> Vec<String> {
    let mut grouped: IndexMap<String, IndexSet<&str>> = IndexMap::new();
    for (warning, variant) in warnings {
        grouped.entry(warning).or_default().insert(variant);
    }
    let text = |(warning, names): (String, IndexSet<&str>)| {
        if names.len() == variants {
            warning
        } else {
            format!("in `{}`: {warning}", Vec::from_iter(names).join("`, `"))
        }
    };
    grouped.into_iter().map(text).collect()
}
