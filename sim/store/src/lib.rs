//! Internal to prelaunch: result folders, format versions and the file of events.
//!
//! Every file appears whole or not at all, and names its format version. `docs/reference/formats.md` describes them.

mod atomic;
mod document;
mod error;
mod events;
mod folder;
mod parquet_writer;
mod table;

pub use atomic::{AtomicFile, write_atomically};
pub use document::read_document;
pub use error::StoreError;
pub use events::{EventWriter, read_events};
pub use folder::{Folder, Inputs};
pub use parquet_writer::ParquetWriter;
pub use table::{Cells, Table};
