//! Learning vaults inside the crowd.
//!
//! The learners are one cohort, all polled in the same second. An [`Episode`] stands just before those polls, so
//! what it shows is what they see. A step answers them, and runs the engine on to their next ones.

mod action;
mod earnings;
mod episode;
mod spec;
mod text;

pub use action::numeric_action;
pub use episode::{Episode, Report};
pub use spec::{EnvSpec, Mode, Settings, check_penalty};
