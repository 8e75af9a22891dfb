//! `events.parquet`: a run's events, one to a row, in columns that need no decoder.
//!
//! To add a column or a kind of event, name it in `batch`, put it in `encode`, get it in `decode` and describe
//! it in `docs/reference/formats.md`. A column that an older file lacks reads as null.

mod batch;
mod column;
mod decode;
mod encode;
mod header;
mod page;
mod reader;
mod seal;
mod sink;
mod spool;
#[cfg(test)]
mod tests;
mod value;
mod writer;

pub use reader::read_events;
pub use writer::EventWriter;
