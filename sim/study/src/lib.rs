//! Internal to prelaunch: experiments, from a design through its runs to its estimates.
//!
//! `compare`, `sweep` and the CI check each describe the runs that they need, and one `executor` does them. `probe` and
//! `fitting` give fitted agents their profiles, and `budget` refuses beforehand what cannot be paid for.

mod alerts;
mod budget;
mod compare;
mod decision;
mod executor;
mod fit;
mod fitting;
mod forecast;
mod fresh;
mod gates;
mod judge;
mod label;
mod measure;
mod probe;
mod single_run;
mod stored_runs;
mod stress;
mod sweep;
mod why;

pub use budget::{MinimumSpend, Survey, minimum_spend};
pub use compare::{ExperimentOutcome, compare, run_experiment};
pub use executor::Cluster;
pub use fit::fit;
pub use fitting::fits::Fits;
pub use fitting::refits::RESAMPLES;
pub use fitting::samples::SAMPLES;
pub use fitting::sampling_plan::{needs_fit, planned_calls};
pub use fitting::shown::was_shown;
pub use fitting::verdicts::check_experiment;
pub use forecast::{Forecast, forecast};
pub use gates::gated_variants;
pub use label::{LabelQuery, label};
pub use measure::{MeasureQuery, measure};
pub use probe::probe;
pub use single_run::run;
pub use stress::{StressQuery, search, stress};
pub use sweep::{Selection, check_grid, merge, sweep};
pub use why::{WhyQuery, why};
