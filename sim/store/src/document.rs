//! JSON documents that name their format version.

use std::io::{self, Cursor, ErrorKind, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AtomicFile, StoreError};

/// Nobody reads more by eye, and the indentation would be half of it.
const MOST_INDENTED_BYTES: usize = 256 << 10;

/// Indented if it is small, and otherwise on one line, which is never held in memory whole.
pub fn write_json(mut out: impl Write, document: &impl Serialize) -> io::Result<()> {
    let mut room = Cursor::new(vec![0; MOST_INDENTED_BYTES].into_boxed_slice());
    match serde_json::to_writer_pretty(&mut room, document) {
        Ok(()) => out.write_all(&room.get_ref()[..room.position() as usize]),
        Err(_) => Ok(serde_json::to_writer(out, document)?),
    }
}

/// Replaces the file at `path`, whose folder must exist.
pub fn write_document(path: &Path, document: &impl Serialize) -> Result<(), StoreError> {
    let mut file = AtomicFile::create(path)?;
    let written = write_json(&mut file, document).and_then(|()| writeln!(file));
    written.map_err(|cause| StoreError::write(path, cause))?;
    file.commit()
}

/// Reads a JSON object that has an integer `format`, or gives `None` if there is no such file.
pub fn read_document<T: DeserializeOwned>(path: &Path, newest_format: u32) -> Result<Option<T>, StoreError> {
    match std::fs::read(path) {
        Ok(json) => parse_document(path, &json, newest_format).map(Some),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(StoreError::read(path, cause)),
    }
}

/// The version is checked before the shape, so that a newer document is not taken for a damaged one.
pub(crate) fn parse_document<T: DeserializeOwned>(
    path: &Path,
    json: &[u8],
    newest: u32,
) -> Result<T, StoreError> {
    /// The rest is skipped, since as a `Value` it would take ten times the file's size in memory.
    #[derive(Deserialize)]
    struct Header {
        #[serde(default)]
        format: Value,
    }

    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let damaged = |fault| StoreError::damaged(path, fault);
    match serde_json::from_slice::<Header>(json).map_err(damaged)?.format.as_u64() {
        None | Some(0) => Err(StoreError::damaged(path, "it names no format version")),
        Some(found) if found > newest.into() => {
            Err(StoreError::NewerFormat { path: path.to_owned(), found, newest })
        }
        Some(_) => serde_json::from_slice(json).map_err(damaged),
    }
}
