//! `[experiment]`: how variants are measured and compared.

use std::collections::BTreeMap;

use prelaunch_core::{Metric, Share};

use crate::error::Result;
use crate::keys::{Kind, Table, keyword, number, table, text, whole};
use crate::read::Item;
use crate::{Scenario, ScenarioError, Variant, limits, suggestion};

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Experiment {
        pub primary: Metric,
        /// Measure this cohort, not the whole market.
        pub cohort: Option<String>,
    }

    static EXPERIMENT: ExperimentKeys = {
        /// The metric that is judged first.
        primary: Metric = metric().or(Metric::Paralysis);
        /// The cohort to measure. Every variant must have it.
        cohort: Option<String> = text().called("a cohort's name").optional().unset("the whole market");
        /// How many times each variant is run, each time with the next seed.
        pub seeds: u32 = whole(1..=limits::SEEDS).or(10);
        /// The variant that the others are compared with, and that `run` uses if you name none. Variants from
        /// `extends` come before the file's own.
        baseline: Option<String> = text().called("a variant's name").optional().unset("the first variant");
        /// How small a difference must be not to matter, in each metric's own unit. A difference whose whole
        /// interval lies within plus or minus this margin is called `equivalent`.
        pub margins: BTreeMap<Metric, f64> = margins().or(BTreeMap::new()).renamed("margin");
        /// If a variant has a larger share of invalid replies than this, the comparison is called `invalid`.
        pub max_invalid_rate: f64 =
            number(0.0..=1.0).read_with(rate).called("a number from 0 to 1, or a percentage").or(0.05);
    };
}

pub(crate) fn read(root: &Item, variants: &[Variant]) -> Result<Experiment> {
    let table = open(root)?;
    let seeds = table.read(&EXPERIMENT.seeds)?;
    if let Some(first) = root.get("seed") {
        // Each run's resolved scenario must load again, with its own seed.
        let fits = first.whole(0..=limits::SEED - u64::from(seeds - 1));
        fits.map_err(|error| {
            error.note(format!("the experiment uses {seeds} seeds, counting up from this one"))
        })?;
    }
    let scenario = &variants[0].scenario;
    let primary =
        table.get("primary").map_or(table.read(&EXPERIMENT.primary), |item| metric_in(&item, scenario))?;
    for (name, item) in table.get("margin").map_or(Ok(Vec::new()), |margins| margins.entries())? {
        if scenario.metrics().all(|metric| metric.name() != name) {
            let help = suggestion(name, scenario.metrics().map(Metric::name));
            return Err(ScenarioError::new(format!("unknown key `{}`", item.path))
                .at(&item.node.key)
                .help(help));
        }
    }
    let cohort = table.get("cohort").map(|item| shared_cohort(&item, variants)).transpose()?;
    Experiment::from_table(&table, primary, cohort)
}

/// The baseline's position among the variants.
pub(crate) fn baseline(root: &Item, variants: &[Variant]) -> Result<usize> {
    let mut names = variants.iter().map(|variant| variant.name.as_str());
    let Some(item) = open(root)?.get("baseline") else { return Ok(0) };
    let chosen = item.reference("variant", names.clone())?;
    Ok(names.position(|name| name == chosen).unwrap_or(0))
}

/// It knows only the built-in metrics, so a value that is given is read by [`metric_in`].
pub(super) fn metric() -> Kind<Metric> {
    let built_in = keyword(Metric::ALL, Metric::name);
    let (described, read) = (built_in.clone(), move |item: &Item| built_in.read(item));
    Kind::new(move || described.shape().or(text().shape()), read, |metric, _| metric.name().into())
        .called("the name of a [metric](metrics.md), or of one of your own")
}

pub(super) fn metric_in(item: &Item, scenario: &Scenario) -> Result<Metric> {
    let name = item.text()?.trim();
    scenario.metric_named(name).map_err(|help| item.error(format!("cannot be `{name}`")).help(help))
}

fn open<'a>(root: &Item<'a>) -> Result<Table<'a>> {
    EXPERIMENT.open(&root.section("experiment"))
}

fn shared_cohort(item: &Item, variants: &[Variant]) -> Result<String> {
    let mut found: Option<String> = None;
    for Variant { name, scenario, .. } in variants {
        let cohort = item.reference("cohort", scenario.cohorts.iter().map(|cohort| cohort.name.as_str()));
        let cohort = cohort.and_then(|cohort| match &found {
            Some(first) if *first != cohort => {
                Err(item.error(format!("is spelt both `{first}` and `{cohort}`")))
            }
            _ => Ok(cohort),
        });
        found = Some(cohort.map_err(|error| match variants.len() {
            1 => error,
            _ => error.note(format!("it must be in every variant, and is not in `{name}`")),
        })?);
    }
    Ok(found.unwrap_or_default())
}

/// Its keys have been checked against the scenario's metrics.
fn margins() -> Kind<BTreeMap<Metric, f64>> {
    let margin = || number(0.0..=1e12).above_zero();
    let read = move |table: &Item| {
        let entries =
            table.entries()?.into_iter().filter_map(|(name, item)| Some((Metric::named(name)?, item)));
        entries.map(|(metric, item)| Ok((metric, margin().read(&item)?))).collect()
    };
    Kind::new(move || margin().shape().named("METRIC"), read, |margins, _| serde_json::json!(margins))
        .called("a number above zero for each metric")
}

fn rate(item: &Item) -> Result<f64> {
    if item.text().is_ok_and(|text| text.contains('%')) {
        return Ok(item.share(Share::ZERO..=Share::ALL)?.to_f64());
    }
    item.float(0.0..=1.0)
        .map_err(|error| error.help("write a rate such as 0.05, or a percentage such as \"5%\""))
}
