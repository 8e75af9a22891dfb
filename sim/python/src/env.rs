//! The environments. `prelaunch/envs` dresses them for Gymnasium and PettingZoo.

mod actions;
mod group;
mod reports;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray2};
use prelaunch_rl::env::{EnvSpec, Episode, Mode, Settings};
use prelaunch_rl::observation::Observer;
use prelaunch_rl::reward::INVALID_PENALTY;
use prelaunch_runner::{Error, ErrorKind, Options, Update};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::commands::chain;
use crate::error::{input, to_python, warn};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("INVALID_PENALTY", INVALID_PENALTY)?;
    module.add_class::<Env>()?;
    module.add_class::<Snapshot>()?;
    module.add_class::<group::Forks>()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    scenario: PathBuf,
    sets: Vec<String>,
    variant: Option<String>,
    chain: String,
    mode: String,
    cohort: Option<String>,
    vaults: Option<u32>,
    invalid_penalty: f64,
}

/// Each method that moves it returns the observations: an array with a row for each learner, or a list of JSON.
#[pyclass(module = "prelaunch._native.env")]
struct Env {
    spec: Arc<EnvSpec>,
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
    fn new(py: Python<'_>, request: Request) -> PyResult<Self> {
        let Request { scenario, sets, variant, mode, cohort, vaults, invalid_penalty, .. } = request;
        let mode = Mode::from_name(&mode)
            .ok_or_else(|| input(format!("`mode` is \"numeric\" or \"text\", not {mode:?}")))?;
        let (mut options, (sender, warnings)) = (Options::default(), mpsc::channel());
        (options.sets, options.variant, options.chain) = (sets, variant, chain(&request.chain)?);
        options.on_update = Arc::new(move |update| {
            if let Update::Warning(warning) = update {
                _ = sender.send(warning.to_owned());
            }
        });
        let settings = Settings { mode, cohort, vaults, invalid_penalty };
        let spec = py.detach(|| EnvSpec::load(&scenario, &options, &settings)).map_err(to_python)?;
        warnings.try_iter().try_for_each(|warning| warn(py, &warning))?;
        let names = (0..spec.learners().len()).map(|at| PyString::new(py, &spec.name(at)).unbind()).collect();
        Ok(Self { spec, names, episode: Mutex::default() })
    }

    #[getter]
    fn tokens(&self) -> Vec<&str> {
        self.spec.scenario().market.tokens.iter().map(|token| token.symbol.as_str()).collect()
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        Observer::columns(self.spec.scenario())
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

    fn reset<'py>(&mut self, py: Python<'py>, seed: u64) -> PyResult<Bound<'py, PyAny>> {
        let spec = Arc::clone(&self.spec);
        self.begin(py, move || Episode::start(&spec, seed))
    }

    fn snapshot(&mut self, py: Python<'_>) -> PyResult<Snapshot> {
        let episode = begun(&mut self.episode)?;
        Ok(py.detach(move || Snapshot(Mutex::new(Episode::clone(episode)))))
    }

    fn restore<'py>(&mut self, py: Python<'py>, snapshot: &Snapshot) -> PyResult<Bound<'py, PyAny>> {
        let episode = py.detach(|| lock(&snapshot.0).clone());
        if !episode.spec().is_like(&self.spec) {
            return Err(input(
                "the snapshot is from an environment with another scenario or other arguments",
            ));
        }
        self.begin(py, move || Ok(episode))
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
        if self.spec.mode() == Mode::Numeric {
            let answers = actions::from_objects(episode, &given)?;
            return self.advance(py, |episode| episode.step(answers));
        }
        let completions = given.iter().map(|json| json.as_ref().map(actions::completion).transpose());
        let completions = completions.collect::<PyResult<Vec<_>>>()?;
        self.advance(py, |episode| episode.step(episode.read(&completions)?))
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
    fn begin<'py>(
        &mut self,
        py: Python<'py>,
        episode: impl FnOnce() -> Result<Episode, Error> + Send,
    ) -> PyResult<Bound<'py, PyAny>> {
        let slot = &self.episode;
        let observations = py.detach(|| Observations::of(lock(slot).insert(episode()?)));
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
        observations.map_err(to_python)?.into_python(py, self.names.len())
    }
}

impl Observations {
    fn of(episode: &Episode) -> Result<Self, Error> {
        Ok(match episode.spec().mode() {
            Mode::Numeric => Self::Numeric(episode.observations()),
            Mode::Text => Self::Text(episode.requests()?.iter().map(ToString::to_string).collect()),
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
