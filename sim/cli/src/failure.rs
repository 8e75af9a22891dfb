//! How a command fails, and with which exit code.

use std::io::{self, Write};

use prelaunch_runner::{Error, ErrorKind};

use crate::print::text::escape_controls;

pub enum Failure {
    Runner(Error),
    /// A bad argument that the command itself found.
    Input(String),
    /// The result was printed, and cannot be used.
    Invalid(String),
    /// A gate, audit or verification did not pass.
    NotPassed(String),
    Output(io::Error),
    /// Its own message has been printed.
    Panic,
}

impl Failure {
    /// Says what went wrong, and gives the exit code.
    pub fn report(self) -> u8 {
        let (code, message) = match self {
            Self::Runner(error) if error.kind() == ErrorKind::Input => (2, error.to_string()),
            Self::Runner(error) => (3, error.to_string()),
            Self::Input(reason) => (2, reason),
            Self::NotPassed(reason) => (1, reason),
            Self::Invalid(reason) => (3, format!("the result is invalid: {reason}")),
            // The reader, such as `head`, has all that it wants.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
            Self::Output(error) => (3, format!("cannot write the output: {error}")),
            Self::Panic => {
                (3, "this is a bug in prelaunch; please report it with the lines above".to_owned())
            }
        };
        _ = writeln!(io::stderr(), "error: {}", escape_controls(&message));
        code
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Runner(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
