//! Internal to prelaunch: policies, prompt rendering and reply parsing

mod label;
mod lookups;
mod pattern;
pub mod policy;
mod prompt;
mod quotes;
mod reply;
pub mod rules;
mod script;
pub mod surrogate;
mod tools;

pub use label::{JudgedNote, is_readable, labels};
pub use lookups::Lookups;
pub use prompt::custom::{CustomMetrics, Score, Scored, Seen};
pub use prompt::edits::{Edit, EditKind, Edits};
pub use prompt::{
    Prompt, PromptError, PromptFiles, Rendered, context, observation_json, some_context, worded_strategies,
};
pub use quotes::{ask_for_quote, take_quote};
pub use reply::{choice_of_tool, parse_own_reply, parse_reply, text_without_reasoning};
pub use script::ScriptCursor;
pub use surrogate::{Profile, ProfileError, Surrogate};
pub use tools::decision_request;
