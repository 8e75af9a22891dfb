//! Python functions as policies. They are called on the threads that do the runs.

use std::sync::{Arc, Mutex, PoisonError};

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use prelaunch_project::{GivenPolicy, Policies};
use prelaunch_scenario::Seat;
use pyo3::prelude::*;

/// As `prelaunch/_policies.py` gives it. `act` gives an array of the right shape, or raises.
#[derive(FromPyObject)]
pub struct Given {
    cohort: String,
    variant: Option<String>,
    name: String,
    act: Py<PyAny>,
}

/// The first exception that a policy raised, which its caller gets in place of the command's error.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    pub fn take(&self) -> Option<PyErr> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// `then` is called after an exception.
    pub fn policies(&self, given: Vec<Given>, then: impl Fn() + Clone + Send + Sync + 'static) -> Policies {
        let policy = |Given { cohort, variant, name, act }| {
            let (raised, then) = (self.clone(), then.clone());
            let function = move |rows, count| {
                Python::attach(|py| call(act.bind(py), rows, count)).map_err(|exception| {
                    raised.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(exception);
                    then();
                    "it raised an exception".to_owned()
                })
            };
            GivenPolicy { seat: Seat { cohort, variant, name }, function: Arc::new(function) }
        };
        Policies(given.into_iter().map(policy).collect())
    }
}

fn call(act: &Bound<'_, PyAny>, rows: Vec<f32>, count: usize) -> PyResult<Vec<[f64; 3]>> {
    let shape = [count, rows.len() / count];
    let actions = act.call1((PyArray1::from_vec(act.py(), rows).reshape(shape)?,))?;
    Ok(actions.extract::<PyReadonlyArray2<'_, f64>>()?.as_slice()?.as_chunks().0.to_vec())
}
