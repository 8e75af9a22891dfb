//! Why a command has no result.

use std::fmt::Display;

use prelaunch_llm::LlmError;
use prelaunch_store::StoreError;

/// It displays as a message that says what happened, where, and what to do next.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Bad arguments or input. Nothing ran.
    Input,
    /// It could not finish. The same command goes on from where it stopped.
    Unfinished,
    /// An invariant broke. The message has the seed.
    Bug,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self { kind, message: message.strip_prefix("error: ").unwrap_or(&message).to_owned() }
    }

    #[doc(hidden)]
    pub fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    #[doc(hidden)]
    pub fn unfinished(message: impl Display) -> Self {
        Self::new(ErrorKind::Unfinished, message)
    }

    #[doc(hidden)]
    pub fn bug(message: impl Display) -> Self {
        Self::new(ErrorKind::Bug, message)
    }
}

impl From<prelaunch_scenario::ScenarioError> for Error {
    fn from(error: prelaunch_scenario::ScenarioError) -> Self {
        Self::input(error)
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        if error.is_input() { Self::input(error) } else { Self::unfinished(error) }
    }
}

impl From<LlmError> for Error {
    fn from(error: LlmError) -> Self {
        match error {
            LlmError::MissingVariable { .. }
            | LlmError::BadEndpoint { .. }
            | LlmError::BadFile { .. }
            | LlmError::NewerFormat { .. } => Self::input(error),
            _ => Self::unfinished(error),
        }
    }
}
