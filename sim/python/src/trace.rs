//! A stored run's decisions, a batch at a time.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use prelaunch_runner::{Error, TraceRow};
use pyo3::prelude::*;

use crate::error::{bug, to_python};

/// A model's decision holds its whole request, which can be 100 KB.
const BATCH: usize = 256;

/// The rows cannot move between threads, as a Python object may. So they have one, which ends with this.
#[pyclass(frozen, module = "prelaunch._native")]
pub struct TraceReader(Mutex<Receiver<Result<Vec<TraceRow>, Error>>>);

#[pymethods]
impl TraceReader {
    #[new]
    fn new(run: PathBuf, vault: Option<String>, state: bool) -> PyResult<Self> {
        let (sender, batches) = sync_channel(0);
        let send = move |rows: Result<Box<dyn Iterator<Item = _>>, _>| match rows {
            Ok(mut rows) => while sender.send(rows.by_ref().take(BATCH).collect()).is_ok() {},
            Err(error) => _ = sender.send(Err(error)),
        };
        thread::Builder::new().spawn(move || match state {
            true => send(
                prelaunch_runner::trace_with_state(&run, vault.as_deref()).map(|rows| Box::new(rows) as _),
            ),
            false => send(prelaunch_runner::trace(&run, vault.as_deref()).map(|rows| Box::new(rows) as _)),
        })?;
        Ok(Self(Mutex::new(batches)))
    }

    /// A JSON list, which is empty at the end.
    fn read(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| {
            let batch = self.0.lock().unwrap_or_else(PoisonError::into_inner).recv();
            let rows = batch.map_err(|_| bug("the trace broke off"))?.map_err(to_python)?;
            Ok(serde_json::to_string(&rows).expect("rows have string keys"))
        })
    }
}
