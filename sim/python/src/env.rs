//! The environments. `prelaunch/envs` dresses them for Gymnasium and PettingZoo.

mod actions;
mod group;
mod reports;
mod request;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use prelaunch_agents::policy::Observer;
use prelaunch_rl::env::{EnvSource, Episode, Variety};
use prelaunch_rl::reward::INVALID_PENALTY;
use prelaunch_runner::{Error, ErrorKind, Options};
use prelaunch_scenario::{KeptFiles, Scenario};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use self::request::Request;
use crate::commands::Stored;
use crate::error::{input, to_python, warn};
use crate::policies::{Given, Raised};
use crate::supervise::supervise;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("INVALID_PENALTY", INVALID_PENALTY)?;
    module.add_class::<Env>()?;
    module.add_class::<Snapshot>()?;
    module.add_class::<group::Forks>()
}

/// [`KeptFiles`], as a pickle holds them.
type Files = (BTreeMap<PathBuf, PathBuf>, BTreeMap<PathBuf, String>);

/// Each method that moves it returns the observations: an array with a row for each learner, or a list of JSON.
#[pyclass(module = "prelaunch._native.env")]
struct Env {
    source: EnvSource,
    warnings: Mutex<Receiver<String>>,
    raised: Raised,
    #[pyo3(get)]
    names: Vec<Py<PyString>>,
    /// An episode is `Send` and not `Sync`.
    episode: Mutex<Option<Episode>>,
}

/// An environment's episode as it once stood. It lives in memory, and can be restored any number of times.
#[pyclass(frozen, module = "prelaunch")]
struct Snapshot(Mutex<Episode>);

enum Observations {
    Numeric(Vec<f32>),
    Text(Vec<String>),
}

#[pymethods]
impl Env {
    #[new]
    fn new(py: Python<'_>, request: Request, policies: Vec<Given>, files: Files) -> PyResult<Self> {
        let (places, texts) = files;
        let ((mut options, warnings), raised) = (request.options()?, Raised::default());
        options.policies = raised.policies(policies, || {});
        let files =
            KeptFiles { places, texts: texts.into_iter().map(|(path, text)| (path, text.into())).collect() };
        let arguments = request.settings()?;
        let source = py
            .detach(|| EnvSource::load(&request.scenario, &options, arguments, files))
            .map_err(to_python)?;
        let spec = source.usual();
        let names = (0..spec.learners().len()).map(|at| PyString::new(py, &spec.name(at)).unbind()).collect();
        let env = Self { source, warnings: Mutex::new(warnings), raised, names, episode: Mutex::default() };
        env.warn(py).map(|()| env)
    }

    fn files(&self) -> Files {
        let KeptFiles { places, texts } = self.source.files();
        (places.clone(), texts.iter().map(|(path, text)| (path.clone(), text.to_string())).collect())
    }

    #[getter]
    fn tokens(&mut self) -> Vec<String> {
        self.scenario().market.tokens.iter().map(|token| token.symbol.clone()).collect()
    }

    #[getter]
    fn columns(&mut self) -> Vec<String> {
        Observer::columns(self.scenario())
    }

    /// As JSON.
    #[getter]
    fn settings(&mut self) -> PyResult<String> {
        Ok(serde_json::to_string(&begun(&mut self.episode)?.settings).expect("its keys are strings"))
    }

    fn state<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        Ok(PyArray1::from_vec(py, begun(&mut self.episode)?.state()))
    }

    fn picture(&mut self) -> PyResult<String> {
        Ok(begun(&mut self.episode)?.picture())
    }

    fn save(&mut self, py: Python<'_>, out: PathBuf) -> PyResult<Stored> {
        let episode = begun(&mut self.episode)?.clone();
        supervise(py, Options::default(), None, move |options, _| {
            Ok(Stored::new(episode.save(&out, options)?, None, options))
        })
    }

    #[getter]
    fn seed(&mut self) -> PyResult<u64> {
        Ok(begun(&mut self.episode)?.world().scenario().seed)
    }

    #[getter]
    fn time(&mut self) -> PyResult<u32> {
        Ok(begun(&mut self.episode)?.world().board().time.0)
    }

    #[getter]
    fn digest(&mut self) -> PyResult<String> {
        Ok(begun(&mut self.episode)?.digest())
    }

    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        seed: u64,
        sets: Vec<String>,
        start_at: Option<String>,
        max_steps: Option<u32>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let own = Variety { start_at, max_steps, ..Variety::default() };
        let episode = py.detach(|| self.source.episode(seed, &sets, &own));
        self.warn(py)?;
        self.begin(py, episode.map_err(|error| self.exception(error))?)
    }

    fn snapshot(&mut self, py: Python<'_>) -> PyResult<Snapshot> {
        let episode = begun(&mut self.episode)?;
        Ok(py.detach(move || Snapshot(Mutex::new(Episode::clone(episode)))))
    }

    fn restore<'py>(&mut self, py: Python<'py>, snapshot: &Snapshot) -> PyResult<Bound<'py, PyAny>> {
        let mut episode = py.detach(|| lock(&snapshot.0).clone());
        if !self.source.adopt(&mut episode) {
            return Err(input(
                "the snapshot is from an environment with another scenario or other arguments",
            ));
        }
        self.begin(py, episode)
    }

    /// `actions` has a row for each learner.
    fn step_array<'py>(&mut self, actions: PyReadonlyArray2<'py, f64>) -> PyResult<Bound<'py, PyAny>> {
        let answers = actions::from_rows(begun(&mut self.episode)?, actions.as_array())?;
        self.advance(actions.py(), |episode| episode.step(answers))
    }

    /// `actions` has three numbers, or in text mode the JSON of a completion, under each name.
    fn step_dict<'py>(&mut self, actions: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let (py, episode) = (actions.py(), begun(&mut self.episode)?);
        let given = actions::by_learner(&self.names, actions)?;
        if !episode.spec().mode().has_words() {
            let answers = actions::from_objects(episode, &given)?;
            return self.advance(py, |episode| episode.step(answers));
        }
        let completions = given.iter().map(|json| json.as_ref().map(actions::completion).transpose());
        let completions = completions.collect::<PyResult<Vec<_>>>()?;
        self.advance(py, |episode| episode.step_with_words(&completions))
    }

    /// How many learners are neither terminated nor truncated.
    fn count_live(&mut self) -> PyResult<usize> {
        Ok(begun(&mut self.episode)?.reports().iter().filter(|report| !report.is_done()).count())
    }

    /// The last step's five dicts, for the learners that took part in it.
    fn dicts<'py>(&mut self, observations: &Bound<'py, PyAny>) -> PyResult<reports::Dicts<'py>> {
        reports::dicts(begun(&mut self.episode)?, &self.names, observations)
    }

    /// The last step's rewards, flags and info, with an entry for each learner.
    fn arrays<'py>(&mut self, py: Python<'py>) -> PyResult<reports::Arrays<'py>> {
        reports::arrays(py, begun(&mut self.episode)?)
    }
}

impl Env {
    /// The episode's, once there is one.
    fn scenario(&mut self) -> &Scenario {
        let episode = self.episode.get_mut().unwrap_or_else(PoisonError::into_inner);
        episode.as_ref().map_or(self.source.usual(), Episode::spec).scenario()
    }

    fn warn(&self, py: Python<'_>) -> PyResult<()> {
        let warnings = Vec::from_iter(lock(&self.warnings).try_iter());
        warnings.iter().try_for_each(|warning| warn(py, warning))
    }

    fn exception(&self, error: Error) -> PyErr {
        self.raised.take().unwrap_or_else(|| to_python(error))
    }

    fn begin<'py>(&mut self, py: Python<'py>, episode: Episode) -> PyResult<Bound<'py, PyAny>> {
        let slot = &self.episode;
        let observations = py.detach(|| Observations::of(lock(slot).insert(episode)));
        observations.map_err(to_python)?.into_python(py, self.names.len())
    }

    /// The GIL is released once for the step and its observations, since taking it back can mean a wait.
    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        step: impl FnOnce(&mut Episode) -> Result<(), Error> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let episode = begun(&mut self.episode)?;
        let observations = py.detach(move || step(episode).and_then(|()| Observations::of(episode)));
        if observations.as_ref().is_err_and(|error| error.kind() == ErrorKind::Bug) {
            self.episode = Mutex::default();
        }
        observations.map_err(|error| self.exception(error))?.into_python(py, self.names.len())
    }
}

impl Observations {
    fn of(episode: &Episode) -> Result<Self, Error> {
        Ok(match episode.spec().mode().has_words() {
            false => Self::Numeric(episode.observations()),
            true => Self::Text(episode.requests()?.iter().map(ToString::to_string).collect()),
        })
    }

    fn into_python(self, py: Python<'_>, learners: usize) -> PyResult<Bound<'_, PyAny>> {
        match self {
            Self::Numeric(rows) => {
                let shape = [learners, rows.len() / learners];
                Ok(PyArray1::from_vec(py, rows).reshape(shape)?.into_any())
            }
            Self::Text(requests) => requests.into_pyobject(py),
        }
    }
}

fn begun(episode: &mut Mutex<Option<Episode>>) -> PyResult<&mut Episode> {
    let episode = episode.get_mut().unwrap_or_else(PoisonError::into_inner);
    episode.as_mut().ok_or_else(|| input("no episode has begun: call `reset` first"))
}

/// Take it without the GIL, so that a thread which waits here holds up no other.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
