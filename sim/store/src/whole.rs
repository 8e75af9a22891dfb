//! Whether a stored file is whole, as far as its own format can tell.

use std::fs::File;
use std::io;
use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde::de::IgnoredAny;

use crate::read_events;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Json,
    Zstd,
    Events,
    /// Text with at least so many lines.
    Lines(usize),
    /// A table with at least so many rows.
    Csv(usize),
    Parquet(usize),
}

impl FileKind {
    /// False too for a file that is missing or cannot be read.
    pub fn is_whole(self, path: &Path) -> bool {
        path.is_file() && self.check(path).unwrap_or(false)
    }

    fn check(self, path: &Path) -> Result<bool, Box<dyn std::error::Error>> {
        Ok(match self {
            Self::Json => {
                let text = std::fs::read_to_string(path)?;
                serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).is_ok()
            }
            // Reading to the end is what checks the checksum.
            Self::Zstd => io::copy(&mut zstd::Decoder::new(File::open(path)?)?, &mut io::sink())? > 0,
            Self::Events => read_events(path).is_ok(),
            Self::Lines(lines) => {
                let text = std::fs::read_to_string(path)?;
                text.ends_with('\n') && text.lines().count() >= lines
            }
            Self::Csv(rows) => {
                let bytes = std::fs::read(path)?;
                let mut table = csv::Reader::from_reader(&bytes[..]);
                let found = table.records().try_fold(0, |found, row| row.map(|_| found + 1))?;
                bytes.ends_with(b"\n") && found >= rows
            }
            Self::Parquet(rows) => {
                let file = SerializedFileReader::new(File::open(path)?)?;
                file.metadata().file_metadata().num_rows() >= rows.try_into()?
            }
        })
    }
}
