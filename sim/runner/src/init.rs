//! `init`: a starter project, which runs as it is with no server.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use prelaunch_store::StoreError;

use crate::Error;

/// The prompts are the shipped ones themselves, since the samples answer no others.
const FILES: [(&str, &[u8]); 6] = [
    ("README.md", include_bytes!("starter/README.md")),
    (".gitignore", include_bytes!("starter/gitignore")),
    ("scenario.toml", include_bytes!("starter/scenario.toml")),
    ("prompts/compact.md", include_bytes!("../../../agents/prompts/compact.md")),
    ("prompts/fee-warning.md", include_bytes!("../../../agents/prompts/fee-warning.md")),
    ("samples.jsonl.zst", include_bytes!("../../../agents/samples/fee-warning.jsonl.zst")),
];

/// Writes a starter project, and gives the paths of its files. If one of them exists, it writes none.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let paths: Vec<PathBuf> = FILES.iter().map(|(name, _)| folder.join(name)).collect();
    let taken = paths.iter().filter(|path| path.symlink_metadata().is_ok());
    let taken: Vec<String> = taken.map(|path| path.display().to_string()).collect();
    if !taken.is_empty() {
        return Err(Error::input(format!(
            "nothing was written, since that would overwrite {}. Choose a new folder",
            taken.join(", ")
        )));
    }
    for path in paths.iter().filter_map(|path| path.parent()) {
        fs::create_dir_all(path).map_err(|cause| StoreError::BadPlace { path: path.to_owned(), cause })?;
    }
    for (path, (_, bytes)) in paths.iter().zip(FILES) {
        let mut file =
            File::create_new(path).map_err(|cause| StoreError::BadPlace { path: path.clone(), cause })?;
        file.write_all(bytes).map_err(|cause| StoreError::write(path, cause))?;
    }
    Ok(paths)
}
