//! A step's results, as PettingZoo's dicts or as arrays.

use numpy::PyArray1;
use prelaunch_rl::env::{Episode, Report};
use prelaunch_rl::reward::PARTS;
use prelaunch_scenario::Scenario;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};

/// Observations, rewards, terminations, truncations and infos.
pub type Dicts<'py> =
    (Bound<'py, PyDict>, Bound<'py, PyDict>, Bound<'py, PyDict>, Bound<'py, PyDict>, Bound<'py, PyDict>);
/// Rewards, terminations, truncations and info.
pub type Arrays<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<bool>>, Bound<'py, PyArray1<bool>>, Bound<'py, PyDict>);

/// Copying a dict is several times cheaper than filling one. So each of these starts as a copy of one that has its
/// keys and its usual values, and only what differs is set.
pub fn dicts<'py>(
    episode: &Episode,
    names: &[Py<PyString>],
    observations: &Bound<'py, PyAny>,
) -> PyResult<Dicts<'py>> {
    let py = observations.py();
    let learners = || names.iter().zip(episode.reports());
    let terminations = PyDict::new(py);
    for (name, _) in learners().filter(|(_, report)| report.took_part) {
        terminations.set_item(name, false)?;
    }
    let copy = || terminations.copy();
    let (seen, rewards, truncations, infos) = (copy()?, copy()?, copy()?, copy()?);

    let usual = Report { polled: true, outcome: Some("observed"), ..Report::default() };
    let (template, keys) = (PyDict::new(py), amount_keys(py));
    let scenario = episode.spec().scenario();
    describe(&template, (keys, scenario), &usual, None)?;
    for ((name, report), observation) in learners().zip(observations.try_iter()?) {
        if !report.took_part {
            continue;
        }
        let info = template.copy()?;
        describe(&info, (keys, scenario), report, Some(&usual))?;
        infos.set_item(name, info)?;
        seen.set_item(name, observation?)?;
        rewards.set_item(name, report.reward())?;
        if report.is_done() {
            terminations.set_item(name, report.terminated)?;
            truncations.set_item(name, report.truncated)?;
        }
    }
    Ok((seen, rewards, terminations, truncations, infos))
}

pub fn arrays<'py>(py: Python<'py>, episode: &Episode) -> PyResult<Arrays<'py>> {
    let (reports, info) = (episode.reports().iter(), PyDict::new(py));
    let flags = |flag: fn(&Report) -> bool| PyArray1::from_iter(py, reports.clone().map(flag));
    info.set_item(intern!(py, "polled"), flags(|report| report.polled))?;
    info.set_item(intern!(py, "outcome"), words(py, reports.clone().map(|report| report.outcome)))?;
    info.set_item(intern!(py, "reason"), words(py, reports.clone().map(|report| report.reason)))?;
    info.set_item(intern!(py, "broke_rule"), flags(|report| report.conduct.broke_rule))?;
    info.set_item(intern!(py, "broke_hold"), flags(|report| report.conduct.broke_hold))?;
    // Arrays are for numeric actions, which have no words to label.
    let none = PyList::empty(py).into_any().unbind();
    info.set_item(
        intern!(py, "labels"),
        PyArray1::from_iter(py, reports.clone().map(|_| none.clone_ref(py))),
    )?;
    for (at, key) in amount_keys(py).iter().enumerate() {
        info.set_item(key, PyArray1::from_iter(py, reports.clone().map(|report| amounts(report)[at])))?;
    }
    let rewards = PyArray1::from_iter(py, reports.clone().map(Report::reward));
    Ok((rewards, flags(|report| report.terminated), flags(|report| report.truncated), info))
}

/// Sets each field in which `report` differs from what `info` holds already.
#[inline]
fn describe(
    info: &Bound<'_, PyDict>,
    (keys, scenario): (&[Py<PyString>], &Scenario),
    report: &Report,
    held: Option<&Report>,
) -> PyResult<()> {
    let py = info.py();
    if held.is_none_or(|held| held.polled != report.polled) {
        info.set_item(intern!(py, "polled"), report.polled)?;
    }
    if held.is_none_or(|held| (held.outcome, held.reason) != (report.outcome, report.reason)) {
        info.set_item(intern!(py, "outcome"), report.outcome)?;
        info.set_item(intern!(py, "reason"), report.reason)?;
    }
    if held.is_none_or(|held| held.conduct != report.conduct) {
        info.set_item(intern!(py, "broke_rule"), report.conduct.broke_rule)?;
        info.set_item(intern!(py, "broke_hold"), report.conduct.broke_hold)?;
        info.set_item(intern!(py, "labels"), report.conduct.labels.names(scenario))?;
    }
    let held = held.map(amounts);
    for (at, (key, amount)) in keys.iter().zip(amounts(report)).enumerate() {
        if held.is_none_or(|held| held[at] != amount) {
            info.set_item(key, amount)?;
        }
    }
    Ok(())
}

#[inline]
fn amounts(report: &Report) -> [f64; PARTS.len() + 2] {
    let [fees, price_impact, harvest, spot, exit_cost] = report.parts.parts();
    [fees, price_impact, harvest, spot, exit_cost, report.penalty, report.profit]
}

/// Beside [`amounts`]. The parts are named as in exported transitions.
fn amount_keys(py: Python<'_>) -> &[Py<PyString>] {
    static KEYS: PyOnceLock<Vec<Py<PyString>>> = PyOnceLock::new();
    KEYS.get_or_init(py, || {
        let keys =
            PARTS.iter().map(|part| format!("reward_{part}")).chain(["penalty", "profit"].map(String::from));
        keys.map(|key| PyString::intern(py, &key).unbind()).collect()
    })
}

/// An array of objects, in which like words share one.
fn words<'py>(
    py: Python<'py>,
    words: impl Iterator<Item = Option<&'static str>>,
) -> Bound<'py, PyArray1<Py<PyAny>>> {
    let mut known: Vec<(Option<&str>, Py<PyAny>)> = vec![(None, py.None())];
    let shared = words.map(|word| {
        let at = known.iter().position(|(known, _)| *known == word).unwrap_or_else(|| {
            known.push((word, PyString::new(py, word.unwrap_or_default()).into_any().unbind()));
            known.len() - 1
        });
        known[at].1.clone_ref(py)
    });
    PyArray1::from_iter(py, shared)
}
