//! Learning vaults inside the crowd.
//!
//! The learners are one cohort, all polled in the same second. An [`Episode`] stands just before those polls, so
//! what it shows is what they see. A step answers them, and runs the engine on to their next ones.

mod conversation;
mod earnings;
mod episode;
mod host;
mod learners;
mod saving;
mod source;
mod spec;
mod text;
mod view;

pub use episode::{Episode, Extent};
pub use host::Report;
pub use source::{EnvSource, Variety};
pub use spec::{EnvSpec, Mode, Settings};
