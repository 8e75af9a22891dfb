//! The name of a metric that a scenario defines.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Each distinct name is kept for the life of the process, so that a custom metric is as cheap to copy as any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CustomName(&'static str);

impl CustomName {
    #[doc(hidden)]
    pub const LONGEST: usize = 64;

    /// `None` unless it is a letter and then letters, digits, `_` or `-`. Such a name is safe in any file or command.
    #[doc(hidden)]
    pub fn new(name: &str) -> Option<Self> {
        let is_plain = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
            && name.chars().count() <= Self::LONGEST;
        is_plain.then(|| Self(kept(name)))
    }

    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

/// The process's one copy of this text.
pub(crate) fn kept(text: &str) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = known.get(text).copied().unwrap_or_else(|| text.to_owned().leak());
    known.insert(kept);
    kept
}
