//! `prompt`: what one vault is sent at one poll.

use std::path::Path;

pub use prelaunch_plan::{PromptDiff, PromptQuery, PromptView};

use crate::{Error, Options};

/// Renders a prompt at a real state of the market. It calls no model, and writes nothing.
pub fn prompt(scenario: &Path, query: &PromptQuery, options: &Options) -> Result<PromptView, Error> {
    prelaunch_plan::prompt(scenario, query, options)
}
