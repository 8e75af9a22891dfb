//! How a command finds its result folder, claims it, and reuses the finished result that it may hold.

use std::collections::BTreeMap;
use std::io::ErrorKind::AlreadyExists;
use std::path::{Path, PathBuf};

use prelaunch_project::{Error, Options, Update, hash};
use prelaunch_store::{Folder, Inputs, StoreError};

use crate::rebuild::{rebuild, repeat};
use crate::{Damage, HasContents, Needed, Rebuild, VERSION};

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
/// If a complete result has lost files, `make` is given a [`Rebuild`] to make them again. `probed` is as in
/// [`crate::Contents::with_probe`]. Another version's folder is opened only if its result is complete, and gains no run.
pub fn reuse_or_make<D: HasContents>(
    path: &Path,
    inputs: &Inputs,
    probed: bool,
    options: &Options,
    make: impl FnOnce(&Folder, Option<&Rebuild<'_>>) -> Result<D, Error>,
) -> Result<Finished<D>, Error> {
    let warn = |warning: String| options.tell(Update::Warning(&warning));
    let complete = || D::read(path).map(|stored| stored.filter(D::is_complete));
    // A result that is damaged or too new counts, so that reading it again says what is wrong.
    let folder =
        Folder::claim_or_reopen(path, inputs, || !matches!(complete(), Ok(None))).map_err(|error| {
            let document = path.join(D::FILE);
            match error {
                StoreError::OtherVersion { .. } if !document.exists() => {
                    Error::input(format!("{} is missing, so {error}", document.display()))
                }
                _ => error.into(),
            }
        })?;
    if folder.version() != inputs.version {
        warn(format!(
            "prelaunch {} made this result, and this is {}. To run it with this version, give another --out",
            folder.version(),
            inputs.version
        ));
    }
    let Some(result) = complete()? else {
        let result = make(&folder, None)?;
        result.write(&folder)?;
        return Ok(Finished { result, folder: path.to_owned(), reused: false });
    };

    result.valuation_warning().into_iter().for_each(|warning| warn(warning.to_owned()));
    for table in result.rewrite_tables(&folder)? {
        warn(format!(
            "{} was missing or cut short, and is rebuilt from {}",
            path.join(table).display(),
            D::FILE
        ));
    }
    let contents = result.contents().with_probe(probed);
    let damage = contents.damage(path, Needed::Everything);
    if !damage.is_empty() {
        rebuild(&folder, inputs, &contents, &damage, make)?;
        warn(format!("{}. That is now rebuilt, and the result is the same", Damage::list(&damage, path)));
    } else if !options.policies.is_empty() {
        repeat(&folder, inputs, &contents, make)?;
    }
    Ok(Finished { result, folder: path.to_owned(), reused: damage.is_empty() && options.policies.is_empty() })
}

/// What a result folder is claimed for.
///
/// A later release knows the folder by its `parts`, so they must come from no `Debug` string.
pub fn folder_inputs(command: &str, options: &Options, mut parts: BTreeMap<String, String>) -> Inputs {
    parts.insert("chain".to_owned(), options.chain.name().to_owned());
    Inputs { command: command.to_owned(), version: VERSION.to_owned(), parts }
}

/// The version is in a default name, so that a new build never shows an old one's result unless it is asked to.
///
/// A policy has no hash, so each call with one gets the next folder that is free.
pub fn out_folder(options: &Options, name: &str, inputs: &Inputs) -> PathBuf {
    let default = || {
        let name = format!("{name}-{}", &hash(&format!("{inputs:?}"))[..8]);
        let output = Path::new("output");
        if options.policies.is_empty() {
            return output.join(name);
        }
        // Creating it is what keeps two calls apart. Any other failure is reported when it is claimed.
        _ = std::fs::create_dir_all(output);
        let is_taken =
            |path: &PathBuf| std::fs::create_dir(path).is_err_and(|error| error.kind() == AlreadyExists);
        (1..)
            .map(|number| output.join(format!("{name}-{number}")))
            .find(|path| !is_taken(path))
            .expect("one is free")
    };
    options.out.clone().unwrap_or_else(default)
}
