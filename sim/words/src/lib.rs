//! Internal to prelaunch: metrics and numbers in plain words, which the terminal, the report and a pull request share.

mod definition;
pub mod figures;
pub mod glossary;
pub mod scales;

pub use definition::{Definition, DefinitionKind};
