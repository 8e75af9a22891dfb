//! Errors and warnings, as those of `prelaunch/_errors.py`.

use std::fmt::Display;

use prelaunch_runner::{Error, ErrorKind};
use pyo3::prelude::*;

mod exceptions {
    pyo3::import_exception!(prelaunch._errors, InputError);
    pyo3::import_exception!(prelaunch._errors, UnfinishedError);
    pyo3::import_exception!(prelaunch._errors, BugError);
}

/// It needs no GIL.
pub fn to_python(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Input => input(error),
        ErrorKind::Bug => bug(error),
        _ => exceptions::UnfinishedError::new_err(escape_controls(&error.to_string())),
    }
}

/// A bad argument that the bindings themselves found.
pub fn input(message: impl Display) -> PyErr {
    exceptions::InputError::new_err(escape_controls(&message.to_string()))
}

pub fn bug(message: impl Display) -> PyErr {
    exceptions::BugError::new_err(escape_controls(&message.to_string()))
}

/// It fails if the user's filters turn warnings into errors.
pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import("prelaunch._errors")?.call_method1("warn", (escape_controls(message),)).map(drop)
}

/// A message may quote a server, and Python prints it to the terminal as it is.
fn escape_controls(message: &str) -> String {
    let obeyed = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    message.chars().map(|c| if obeyed(c) { c.escape_unicode().to_string() } else { c.into() }).collect()
}
