//! Makes again the files that a finished result has lost.
//!
//! They are made in a scratch folder, and copied only if they give the stored result. So a failure changes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use prelaunch_project::{Error, ErrorKind};
use prelaunch_store::{Folder, Inputs, copy};

use crate::{Contents, Damage, HasContents};

/// Tells a command that it works in a scratch folder, and which of its runs it need not do.
pub struct Rebuild<'a> {
    folder: &'a Path,
    /// Runs' folders and files, relative to `folder`.
    lost: BTreeSet<&'a Path>,
}

impl Rebuild<'_> {
    /// Where the run for this place is stored, if it is whole.
    pub fn kept_run(&self, place: &Path) -> Option<PathBuf> {
        (!self.lost.contains(place)).then(|| self.folder.join(place))
    }
}

/// An error names the damage, and says why it stays.
pub(crate) fn rebuild<D: HasContents>(
    folder: &Folder,
    inputs: &Inputs,
    stored: &Contents,
    damage: &[Damage],
    make: impl FnOnce(&Folder, Option<&Rebuild<'_>>) -> Result<D, Error>,
) -> Result<(), Error> {
    let (path, list) = (folder.path(), Damage::list(damage, folder.path()));
    if folder.version() != inputs.version {
        return Err(Error::input(format!(
            "{list}. Only prelaunch {}, which made this result, can rebuild that, and this is {}. Restore it from a \
             copy, or give another --out: recorded replies are still reused",
            folder.version(),
            inputs.version
        )));
    }
    let refusal = |cause: &str| {
        // Any later sentence is advice for a command that may call models.
        let cause = cause.split(". ").next().unwrap_or(cause);
        Error::input(format!(
            "{list}. That could not be rebuilt from recorded replies: {cause}. Restore it from a copy, or delete {} and \
             give the command again, which may ask the model anew",
            path.join(D::FILE).display()
        ))
    };
    let plan = Rebuild { folder: path, lost: damage.iter().map(Damage::part).collect() };
    folder.with_scratch(inputs, |scratch| {
        let made = make(scratch, Some(&plan)).map_err(|error| refusal(&error.to_string()))?.contents();
        if let Some(failure) = &made.failure {
            return Err(refusal(failure));
        }
        if (&made.runs, &made.findings) != (&stored.runs, &stored.findings) {
            return Err(refusal("the replies that are recorded now give another result"));
        }
        Ok(plan.lost.iter().try_for_each(|part| copy(&scratch.path().join(part), &path.join(part)))?)
    })?
}

/// A result that policies made stands only if they make it again.
pub(crate) fn repeat<D: HasContents>(
    folder: &Folder,
    inputs: &Inputs,
    stored: &Contents,
    make: impl FnOnce(&Folder, Option<&Rebuild<'_>>) -> Result<D, Error>,
) -> Result<(), Error> {
    let plan = Rebuild { folder: folder.path(), lost: BTreeSet::new() };
    match folder.with_scratch(inputs, |scratch| make(scratch, Some(&plan)))? {
        Ok(made) if made.contents().runs == stored.runs => Ok(()),
        // A model's reply is unrecorded only if the market has gone another way.
        Err(error) if error.kind() != ErrorKind::Unfinished => Err(error),
        _ => Err(Error::input(format!(
            "{} holds the result of a policy that acted otherwise, and nothing is overwritten. Give another `out`, or \
             leave it out for a new folder at each call",
            folder.path().display()
        ))),
    }
}
