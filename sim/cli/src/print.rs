//! Results as people read them.

mod agents;
mod alerts;
mod comparison;
mod confirmation;
mod decision;
mod fit;
mod gates;
mod habits;
mod probe;
mod summary;
mod sweep;
pub mod text;

pub use agents::agents;
pub use comparison::comparison;
pub use decision::decision;
pub use fit::fit;
pub use gates::gate_finding;
pub use probe::probe;
pub use summary::summary;
pub use sweep::sweep;
