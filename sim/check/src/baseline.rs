//! `NAME.baseline.json`: what each variant gave on its first seed.
//!
//! Its keys are sorted and it names no build, so it changes only when a result does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_core::Metric;
use prelaunch_project::Error;
use prelaunch_results::Summary;
use prelaunch_store::{read_document, write_atomically};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// Every hour is kept up to this one, and then about as many again, evenly spaced.
const HOURS: usize = 72;
const HOURLY_DIGITS: usize = 8;
/// Raise it whenever the same replies come to give another fit, or a probe comes to ask other questions.
pub(super) const FIT_METHOD: u32 = 2;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Baseline {
    format: u32,
    pub variants: BTreeMap<String, Record>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub decisions: u64,
    pub digest: String,
    /// Which method fitted the variant's agents, if it has any. Baselines of the first method do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fit_method: Option<u32>,
    /// The start of the digest at the end of an hour, by that hour's number with leading zeros.
    pub hours: BTreeMap<String, String>,
    /// Names are text, so that a metric which this build lacks is noticed and not skipped.
    pub metrics: BTreeMap<String, Option<f64>>,
    /// A hash for each cohort that names a prompt, whether or not its agent reads it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub prompts: BTreeMap<String, String>,
    pub seed: u64,
}

impl Baseline {
    pub fn new(variants: BTreeMap<String, Record>) -> Self {
        Self { format: FORMAT, variants }
    }

    pub fn path(scenario: &Path) -> PathBuf {
        scenario.with_extension("baseline.json")
    }

    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        Ok(read_document(path, FORMAT)?)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let json = serde_json::to_string_pretty(self).expect("its keys are strings") + "\n";
        Ok(write_atomically(path, json.as_bytes())?)
    }
}

impl Record {
    /// It keeps the metrics of the market, and of the cohort that the experiment measures.
    pub fn new(
        run: &Summary,
        cohort: Option<&str>,
        prompts: BTreeMap<String, String>,
        is_fitted: bool,
    ) -> Self {
        let count = run.hourly_digests.len();
        let (stride, width) = (count.div_ceil(HOURS), count.to_string().len());
        let kept = (1..).zip(&run.hourly_digests).filter(|(hour, _)| *hour <= HOURS || hour % stride == 0);
        let hours =
            kept.map(|(hour, digest)| (format!("{hour:0width$}"), digest[..HOURLY_DIGITS].to_owned()));
        Self {
            decisions: run.measures.decisions,
            digest: run.digest.clone(),
            fit_method: is_fitted.then_some(FIT_METHOD),
            hours: hours.collect(),
            metrics: metrics(run, cohort.into_iter()),
            prompts,
            seed: run.seed,
        }
    }

    /// Every release that values vaults together also measures their owners' profit.
    pub fn values_each_vault_alone(&self) -> bool {
        !self.metrics.contains_key(Metric::OwnerProfitEth.name())
    }
}

/// The market's as `NAME`, and these cohorts' as `COHORT.NAME`.
pub(super) fn metrics<'a>(
    run: &Summary,
    cohorts: impl Iterator<Item = &'a str>,
) -> BTreeMap<String, Option<f64>> {
    let mut all = BTreeMap::new();
    for cohort in [None].into_iter().chain(cohorts.map(Some)) {
        let prefix = cohort.map(|name| format!("{name}.")).unwrap_or_default();
        let own = run.measures.scope(cohort, None).into_iter().flat_map(|metrics| metrics.iter());
        all.extend(own.map(|(metric, value)| (format!("{prefix}{metric}"), value)));
    }
    all
}
