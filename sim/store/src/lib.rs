//! Internal to prelaunch: result folders, format versions and the file of events.
//!
//! Every file appears whole or not at all, and names its format version. `docs/reference/formats.md` describes them.

mod atomic;
mod copy;
mod document;
mod error;
mod events;
mod folder;
mod json;
mod parquet_writer;
mod table;
mod whole;

pub use atomic::{AtomicFile, write_atomically};
pub use copy::{copy, is_scratch};
pub use document::read_document;
pub use error::StoreError;
pub use events::{EventWriter, read_events};
pub use folder::{Folder, INPUTS, Inputs};
pub use json::{write_document, write_json};
pub use parquet_writer::ParquetWriter;
pub use table::{Cells, Table};
pub use whole::FileKind;
