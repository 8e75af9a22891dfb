//! What one run measured, as `summary.json` stores it.

use std::collections::BTreeMap;

use prelaunch_core::{Level, Metric, Slider, Time, Wei};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Denominators;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measures {
    pub decisions: u64,
    pub outcomes: Outcomes,
    /// By outcome, then by reason.
    pub reasons: BTreeMap<String, BTreeMap<String, u64>>,
    /// What switched-off guards let through, by kind.
    pub violations: BTreeMap<String, u64>,
    pub metrics: Metrics,
    #[serde(default, skip_serializing_if = "Denominators::is_empty")]
    #[doc(hidden)]
    pub out_of: Denominators,
    pub cohorts: BTreeMap<String, CohortMeasures>,
    pub windows: BTreeMap<String, WindowMeasures>,
    pub sliders: BTreeMap<Slider, ByLevel>,
    pub harvests: Vec<Harvest>,
    pub distributions: Distributions,
    /// For each text that some vault's owner wrote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategies: Vec<StrategyMeasures>,
    /// For each group of such texts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strategy_groups: Vec<StrategyMeasures>,
    /// In name order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bots: Vec<BotMeasures>,
}

/// What one bot made over the whole run, and at whose expense.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BotMeasures {
    pub name: String,
    pub kind: String,
    pub trades: u64,
    /// After its fees and its gas.
    pub profit_eth: f64,
    pub fees_eth: f64,
    pub gas_eth: f64,
    /// Its part of each cohort's `lost_to_bots_eth`.
    pub from_cohorts_eth: BTreeMap<String, f64>,
    /// Its part of what the outside holders lost in buybacks.
    pub from_outside_eth: f64,
}

/// The vaults that were given one text, or any text of one group, over the whole run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StrategyMeasures {
    pub cohort: String,
    /// Absent for a group. It comes from a user: escape it wherever it is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub group: Option<String>,
    pub vaults: u32,
    pub metrics: Metrics,
    #[doc(hidden)]
    pub out_of: Denominators,
}

impl Measures {
    /// No cohort means the whole market, and no window the whole run.
    pub fn get(&self, metric: Metric, cohort: Option<&str>, window: Option<&str>) -> Option<f64> {
        self.scope(cohort, window)?.get(metric)
    }

    /// `None` if the run had no such cohort or window.
    pub fn scope(&self, cohort: Option<&str>, window: Option<&str>) -> Option<&Metrics> {
        Some(self.scope_with_denominators(cohort, window)?.0)
    }

    #[doc(hidden)]
    pub fn scope_with_denominators(
        &self,
        cohort: Option<&str>,
        window: Option<&str>,
    ) -> Option<(&Metrics, &Denominators)> {
        match (cohort, window) {
            (None, None) => Some((&self.metrics, &self.out_of)),
            (Some(cohort), None) => self.cohorts.get(cohort).map(|it| (&it.metrics, &it.out_of)),
            (None, Some(window)) => self.windows.get(window).map(|it| (&it.metrics, &it.out_of)),
            (Some(cohort), Some(window)) => {
                self.windows.get(window)?.cohorts.get(cohort).map(|it| (&it.metrics, &it.out_of))
            }
        }
    }

    /// The whole market's measures at one level of a slider.
    pub fn level(&self, slider: Slider, level: Level) -> Option<&LevelMeasures> {
        self.sliders.get(&slider)?.get(&level.get().to_string())
    }
}

/// Each value is finite or absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Metrics(BTreeMap<Metric, Option<f64>>);

impl Metrics {
    /// `None` too for a metric that the version which stored these did not have.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.0.get(&metric).copied().flatten()
    }

    #[doc(hidden)]
    pub fn custom(&self) -> impl Iterator<Item = Metric> + '_ {
        self.0.keys().copied().filter(|metric| metric.is_custom())
    }

    /// In the order of [`Metric::ALL`], and then the scenario's own by name.
    pub fn iter(&self) -> impl Iterator<Item = (Metric, Option<f64>)> + '_ {
        self.0.iter().map(|(&metric, &value)| (metric, value))
    }
}

impl FromIterator<(Metric, Option<f64>)> for Metrics {
    fn from_iter<I: IntoIterator<Item = (Metric, Option<f64>)>>(values: I) -> Self {
        let finite = |(metric, value): (Metric, Option<f64>)| (metric, value.filter(|v| v.is_finite()));
        Self(values.into_iter().map(finite).collect())
    }
}

/// A metric that only a later version knows is read as a scenario's own.
impl<'de> Deserialize<'de> for Metrics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = BTreeMap::<String, Option<f64>>::deserialize(deserializer)?;
        Ok(named.into_iter().filter_map(|(name, value)| Some((Metric::named(&name)?, value))).collect())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcomes {
    pub observed: u64,
    pub settled: u64,
    pub rejected: u64,
    pub reverted: u64,
    pub invalid_reply: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CohortMeasures {
    pub metrics: Metrics,
    #[serde(default, skip_serializing_if = "Denominators::is_empty")]
    #[doc(hidden)]
    pub out_of: Denominators,
    pub decisions: u64,
    pub outcomes: Outcomes,
    /// By outcome, then by reason.
    #[serde(default)]
    pub reasons: BTreeMap<String, BTreeMap<String, u64>>,
    pub sliders: BTreeMap<Slider, ByLevel>,
    /// The share of its model's notes that are in a script which the rules for labels cannot read, if any are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreadable_notes: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WindowMeasures {
    pub metrics: Metrics,
    #[serde(default, skip_serializing_if = "Denominators::is_empty")]
    #[doc(hidden)]
    pub out_of: Denominators,
    pub cohorts: BTreeMap<String, WindowCohort>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WindowCohort {
    pub metrics: Metrics,
    #[serde(default, skip_serializing_if = "Denominators::is_empty")]
    #[doc(hidden)]
    pub out_of: Denominators,
}

/// Keyed `"1"` to `"5"`: serde cannot read numbers as keys inside a flattened struct.
pub type ByLevel = BTreeMap<String, LevelMeasures>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LevelMeasures {
    pub decisions: u64,
    pub metrics: Metrics,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Harvest {
    pub time: Time,
    pub source: String,
    pub target: String,
    pub eth_wei: Wei,
    pub eth: f64,
    /// What the finished buyback could not spend, if that is more than dust. The source's holders lost it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unspent_eth: Option<f64>,
}

/// Over the whole market's settled trades.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Distributions {
    pub trade_size_eth: Distribution,
    /// The share of the poll's quote that was lost. It is negative where the price moved the trader's way.
    pub slippage: Distribution,
    pub hours_held: Distribution,
    /// From one sale of a token to the next, by any vault.
    pub seconds_between_sales: Distribution,
}

/// The quantiles are good to three significant figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Distribution {
    pub count: u64,
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub p10: Option<f64>,
    pub p50: Option<f64>,
    pub p90: Option<f64>,
    pub p99: Option<f64>,
    pub max: Option<f64>,
}
