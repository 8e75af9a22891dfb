//! Internal to prelaunch: what a command is given, read and checked.
//!
//! A [`Project`] is a scenario file with the files that it names, and has a [`Setup`] for each variant. Nothing here
//! runs a market, so stored results are opened with the same types.

mod asker;
mod error;
mod hash;
mod options;
mod project;
mod prompt_identity;
mod setup;

pub use asker::{Asker, endpoint, harvest_candidate};
pub use error::{Error, ErrorKind};
pub use hash::{hash, hash_experiment, hash_file};
pub use options::{Chain, Options, Update};
pub use project::Project;
pub use prompt_identity::prompt_identity;
pub use setup::{AgentFiles, Setup};
