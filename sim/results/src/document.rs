//! The JSON file that says what a result folder holds.

use std::path::Path;

use prelaunch_project::Error;
use prelaunch_store::{Folder, read_document, write_document};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A command writes its document last, so a folder that has one has the rest of the result too.
pub trait Document: Serialize + DeserializeOwned {
    /// Its name in the result folder.
    const FILE: &str;
    /// The newest version of its format.
    const FORMAT: u32;

    /// `None` if the folder holds none.
    fn read(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(read_document(&folder.join(Self::FILE), Self::FORMAT)?)
    }

    fn write(&self, folder: &Folder) -> Result<(), Error> {
        write_json(folder, Self::FILE, self)
    }

    /// False if it lacks runs, which giving its command again would add.
    fn is_complete(&self) -> bool {
        true
    }

    /// Present if it holds returns that an earlier release valued in another way.
    fn valuation_warning(&self) -> Option<&'static str> {
        None
    }
}

pub(crate) fn write_json(folder: &Folder, name: &str, document: &impl Serialize) -> Result<(), Error> {
    Ok(write_document(&folder.path().join(name), document)?)
}
