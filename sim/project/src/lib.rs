//! Internal to prelaunch: what a command is given, read and checked.
//!
//! A [`Project`] is a scenario file with the files that it names, and has a [`Setup`] for each variant. Nothing here
//! runs a market, so stored results are opened with the same types.
//!
//! An [`LlmPolicy`] is one of a setup's prompts with its model. It turns what a vault sees into a [`Transcript`].

mod actions;
mod error;
mod hash;
mod invocation;
mod judge;
mod llm_policy;
mod local_paths;
mod options;
mod policies;
mod project;
mod prompt_identity;
mod quoting;
mod scratchpads;
mod setup;
mod transcript;

pub use actions::{ActionsWriter, StoredActions};
pub use error::{Error, ErrorKind};
pub use hash::{hash, hash_experiment, hash_file};
pub use invocation::Invocation;
pub use judge::{Asked, Hearing, Judge, Panel, Put, Ruling};
pub use llm_policy::{LlmPolicy, endpoint, harvest_candidate, has_program, wording_at};
pub use local_paths::{shareable_command, shareable_values, without_local_paths};
pub use options::{Chain, Options, Update};
pub use policies::{GivenPolicy, Policies, PolicySource};
pub use project::Project;
pub use prompt_identity::{normal_identity, prompt_identity};
pub use quoting::{escape_markdown, set_flag, shell_quote};
pub use scratchpads::Scratchpads;
pub use setup::{AgentFiles, Setup};
pub use transcript::{REPLY_RULES, ReplySource, Transcript, raw_text};
