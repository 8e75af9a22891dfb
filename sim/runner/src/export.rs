//! `export`: stored results in formats for other uses. No model is asked.

use std::path::{Path, PathBuf};

use prelaunch_core::named_enum;
use prelaunch_results::export_replies;
use serde::Serialize;

use crate::Error;

const FORMAT: u32 = 1;

named_enum! {
    #[non_exhaustive]
    pub enum ExportFormat {
        /// Every reply that the result used, as a file for `model.NAME.replies`.
        Replies = "replies",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Exported {
    pub format: u32,
    pub path: PathBuf,
    pub records: usize,
    pub warnings: Vec<String>,
}

/// Each of `folders` holds the finished result of any command.
pub fn export(folders: &[PathBuf], format: ExportFormat, out: &Path) -> Result<Exported, Error> {
    let (records, warnings) = match format {
        ExportFormat::Replies => export_replies(folders, out)?,
    };
    Ok(Exported { format: FORMAT, path: out.to_owned(), records, warnings })
}
