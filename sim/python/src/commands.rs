//! The runner's commands. Their results cross as the JSON that `--json` prints.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use prelaunch_runner::{Chain, Finished, MeasureQuery, Options, Selection, StressQuery, Update, WhyQuery};
use prelaunch_store::{Cells, Table};
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::{input, to_python};
use crate::policies::Given;
use crate::supervise::{supervise, supervise_with};

/// What a Rust program exits with when it panics.
const PANICKED: u8 = 101;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(compare, module)?)?;
    module.add_function(wrap_pyfunction!(why, module)?)?;
    module.add_function(wrap_pyfunction!(stress, module)?)?;
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(sweep, module)?)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    scenario: PathBuf,
    sets: Vec<String>,
    seed: Option<u64>,
    seeds: Option<u32>,
    variant: Option<String>,
    out: Option<PathBuf>,
    jobs: Option<NonZeroUsize>,
    chain: String,
    cross_check: bool,
    recording: Option<PathBuf>,
    offline: bool,
}

#[derive(IntoPyObject)]
pub struct Stored {
    json: String,
    folder: PathBuf,
    reused: bool,
    report: Option<PathBuf>,
    invalid: Option<String>,
}

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    // As an exception, a panic would exit with 1, which says that a gate failed.
    py.detach(|| catch_unwind(AssertUnwindSafe(|| prelaunch_cli::main(arguments))).unwrap_or(PANICKED))
}

#[pyfunction]
fn run(py: Python<'_>, request: Request, policies: Vec<Given>) -> PyResult<Stored> {
    supervise_with(py, request.options()?, policies, None, move |options, _| {
        Ok(Stored::new(prelaunch_runner::run(&request.scenario, options)?, None, options))
    })
}

#[pyfunction]
fn compare(py: Python<'_>, request: Request, policies: Vec<Given>) -> PyResult<Stored> {
    supervise_with(py, request.options()?, policies, None, move |options, _| {
        let finished = prelaunch_runner::compare(&request.scenario, options)?;
        let invalid = finished.result.invalid_because();
        Ok(Stored::new(finished, invalid, options))
    })
}

#[pyfunction]
fn why(
    py: Python<'_>,
    request: Request,
    metric: String,
    budget: u32,
    against: Option<PathBuf>,
) -> PyResult<Stored> {
    let mut query = WhyQuery::default();
    (query.metric, query.budget, query.against) = (metric, budget, against);
    supervise(py, request.options()?, None, move |options, _| {
        Ok(Stored::new(prelaunch_runner::why(&request.scenario, &query, options)?, None, options))
    })
}

#[pyfunction]
fn stress(py: Python<'_>, request: Request, metric: String, runs: u32, lowest: bool) -> PyResult<Stored> {
    let mut query = StressQuery::default();
    (query.metric, query.runs, query.lowest) = (metric, runs, lowest);
    supervise(py, request.options()?, None, move |options, _| {
        let finished = prelaunch_runner::stress(&request.scenario, &query, options)?;
        let invalid = finished.result.invalid.clone();
        Ok(Stored::new(finished, invalid, options))
    })
}

/// The request's scenario is the stored result's folder.
#[pyfunction]
fn measure(py: Python<'_>, request: Request, definitions: Option<PathBuf>) -> PyResult<Stored> {
    let mut query = MeasureQuery::default();
    query.from = definitions;
    supervise(py, request.options()?, None, move |options, _| {
        Ok(Stored::new(prelaunch_runner::measure(&request.scenario, &query, options)?, None, options))
    })
}

/// Also gives the columns of `results.csv`.
#[pyfunction]
fn sweep(
    py: Python<'_>,
    request: Request,
    policies: Vec<Given>,
    only: Vec<usize>,
    shard: Option<&str>,
    fresh_draws: bool,
    cluster: Option<&Bound<'_, PyAny>>,
) -> PyResult<(Stored, String)> {
    let mut selection = Selection::default();
    (selection.only, selection.shard) = (only, shard.map(str::parse).transpose().map_err(to_python)?);
    selection.fresh_draws = fresh_draws;
    let has_cluster = cluster.is_some();
    supervise_with(py, request.options()?, policies, cluster, move |options, offer| {
        let finished =
            prelaunch_study::sweep(&request.scenario, &selection, options, has_cluster.then_some(offer))?;
        let (invalid, table) = (finished.result.invalid_because(), finished.result.table());
        Ok((Stored::new(finished, invalid, options), columns(table).to_string()))
    })
}

impl Request {
    fn options(&self) -> PyResult<Options> {
        let mut options = Options::default();
        options.chain = chain(&self.chain)?;
        (options.sets, options.variant) = (self.sets.clone(), self.variant.clone());
        (options.seed, options.seeds, options.jobs) = (self.seed, self.seeds, self.jobs);
        (options.cross_check, options.offline) = (self.cross_check, self.offline);
        options.out.clone_from(&self.out);
        options.recording = self.recording.clone().unwrap_or(options.recording);
        Ok(options)
    }
}

pub fn chain(name: &str) -> PyResult<Chain> {
    match name.to_lowercase().as_str() {
        "evm" => Ok(Chain::Evm),
        "native" => Ok(Chain::Native),
        _ => Err(input(format!("`chain` is \"evm\" or \"native\", not {name:?}"))),
    }
}

impl Stored {
    pub fn new(finished: Finished<impl Serialize>, invalid: Option<String>, options: &Options) -> Self {
        let json = serde_json::to_string(&finished.result).expect("results have string keys");
        let report = report(&finished.folder, options);
        Self { json, folder: finished.folder, reused: finished.reused, report, invalid }
    }
}

/// The result is stored by now, so a failure here is only a warning.
fn report(folder: &Path, options: &Options) -> Option<PathBuf> {
    let path = folder.join(prelaunch_report::FILE_NAME);
    match prelaunch_report::report(folder).and_then(|made| made.map(|made| made.save(&path)).transpose()) {
        Ok(saved) => saved.map(|()| path),
        Err(error) => {
            (options.on_update)(Update::Warning(&format!("no report was written: {error}")));
            None
        }
    }
}

/// By name, each column's Python type and its cells.
fn columns(table: Table) -> Value {
    let typed = |cells| match cells {
        Cells::Text(cells) => json!(["str", cells]),
        Cells::Whole(cells) => json!(["int", cells]),
        Cells::Number(cells) => json!(["float", cells]),
    };
    table.0.into_iter().map(|(name, cells)| (name, typed(cells))).collect()
}
