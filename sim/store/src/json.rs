//! How a result is written as JSON, in its file and on the terminal alike.

use std::io::{self, Cursor, Write};
use std::path::Path;

use serde::Serialize;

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
