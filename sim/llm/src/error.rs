//! Why a call has no reply.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::{Endpoint, Limit};

/// No variant holds a secret or a control character from a server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LlmError {
    #[error(
        "model `{label}`: no reply is recorded for decision {number} of {vault} (seed {seed}) in {searched}. \
         A reply is reused only for the same prompt, settings and seed. Run without --offline to ask the model"
    )]
    NotRecorded { label: String, vault: String, number: u32, seed: u64, searched: String },

    #[error(
        "model `{label}`: what {file} holds for decision {number} of {vault} (seed {seed}) is a failure of the \
         server, and not the model's reply. Run without --offline to ask the model again"
    )]
    RecordedOutage { label: String, vault: String, number: u32, seed: u64, file: String },

    #[error(
        "model `{label}`: the budget of {limit} is spent{}. The replies so far are recorded: \
         raise model.{}.{} and run the command again to go on",
        if matches!(limit, Limit::Calls(_)) { "" } else { ", or too nearly so for the most that a call can take" },
        prelaunch_core::key_part(label),
        limit.key()
    )]
    BudgetSpent { label: String, limit: Limit },

    #[error("model `{label}`: the environment variable {variable} is unset or empty. Set it and run again")]
    MissingVariable { label: String, variable: String },

    #[error("model `{label}`: {problem}")]
    BadEndpoint { label: String, problem: String },

    #[error("model `{label}` at {url}: {problem}. {advice}. Replies already received are recorded")]
    Server { label: String, url: String, problem: String, advice: String },

    #[error("model `{label}`: `{command}` {problem}. Replies already received are recorded{stderr}")]
    Program { label: String, command: String, problem: String, stderr: String },

    #[error(
        "model `{label}`: the server cut the prompt short: it read {tokens} tokens of {bytes} bytes, and no \
         more of a longer prompt. Its reply was not recorded. Raise the server's context length \
         (OLLAMA_CONTEXT_LENGTH for Ollama), or shorten the prompt"
    )]
    PromptTruncated { label: String, tokens: u64, bytes: u64 },

    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },

    /// As against `File`, running again cannot help: it is missing, damaged or of another kind.
    #[error("{}: {problem}", path.display())]
    BadFile { path: PathBuf, problem: String },

    #[error(
        "{} has format {found}, and this version of prelaunch reads up to format {known}. Upgrade prelaunch",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u32, known: u32 },

    #[error("could not start the threads that call models: {0}")]
    Threads(String),

    #[error("the command stopped before this model call was answered")]
    Stopped,
}

impl LlmError {
    pub(crate) fn file(path: &Path, problem: impl Display) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn bad_file(path: &Path, problem: impl Display) -> Self {
        Self::BadFile { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn cannot_write(path: &Path, cause: impl Display) -> Self {
        let advice = "Check the disk's free space, then run the same command again";
        Self::file(path, format!("cannot write it: {cause}. {advice}"))
    }

    pub(crate) fn bad_endpoint(endpoint: &Endpoint, problem: impl Display) -> Self {
        Self::BadEndpoint { label: endpoint.label.clone(), problem: problem.to_string() }
    }

    pub(crate) fn check_format(path: &Path, found: u32, known: u32) -> Result<(), Self> {
        if found > known { Err(Self::NewerFormat { path: path.to_owned(), found, known }) } else { Ok(()) }
    }
}

/// Untrusted text as one bounded line that cannot drive a terminal.
pub(crate) fn printable(text: &str) -> String {
    const MAX_CHARS: usize = 400;
    let mut chars = text.trim().chars();
    let mut line = String::new();
    for c in chars.by_ref().take(MAX_CHARS) {
        match c {
            '"' | '\'' | '\\' => line.push(c),
            _ => line.extend(c.escape_debug()),
        }
    }
    if chars.next().is_some() {
        line.push('…');
    }
    line
}
