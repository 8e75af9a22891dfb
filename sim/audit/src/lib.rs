//! Internal to prelaunch: a second, plain derivation of a stored run's results.
//!
//! It follows `docs/concepts/market.md` and `docs/reference/metrics.md`, and is worth something only while it shares no code with what
//! it checks. So it repeats on purpose what `sim/pool`, `sim/market`, `sim/engine` and `sim/analysis` do, in the
//! simplest way that is fast enough. When a rule changes, change it here from the docs, and not by copying.

mod bots;
mod decisions;
mod disagreement;
mod document;
mod evm;
mod fees;
mod folder;
mod gas;
mod history;
mod hook;
mod ledger;
mod metrics;
mod opening;
mod pool;
mod replay;
mod replies;
mod sample;
mod schedule;
mod summary;
mod timeline;
mod violations;

use std::collections::BTreeMap;

use prelaunch_core::Time;
use prelaunch_scenario::Trace;
use serde::Serialize;

pub use disagreement::Disagreement;
pub use folder::{Run, Unauditable};
pub use sample::SampledDecision;

const FORMAT: u32 = 1;

/// What `audit --json` prints. `docs/reference/audit.md` describes its fields.
#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub passed: bool,
    pub description: Option<String>,
    pub trace: Trace,
    pub disagreement: Option<Disagreement>,
    /// All of these are empty unless it passed.
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub checked: Counts,
    pub warnings: Vec<String>,
    pub not_checked: Vec<String>,
    /// The whole market's, as recomputed.
    pub metrics: BTreeMap<&'static str, Option<f64>>,
    pub sample: Vec<SampledDecision>,
}

/// How much was compared.
#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub decisions: u64,
    pub transactions: u64,
    pub balances: u64,
    pub replies: u64,
    /// Values in `summary.json` and `timeline.json`.
    pub figures: u64,
}

impl Run {
    /// Stops at the first disagreement. `reached` is told of each simulated hour.
    pub fn audit(self, reached: impl FnMut(Time)) -> Audit {
        let (findings, disagreement) = match replay::replay(&self, reached) {
            Ok(findings) => (findings, None),
            Err(disagreement) => (Findings::default(), Some(disagreement)),
        };
        Audit {
            format: FORMAT,
            passed: disagreement.is_none(),
            description: self.scenario.description,
            trace: self.scenario.trace,
            disagreement,
            findings,
        }
    }
}
