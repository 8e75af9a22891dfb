//! `sweep.json`: the settings of a grid, their runs and their ranking.

pub(crate) mod row;
pub(crate) mod shard;
pub(crate) mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_analysis::FitBasis;
use prelaunch_core::{Metric, named_enum};
use prelaunch_fit::FitCheck;
use prelaunch_project::{Chain, Error, Options, Setup};
use prelaunch_scenario::Grid;
use prelaunch_stats::{Containment, Verdict};
use prelaunch_store::{Folder, Table};
use prelaunch_words::Definition;
use prelaunch_words::glossary::Glossary;
use serde::{Deserialize, Serialize};

use crate::document::write_json;
use crate::{AgentSource, Document, Estimate, FitSummary, Shard, SweepRun, VERSION, Valuation};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sweep {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    #[serde(default)]
    pub valuation: Valuation,
    /// A hash of all that defines the runs. The shards of one sweep share it.
    pub id: String,
    /// The file and each `--set`, as they were given.
    pub scenario: PathBuf,
    pub sets: Vec<String>,
    pub description: Option<String>,
    pub primary: Metric,
    /// The cohort that is measured, if not the whole market.
    pub cohort: Option<String>,
    pub max_invalid_rate: f64,
    /// The scenario's own metrics and labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<Definition>,
    pub axes: Vec<Axis>,
    /// The baseline first.
    pub variants: Vec<String>,
    pub seeds: Vec<u64>,
    /// `seeds` are those of setting 1, and each later setting has as many that follow on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fresh_draws: bool,
    /// A shard holds only its own runs, and no estimates or ranking.
    pub shard: Option<Shard>,
    pub chain: Chain,
    /// How many native runs were repeated on the EVM, with the same digest.
    pub cross_checked_runs: usize,
    /// Sent to a server, not replayed.
    pub model_calls: u64,
    /// One for each distinct prompt of the fitted cohorts.
    #[serde(default)]
    pub fits: Vec<FitSummary>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_check: Option<FitCheck>,
    /// The variant changes fastest, then the last axis.
    pub settings: Vec<Setting>,
    pub order: RankOrder,
    /// The valid settings that have a mean of the primary metric.
    pub ranking: Vec<Rank>,
    /// Warnings that undermine the ranking, and so should be read before it.
    #[serde(default)]
    pub alerts: Vec<String>,
    /// What to `--set` to repeat it on other seeds, and on other replies from any model.
    #[serde(default)]
    pub fresh_sets: Vec<String>,
    /// By setting, then seed.
    pub runs: Vec<SweepRun>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Axis {
    /// A dotted scenario key, with no quotes around its names.
    pub key: String,
    /// As they were written, without quotes.
    pub values: Vec<String>,
}

/// One value of each axis, in one variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setting {
    /// Its place in the whole grid, from 1.
    pub number: usize,
    /// Beside [`Sweep::axes`].
    pub values: Vec<String>,
    pub variant: String,
    /// By cohort.
    pub agents: BTreeMap<String, AgentSource>,
    /// It has fitted agents, so its intervals include the error of their fit, which more seeds do not narrow.
    pub refitted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub fit: Option<FitBasis>,
    /// Why it cannot be used: runs are missing, or too many replies were invalid. It then has no estimates.
    pub invalid: Option<String>,
    /// By the metric's name, in the measured cohort. One that is null in any run is left out.
    pub estimates: BTreeMap<String, Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rank {
    /// A [`Setting::number`].
    pub setting: usize,
    /// Of the primary metric.
    pub estimate: Estimate,
    /// This setting less the first in the ranking, paired by seed. The first has none.
    pub against_first: Option<Estimate>,
    /// On that difference, allowing for the number of settings.
    #[serde(default)]
    pub verdict: Option<Verdict>,
}

named_enum! {
    pub enum RankOrder {
        LowestFirst = "lowest_first",
        HighestFirst = "highest_first",
    }
}

impl Sweep {
    /// `None` if the folder holds no `sweep.json`.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        <Self as Document>::read(folder)
    }

    /// The setting of this [`Setting::number`].
    pub fn setting(&self, number: usize) -> Option<&Setting> {
        let at = self.settings.binary_search_by_key(&number, |setting| setting.number);
        at.ok().map(|at| &self.settings[at])
    }

    /// The numbers of the settings that these runs cannot tell from the first of the ranking, in its order.
    #[doc(hidden)]
    pub fn rivals(&self) -> Vec<usize> {
        self.ranking.iter().skip(1).filter(|rank| !rank.is_behind_first()).map(|rank| rank.setting).collect()
    }

    /// Why some of the result cannot be used: runs are missing, or too many replies were invalid.
    pub fn invalid_because(&self) -> Option<String> {
        let Some((run, error)) = self.failures().next() else {
            return self.settings.iter().find_map(|setting| setting.invalid.clone());
        };
        Some(format!(
            "{} of {} runs did not finish, and the others are kept. The first is setting {} on seed {}: {error}",
            self.failures().count(),
            self.runs.len(),
            run.setting,
            run.seed
        ))
    }

    /// With its settings, and no runs yet.
    #[doc(hidden)]
    pub fn new(scenario: &Path, grid: &Grid, id: String, settings: Vec<Setting>, options: &Options) -> Self {
        let study = &grid.cells[0].study;
        let (experiment, baseline) = (&study.experiment, &study.baseline().scenario);
        let axes =
            grid.axes.iter().map(|axis| Axis { key: axis.names.join("."), values: axis.values.clone() });
        let definitions = Definition::all(baseline);
        let higher_is_better = Glossary(&definitions).higher_is_better(experiment.primary);
        Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            valuation: Valuation::Together,
            id,
            scenario: scenario.to_owned(),
            sets: options.sets.clone(),
            description: baseline.description.clone(),
            primary: experiment.primary,
            cohort: experiment.cohort.clone(),
            max_invalid_rate: experiment.max_invalid_rate,
            axes: axes.collect(),
            variants: study.variants.iter().map(|variant| variant.name.clone()).collect(),
            seeds: (baseline.seed..).take(experiment.seeds as usize).collect(),
            fresh_draws: false,
            shard: None,
            chain: options.chain,
            cross_checked_runs: 0,
            model_calls: 0,
            fits: Vec::new(),
            fit_check: None,
            settings,
            definitions,
            order: if higher_is_better { RankOrder::HighestFirst } else { RankOrder::LowestFirst },
            ranking: Vec::new(),
            alerts: Vec::new(),
            fresh_sets: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// The runs that belong to it, in order: each a position in `settings`, and a seed.
    #[doc(hidden)]
    pub fn slots(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        let all = (0..self.settings.len())
            .flat_map(move |at| self.seeds.iter().map(move |&seed| (at, seed + self.seed_offset(at))));
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        all.skip(index - 1).step_by(count)
    }

    /// What the setting at this position adds to each of `seeds`.
    #[doc(hidden)]
    pub fn seed_offset(&self, at: usize) -> u64 {
        if self.fresh_draws {
            (self.settings[at].number.saturating_sub(1) * self.seeds.len()) as u64
        } else {
            0
        }
    }

    #[doc(hidden)]
    pub fn last_seed(&self) -> u64 {
        self.seeds[self.seeds.len() - 1] + self.seed_offset(self.settings.len() - 1)
    }

    /// The built-in ones, then the scenario's own.
    #[doc(hidden)]
    pub fn metrics(&self) -> Vec<Metric> {
        Metric::ALL.iter().copied().chain(self.definitions.iter().map(|own| own.metric)).collect()
    }

    /// The runs that did not finish, each with the reason.
    #[doc(hidden)]
    pub fn failures(&self) -> impl Iterator<Item = (&SweepRun, &String)> {
        self.runs.iter().filter_map(|run| Some((run, run.error.as_ref()?)))
    }

    /// The columns of `results.csv`.
    #[doc(hidden)]
    pub fn table(&self) -> Table {
        table::results(self)
    }
}

impl Document for Sweep {
    const FILE: &str = "sweep.json";
    const FORMAT: u32 = 1;

    fn valuation_warning(&self) -> Option<&'static str> {
        self.valuation.warning_with_verdicts()
    }

    fn write(&self, folder: &Folder) -> Result<(), Error> {
        table::write(self, folder, |_, _| true)?;
        write_json(folder, Self::FILE, self)
    }

    fn is_complete(&self) -> bool {
        self.failures().next().is_none()
    }
}

impl Setting {
    /// It has no estimates yet.
    #[doc(hidden)]
    pub fn new(number: usize, values: Vec<String>, setup: &Setup, refitted: bool) -> Self {
        let (variant, agents) = (setup.variant.clone(), AgentSource::of(setup));
        Self {
            number,
            values,
            variant,
            agents,
            refitted,
            fit: None,
            invalid: None,
            estimates: BTreeMap::new(),
        }
    }
}

impl Rank {
    #[doc(hidden)]
    pub fn new(
        setting: usize,
        estimate: Estimate,
        against_first: Option<Estimate>,
        verdict: Option<Verdict>,
    ) -> Self {
        Self { setting, estimate, against_first, verdict }
    }

    /// A sweep that was stored without verdicts is judged by its intervals.
    fn is_behind_first(&self) -> bool {
        let interval = self.against_first.and_then(|gap| gap.interval);
        match self.verdict {
            Some(verdict) => matches!(verdict, Verdict::Higher | Verdict::Lower),
            None => interval.is_some_and(|ends| {
                ends[0] < ends[1] && Containment::of(ends, [0.0; 2]) == Containment::Outside
            }),
        }
    }
}
