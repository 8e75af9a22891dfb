//! Hard limits on spending, which hold across resumes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{Endpoint, LlmError, Spend};

const FORMAT: u32 = 1;
/// A program may answer thousands of calls a second. While it has no budget to keep, its account is written this often.
const WRITE_EVERY: Duration = Duration::from_millis(100);

/// The most that a request can cost is reserved, on disk, before it is sent. So a process that is
/// killed may count calls that were never answered, but never overspends.
pub(crate) struct Budget {
    path: Option<PathBuf>,
    /// Read on first use.
    ledger: Option<Ledger>,
    written_at: Option<Instant>,
    /// The file lacks the latest changes.
    is_behind: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Ledger {
    format: u32,
    /// By the endpoint's label.
    spent: BTreeMap<String, Spend>,
}

impl Budget {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, ledger: None, written_at: None, is_behind: false }
    }

    pub fn reserve(&mut self, endpoint: &Endpoint, most: Spend) -> Result<(), LlmError> {
        self.update(endpoint, |spent| spent.plus(most).within_limits(endpoint))
    }

    /// Replaces a reservation with what the request really cost.
    pub fn settle(&mut self, endpoint: &Endpoint, reserved: Spend, cost: Spend) -> Result<(), LlmError> {
        self.update(endpoint, |spent| Ok(spent.minus(reserved).plus(cost)))
    }

    /// Writes what was put off. No budget depends on that, so a failure is let pass.
    pub fn flush(&mut self) {
        if let (true, Some(ledger), Some(path)) =
            (std::mem::take(&mut self.is_behind), &self.ledger, &self.path)
        {
            _ = ledger.write(path);
        }
    }

    fn update(
        &mut self,
        endpoint: &Endpoint,
        change: impl FnOnce(Spend) -> Result<Spend, LlmError>,
    ) -> Result<(), LlmError> {
        let mut ledger = match (&self.ledger, &self.path) {
            (Some(ledger), _) => ledger.clone(),
            (None, Some(path)) => Ledger::read(path)?,
            (None, None) => Ledger::empty(),
        };
        let spent = ledger.spent.entry(endpoint.label.clone()).or_default();
        *spent = change(*spent)?;
        let may_wait = endpoint.program.is_some()
            && endpoint.limits().next().is_none()
            && self.written_at.is_some_and(|at| at.elapsed() < WRITE_EVERY);
        if let Some(path) = self.path.as_ref().filter(|_| !may_wait) {
            ledger.write(path).map_err(|e| LlmError::cannot_write(path, e))?;
            self.written_at = Some(Instant::now());
        }
        self.is_behind = may_wait;
        self.ledger = Some(ledger);
        Ok(())
    }
}

impl Ledger {
    fn empty() -> Self {
        Self { format: FORMAT, spent: BTreeMap::new() }
    }

    fn read(path: &Path) -> Result<Self, LlmError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::empty()),
            read => read.map_err(|error| LlmError::file(path, error))?,
        };
        let damaged = |error| {
            let advice = "Delete it to count the budget from zero";
            LlmError::bad_file(path, format!("this note of spending is damaged ({error}). {advice}"))
        };
        let Header { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        LlmError::check_format(path, format, FORMAT)?;
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        let partial = path.with_added_extension("partial");
        fs::write(&partial, serde_json::to_vec_pretty(self)?)?;
        fs::rename(partial, path)
    }
}
