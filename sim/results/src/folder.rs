//! How a command finds its result folder, claims it, and reuses the finished result that it may hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use prelaunch_project::{Error, Options, Update, hash};
use prelaunch_store::{Folder, Inputs};

use crate::{Document, VERSION};

/// A command's result, and where it is stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished<T> {
    pub result: T,
    pub folder: PathBuf,
    /// The folder held the finished result already, so nothing ran.
    pub reused: bool,
}

/// Claims the folder for these inputs, and gives the complete result that it holds, or else stores what `make` gives.
///
/// Another version's folder is opened only if its result is complete, so nothing is ever added to it.
pub fn reuse_or_make<D: Document>(
    path: &Path,
    inputs: &Inputs,
    on_update: &dyn Fn(Update<'_>),
    make: impl FnOnce(&Folder) -> Result<D, Error>,
) -> Result<Finished<D>, Error> {
    let complete = || D::read(path).map(|stored| stored.filter(D::is_complete));
    // A result that is damaged or too new counts, so that reading it again says what is wrong.
    let folder = Folder::claim_or_reopen(path, inputs, || !matches!(complete(), Ok(None)))?;
    if folder.version() != inputs.version {
        on_update(Update::Warning(&format!(
            "prelaunch {} made this result, and this is {}. To run it with this version, give another --out",
            folder.version(),
            inputs.version
        )));
    }
    if let Some(result) = complete()? {
        result.valuation_warning().into_iter().for_each(|warning| on_update(Update::Warning(warning)));
        return Ok(Finished { result, folder: path.to_owned(), reused: true });
    }
    let result = make(&folder)?;
    result.write(&folder)?;
    Ok(Finished { result, folder: path.to_owned(), reused: false })
}

/// What a result folder is claimed for.
///
/// A later release knows the folder by its `parts`, so they must come from no `Debug` string.
pub fn folder_inputs(command: &str, options: &Options, mut parts: BTreeMap<String, String>) -> Inputs {
    parts.insert("chain".to_owned(), options.chain.name().to_owned());
    Inputs { command: command.to_owned(), version: VERSION.to_owned(), parts }
}

/// The version is in a default name, so that a new build never shows an old one's result unless it is asked to.
pub fn out_folder(options: &Options, name: &str, inputs: &Inputs) -> PathBuf {
    let default = || Path::new("output").join(format!("{name}-{}", &hash(&format!("{inputs:?}"))[..8]));
    options.out.clone().unwrap_or_else(default)
}
