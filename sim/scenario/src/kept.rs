//! The files that a scenario was loaded from, kept so that it can be loaded again without them.
//!
//! An environment loads its scenario for each episode, perhaps in another process. Files are named in many places, in
//! this crate and others, and all are read through `text`, which asks here first.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct KeptFiles {
    /// The absolute path of each file that a key named, by the path as it was given.
    pub places: BTreeMap<PathBuf, PathBuf>,
    pub texts: BTreeMap<PathBuf, Arc<str>>,
}

thread_local! {
    static IN_USE: RefCell<Option<KeptFiles>> = const { RefCell::new(None) };
}

impl KeptFiles {
    /// While `load` runs, this thread reads these files from memory, and adds any other that it reads.
    pub fn using<T>(&mut self, load: impl FnOnce() -> T) -> T {
        /// Takes them back after a panic too.
        struct Lent<'a>(&'a mut KeptFiles);

        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                *self.0 = IN_USE.take().unwrap_or_default();
            }
        }

        IN_USE.set(Some(std::mem::take(self)));
        let _lent = Lent(self);
        load()
    }
}

pub(crate) fn text<E>(path: &Path, read: impl FnOnce() -> Result<String, E>) -> Result<String, E> {
    entry(|files| &mut files.texts, path, || read().map(Arc::from)).map(|text| text.to_string())
}

pub(crate) fn place<E>(path: &Path, find: impl FnOnce() -> Result<PathBuf, E>) -> Result<PathBuf, E> {
    entry(|files| &mut files.places, path, find)
}

fn entry<T: Clone, E>(
    map: fn(&mut KeptFiles) -> &mut BTreeMap<PathBuf, T>,
    path: &Path,
    fetch: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    IN_USE.with_borrow_mut(|files| match files.as_mut().map(map) {
        None => fetch(),
        Some(map) if map.contains_key(path) => Ok(map[path].clone()),
        Some(map) => fetch().inspect(|value| _ = map.insert(path.to_owned(), value.clone())),
    })
}
