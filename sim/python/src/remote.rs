//! Both ends of a run on another machine. `prelaunch/_ray.py` carries what passes between them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prelaunch_runner::Options;
use pyo3::prelude::*;

use crate::error::{input, to_python};
use crate::supervise::supervise;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RemoteRun>()?;
    module.add_class::<Download>()?;
    module.add_function(wrap_pyfunction!(run_bundle, module)?)
}

#[pyclass(frozen, module = "prelaunch._native")]
pub struct RemoteRun(pub prelaunch_drive::RemoteRun);

/// Empty once it is closed.
#[pyclass(module = "prelaunch._native")]
struct Download(Option<prelaunch_drive::Download>);

#[pymethods]
impl RemoteRun {
    #[getter]
    fn folder(&self) -> PathBuf {
        self.0.folder().to_owned()
    }

    #[getter]
    fn replies(&self) -> BTreeMap<String, PathBuf> {
        self.0.replies()
    }

    /// The bundle is JSON.
    fn open(&self, py: Python<'_>) -> PyResult<(String, Download)> {
        let (bundle, download) = py.detach(|| self.0.open()).map_err(to_python)?;
        Ok((serde_json::to_string(&bundle).expect("a bundle has string keys"), Download(Some(download))))
    }
}

#[pymethods]
impl Download {
    fn append(&mut self, py: Python<'_>, name: &str, piece: &[u8]) -> PyResult<()> {
        let download = self.0.as_mut().ok_or_else(|| input("the download is closed"))?;
        py.detach(|| download.append(name, piece)).map_err(to_python)
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.take().map_or(Ok(()), prelaunch_drive::Download::finish)).map_err(to_python)
    }

    /// Frees the folder now: a traceback can keep this object alive for long.
    fn abandon(&mut self) {
        self.0 = None;
    }
}

#[pyfunction]
fn run_bundle(
    py: Python<'_>,
    bundle: &str,
    scratch: PathBuf,
    replies: BTreeMap<String, PathBuf>,
) -> PyResult<Vec<PathBuf>> {
    let bundle: prelaunch_drive::RunBundle = serde_json::from_str(bundle).map_err(input)?;
    supervise(py, Options::default(), None, move |options, _| bundle.run(&scratch, &replies, options))
}
