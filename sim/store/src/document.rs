//! JSON documents that name their format version.

use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::StoreError;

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
