//! Dotted scenario keys, written so that `--set` reads them back.

use std::borrow::Cow;

/// A name as one part of a dotted key. It is in quotes if it would otherwise be read as something else.
pub fn key_part(name: &str) -> Cow<'_, str> {
    if !name.contains(['.', '=']) && !name.starts_with(['"', '\'']) && name.trim() == name {
        return name.into();
    }
    let mark = if name.contains('"') { '\'' } else { '"' };
    format!("{mark}{name}{mark}").into()
}

/// Such as `cohort."v1.2".vaults`.
pub fn dotted_key(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| key_part(name.as_ref())).collect::<Vec<_>>().join(".")
}
