//! Scores of several completions at one decision of a stored run.

use std::path::PathBuf;
use std::sync::Mutex;

use prelaunch_core::Span;
use prelaunch_rl::conduct::Penalties;
use prelaunch_rl::fork::{self, ForkOutcome};
use prelaunch_rl::reward::{PARTS, to_eth};
use prelaunch_runner::Error;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{actions, lock, request};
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

    /// Each of `completions` is JSON, and `horizon` is in seconds. `rewards` are the unit and the two kinds of penalty.
    fn score<'py>(
        &self,
        py: Python<'py>,
        vault: &str,
        number: u32,
        completions: Vec<Bound<'py, PyAny>>,
        horizon: u32,
        rewards: (String, f64, Vec<(String, f64)>),
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let rewards = request::rewards(&rewards.0, rewards.1, rewards.2)?;
        let completions = completions.iter().map(actions::completion).collect::<PyResult<Vec<_>>>()?;
        let played = py.detach(|| {
            let mut forks = lock(&self.forks);
            let penalties = rewards.checked(forks.scenario(), true)?;
            let fork = forks.at(vault, number)?;
            let answers = completions.iter().map(|completion| fork.read(completion));
            let answers = answers.collect::<Result<Vec<_>, Error>>()?;
            let played = answers.into_iter().map(|answer| fork.play(answer, Span(horizon)));
            let (played, per_eth) =
                (played.collect::<Result<Vec<_>, _>>()?, rewards.unit.per_eth(fork.value_eth()));
            let labels =
                Vec::from_iter(played.iter().map(|played| played.conduct.labels.names(forks.scenario())));
            Ok((played, labels, penalties, per_eth))
        });
        let (played, labels, penalties, per_eth) = played.map_err(to_python)?;
        played
            .iter()
            .zip(labels)
            .map(|(played, labels)| score(py, played, labels, &penalties, per_eth))
            .collect()
    }
}

fn score<'py>(
    py: Python<'py>,
    played: &ForkOutcome,
    labels: Vec<&str>,
    penalties: &Penalties,
    per_eth: f64,
) -> PyResult<Bound<'py, PyDict>> {
    let (row, total, penalty) = (PyDict::new(py), played.reward.total(), played.penalty(penalties));
    row.set_item("score", to_eth(total) * per_eth + penalty)?;
    row.set_item("reward", to_eth(total) * per_eth)?;
    row.set_item("reward_wei", total.to_string())?;
    for (part, wei) in PARTS.iter().zip(played.reward.parts()) {
        row.set_item(format!("reward_{part}"), to_eth(wei) * per_eth)?;
    }
    row.set_item("penalty", penalty)?;
    row.set_item("broke_rule", played.conduct.broke_rule)?;
    row.set_item("broke_hold", played.conduct.broke_hold)?;
    row.set_item("labels", labels)?;
    row.set_item("tool", played.action.tool())?;
    row.set_item("outcome", played.outcome.name())?;
    row.set_item("reason", played.reason)?;
    row.set_item("elapsed", played.elapsed.0)?;
    Ok(row)
}
