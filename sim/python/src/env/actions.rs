//! From Python's actions to the learners' answers. The actions of those who are not polled are never looked at.

use numpy::ndarray::ArrayView2;
use numpy::{Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use prelaunch_agents::policy::numeric_action;
use prelaunch_core::Answer;
use prelaunch_rl::env::Episode;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};
use serde_json::Value;

use crate::error::input;

/// The values of `actions`, in the order of `names`.
pub fn by_learner<'py>(
    names: &[Py<PyString>],
    actions: &Bound<'py, PyDict>,
) -> PyResult<Vec<Option<Bound<'py, PyAny>>>> {
    let given = names.iter().map(|name| actions.get_item(name)).collect::<PyResult<Vec<_>>>()?;
    if given.iter().flatten().count() < actions.len() {
        let strangers = actions.copy()?;
        names.iter().for_each(|name| _ = strangers.del_item(name));
        let (stranger, first) = (strangers.keys().get_item(0)?, &names[0]);
        return Err(input(format!(
            "there is no agent {stranger:?}: `env.agents` lists them, such as '{first}'"
        )));
    }
    Ok(given)
}

pub fn from_rows(episode: &Episode, rows: ArrayView2<'_, f64>) -> PyResult<Vec<Option<Answer>>> {
    answers(episode, |at| Ok(Some([0, 1, 2].map(|column| rows[[at, column]]))))
}

pub fn from_objects(episode: &Episode, given: &[Option<Bound<'_, PyAny>>]) -> PyResult<Vec<Option<Answer>>> {
    answers(episode, |at| given[at].as_ref().map(numbers).transpose())
}

/// From its JSON. A tokenizer can leave half of a surrogate pair, which is read as a replacement character.
pub fn completion(json: &Bound<'_, PyAny>) -> PyResult<Value> {
    serde_json::from_str(&json.cast::<PyString>()?.to_string_lossy())
        .map_err(|error| input(format!("a completion cannot be read as JSON: {error}")))
}

fn answers(
    episode: &Episode,
    numbers: impl Fn(usize) -> Result<Option<[f64; 3]>, String>,
) -> PyResult<Vec<Option<Answer>>> {
    let tokens = episode.spec().scenario().market.tokens.len();
    let mut answers = Vec::with_capacity(episode.reports().len());
    for (at, report) in episode.reports().iter().enumerate() {
        let given = if report.polled { numbers(at) } else { Ok(None) };
        let action = given.and_then(|given| given.map(|given| numeric_action(given, tokens)).transpose());
        let action =
            action.map_err(|fault| input(format!("the action of `{}`: {fault}", episode.spec().name(at))))?;
        answers.push(action.map(Answer::from));
    }
    Ok(answers)
}

fn numbers(action: &Bound<'_, PyAny>) -> Result<[f64; 3], String> {
    // Indexing an array from Python makes an object of each number, which costs more than the decision does.
    let direct = action.cast::<PyUntypedArray>().ok().and_then(|array| match array.dtype().kind() {
        b'i' => Some(elements::<i64>(action)?.map(|number| number as f64)),
        b'f' => elements(action),
        _ => None,
    });
    let listed = || action.extract().ok().filter(|_| !action.is_instance_of::<PyBytes>());
    direct.or_else(listed).or_else(|| named(action)).ok_or_else(|| {
        let shown: String = format!("{action:?}").chars().take(80).collect();
        format!("{shown} is not three numbers: the tool, the token and spend_pct")
    })
}

/// As an action of an export for Minari.
fn named(action: &Bound<'_, PyAny>) -> Option<[f64; 3]> {
    let fields = action.cast::<PyDict>().ok()?;
    let number = |name| fields.get_item(name).ok()??.extract().ok();
    Some([number("tool")?, number("token")?, number("spend_pct")?])
}

fn elements<T: Element>(action: &Bound<'_, PyAny>) -> Option<[T; 3]> {
    let array = action.cast::<PyArray1<T>>().ok().filter(|array| array.len() == 3 && array.is_aligned())?;
    Some([array.get_owned(0)?, array.get_owned(1)?, array.get_owned(2)?])
}
