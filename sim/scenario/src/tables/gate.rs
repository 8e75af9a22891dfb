//! `[[gate]]`: a limit that a variant must be shown to keep.

use prelaunch_core::{Metric, named_enum};

use super::experiment::{metric, metric_in};
use crate::error::Result;
use crate::keys::{Key, Table, keys, number, text};
use crate::read::Item;
use crate::{Experiment, Scenario, Variant, limits};

/// A `[[gate]]` with several limits gives one of these for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    pub metric: Metric,
    pub window: Option<String>,
    /// The experiment's, unless the gate names its own. `None` is the whole market.
    pub cohort: Option<String>,
    /// Without one it judges every variant but the baseline, or the baseline if that is alone.
    pub variant: Option<String>,
    pub bound: Bound,
    /// In the metric's own unit.
    pub limit: f64,
}

keys! {
    static GATE: GateKeys for Gate = {
        /// The metric that is limited. The limits are in its own unit.
        metric: Metric = metric().required("\"paralysis\"");
        /// The window in which the metric is measured.
        window: Option<String> = text().called("a window's name").optional().unset("the whole run");
        /// The cohort that is measured, or `"*"` for the whole market.
        cohort: Option<String> = text().called("a cohort's name").optional().unset("the experiment's");
        /// The variant that is judged.
        variant: Option<String> = text().called("a variant's name").optional().unset("all but the baseline");
        /// The most by which the metric may rise from the baseline's.
        max_increase: Option<f64> = change();
        /// The most by which the metric may fall from the baseline's.
        max_decrease: Option<f64> = change();
        /// The least by which the metric must rise from the baseline's.
        min_increase: Option<f64> = change();
        /// The least by which the metric must fall from the baseline's.
        min_decrease: Option<f64> = change();
        /// The lowest that the variant's own mean may be.
        min: Option<f64> = level();
        /// The highest that the variant's own mean may be.
        max: Option<f64> = level();
    };
}

named_enum! {
    /// What a gate's limit applies to, and from which side.
    #[non_exhaustive]
    pub enum Bound {
        MaxIncrease = "max_increase",
        MaxDecrease = "max_decrease",
        MinIncrease = "min_increase",
        MinDecrease = "min_decrease",
        Min = "min",
        Max = "max",
    }
}

impl Bound {
    /// Whether it limits the difference from the baseline, as against the variant's own mean.
    pub fn is_on_change(self) -> bool {
        !matches!(self, Self::Min | Self::Max)
    }

    /// The lowest and highest value that keep this limit.
    pub fn allowed(self, limit: f64) -> [f64; 2] {
        match self {
            Self::MaxIncrease | Self::Max => [f64::NEG_INFINITY, limit],
            Self::MinIncrease | Self::Min => [limit, f64::INFINITY],
            Self::MaxDecrease => [-limit, f64::INFINITY],
            Self::MinDecrease => [f64::NEG_INFINITY, -limit],
        }
    }

    fn key(self) -> &'static Key<Option<f64>> {
        match self {
            Self::MaxIncrease => &GATE.max_increase,
            Self::MaxDecrease => &GATE.max_decrease,
            Self::MinIncrease => &GATE.min_increase,
            Self::MinDecrease => &GATE.min_decrease,
            Self::Min => &GATE.min,
            Self::Max => &GATE.max,
        }
    }
}

const LARGEST: f64 = 1e12;
/// As a gate's `cohort`.
const WHOLE_MARKET: &str = "*";

/// The baseline is the first of `variants`.
pub(crate) fn read_all(root: &Item, variants: &[Variant], experiment: &Experiment) -> Result<Vec<Gate>> {
    let mut gates = Vec::new();
    for item in root.get("gate").map_or(Ok(Vec::new()), |item| item.list(limits::GATES))? {
        gates.extend(read(&GATE.open(&item)?, variants, experiment)?);
    }
    Ok(gates)
}

fn read(table: &Table, variants: &[Variant], experiment: &Experiment) -> Result<Vec<Gate>> {
    let metric = metric_in(&table.require("metric", "\"paralysis\"")?, &variants[0].scenario)?;
    let names = variants.iter().map(|variant| variant.name.as_str());
    let variant = table.get("variant").map(|item| item.reference("variant", names)).transpose()?;
    let limits = limits(table)?;
    let on_change = limits.iter().any(|(bound, _)| bound.is_on_change());
    let measured = variants.iter().enumerate().filter(|&(at, each)| match &variant {
        Some(name) => each.name == *name || at == 0 && on_change,
        None => at > 0 || on_change || variants.len() == 1,
    });
    let measured: Vec<&Variant> = measured.map(|(_, variant)| variant).collect();
    let window = match table.get("window") {
        None => None,
        Some(item) => Some(in_all(&item, "window", &measured, |scenario| {
            scenario.windows.iter().map(|each| &*each.name).collect()
        })?),
    };
    let cohort = match table.get("cohort") {
        None => experiment.cohort.clone(),
        Some(item) if item.text()? == WHOLE_MARKET => None,
        Some(item) => Some(in_all(&item, "cohort", &measured, |scenario| {
            scenario.cohorts.iter().map(|each| &*each.name).collect()
        })?),
    };
    let gate = |(bound, limit)| Gate {
        metric,
        window: window.clone(),
        cohort: cohort.clone(),
        variant: variant.clone(),
        bound,
        limit,
    };
    Ok(limits.into_iter().map(gate).collect())
}

fn change() -> Key<Option<f64>> {
    number(0.0..=LARGEST).called("a number, zero or more").optional()
}

fn level() -> Key<Option<f64>> {
    number(-LARGEST..=LARGEST).called("a number").optional()
}

fn limits(table: &Table) -> Result<Vec<(Bound, f64)>> {
    let mut limits: Vec<(Bound, f64)> = Vec::new();
    for &bound in Bound::ALL {
        let limit = table.read(bound.key()).map_err(|error| {
            error.help("a limit is in the metric's own unit, so two points of a rate are 0.02")
        })?;
        let Some((limit, item)) = limit.zip(table.get(bound.name())) else { continue };
        let [low, high] = bound.allowed(limit);
        let clashes = |&&(other, its_limit): &&(Bound, f64)| {
            let [its_low, its_high] = other.allowed(its_limit);
            other.is_on_change() == bound.is_on_change() && low.max(its_low) > high.min(its_high)
        };
        if let Some((other, _)) = limits.iter().find(clashes) {
            return Err(item.error(format!("and `{other}` cannot both be kept")).help("change one of them"));
        }
        limits.push((bound, limit));
    }
    if limits.is_empty() {
        return Err(table.error(&["metric"], "sets no limit").help(
            "add one of `max_increase`, `max_decrease`, `min_increase`, `min_decrease`, `min` and `max`",
        ));
    }
    Ok(limits)
}

/// A name that each of these variants must have.
fn in_all(
    item: &Item,
    what: &str,
    variants: &[&Variant],
    names: fn(&Scenario) -> Vec<&str>,
) -> Result<String> {
    let mut found = String::new();
    for Variant { name, scenario, .. } in variants {
        found = item.reference(what, names(scenario).into_iter()).map_err(|error| match variants.len() {
            1 => error,
            _ => error.note(format!("the gate measures `{name}`, which lacks it")),
        })?;
    }
    Ok(found)
}
