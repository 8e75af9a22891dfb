//! What is wrong with a prompt, where, and what to do about it.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PromptError {
    pub file: String,
    pub line: Option<usize>,
    pub problem: String,
    pub help: Option<String>,
}

impl PromptError {
    pub(super) fn new(file: impl fmt::Display, line: Option<usize>, problem: impl Into<String>) -> Self {
        Self { file: file.to_string(), line, problem: problem.into(), help: None }
    }

    /// On one line, without the help.
    pub fn summary(&self) -> String {
        Self { help: None, ..self.clone() }.to_string()
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for PromptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", self.file, self.problem)?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}
