//! Results as people read them.

mod agents;
mod alerts;
mod comparison;
mod decision;
mod fit;
mod gates;
mod habits;
mod measurement;
mod probe;
mod strategies;
mod stress;
mod summary;
mod sweep;
pub mod text;
mod trace;
mod why;

pub use agents::agents;
pub use comparison::comparison;
pub use decision::decision;
pub use fit::fit;
pub use gates::gate_finding;
pub use measurement::measurement;
pub use probe::probe;
pub use stress::stress;
pub use summary::summary;
pub use sweep::sweep;
pub use trace::trace_row;
pub use why::why;
