//! Internal to prelaunch: one run, from its setup to its folder.
//!
//! The engine never calls a model or writes a file. The drivers here do both for it: [`run_into`] for a real run, and
//! [`dry_run`] for one that spends and stores nothing.

mod batches;
mod cores;
mod coverage;
mod dry_run;
mod engine;
mod in_flight;
mod judging;
mod remote;
mod run;
mod scoring;
mod session;
mod simulation;
mod sinks;

pub use batches::Batches;
pub use cores::{Core, Cores};
pub use coverage::coverage_warnings;
pub use dry_run::{AnswerSource, DryRun, awaits_fit, dry_run};
pub use engine::{policies, start_engine};
pub use judging::{Judging, invalid_rulings_warning};
pub use remote::{Download, RemoteRun, RunBundle};
pub use run::{progress_steps, run_into, run_unstored, run_within, stopped};
pub use scoring::Scoring;
pub use session::{Session, live_client, offline_client};
pub use simulation::{NoHost, Simulation};
