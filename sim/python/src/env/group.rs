//! Scores of several completions at one decision of a stored run.

use std::path::PathBuf;
use std::sync::Mutex;

use prelaunch_core::Span;
use prelaunch_rl::env::check_penalty;
use prelaunch_rl::fork::{self, ForkOutcome};
use prelaunch_rl::reward::{PARTS, to_eth};
use prelaunch_runner::Error;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{actions, lock};
use crate::error::to_python;

/// A stored run that has been repeated, so that its decisions can be forked.
#[pyclass(frozen, module = "prelaunch._native.env")]
pub struct Forks {
    forks: Mutex<fork::Forks>,
    #[pyo3(get)]
    digest: String,
}

#[pymethods]
impl Forks {
    #[new]
    fn new(py: Python<'_>, run: PathBuf) -> PyResult<Self> {
        let forks = py.detach(|| fork::Forks::open(&run)).map_err(to_python)?;
        Ok(Self { digest: forks.digest().to_owned(), forks: Mutex::new(forks) })
    }

    /// Each of `completions` is JSON, and `horizon` is in seconds.
    fn score<'py>(
        &self,
        py: Python<'py>,
        vault: &str,
        number: u32,
        completions: Vec<Bound<'py, PyAny>>,
        horizon: u32,
        invalid_penalty: f64,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        check_penalty(invalid_penalty).map_err(to_python)?;
        let completions = completions.iter().map(actions::completion).collect::<PyResult<Vec<_>>>()?;
        let played = py.detach(|| {
            let mut forks = lock(&self.forks);
            let fork = forks.at(vault, number)?;
            let answers = completions.iter().map(|completion| fork.read(completion));
            let answers = answers.collect::<Result<Vec<_>, Error>>()?;
            answers.into_iter().map(|answer| fork.play(answer, Span(horizon))).collect::<Result<Vec<_>, _>>()
        });
        played.map_err(to_python)?.iter().map(|played| score(py, played, invalid_penalty)).collect()
    }
}

fn score<'py>(py: Python<'py>, played: &ForkOutcome, invalid_penalty: f64) -> PyResult<Bound<'py, PyDict>> {
    let (row, total) = (PyDict::new(py), played.reward.total());
    row.set_item("score", played.score(invalid_penalty))?;
    row.set_item("reward", to_eth(total))?;
    row.set_item("reward_wei", total.to_string())?;
    for (part, wei) in PARTS.iter().zip(played.reward.parts()) {
        row.set_item(format!("reward_{part}"), to_eth(wei))?;
    }
    row.set_item("penalty", fork::penalty(&played.outcome, invalid_penalty))?;
    row.set_item("tool", played.action.tool())?;
    row.set_item("outcome", played.outcome.name())?;
    row.set_item("reason", played.reason)?;
    row.set_item("elapsed", played.elapsed.0)?;
    Ok(row)
}
