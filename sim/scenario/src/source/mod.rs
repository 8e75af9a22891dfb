//! Layers of settings as trees, in which every key and value knows where it was written.

mod file;
mod set;
mod syntax;
mod tree;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use file::{from_file, from_text};
pub use set::set_value;
pub(crate) use set::{dotted, from_set, split_key};
pub(crate) use syntax::{CURLY_QUOTES, has_comma_between_digits};
pub(crate) use tree::{Entries, Node, Value};

/// A file, or one `--set`.
pub(crate) struct Source {
    pub name: String,
    /// What the paths in it are relative to.
    pub folder: PathBuf,
    pub text: String,
}

#[derive(Clone)]
pub(crate) struct Origin {
    pub source: Arc<Source>,
    span: Range<usize>,
}

pub(crate) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// The part of `text` that the origin covers.
    pub span: Range<usize>,
}

impl Origin {
    fn new(source: &Arc<Source>, span: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(span.start);
        Self { source: source.clone(), span: start..source.text.ceil_char_boundary(span.end.max(start)) }
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    /// The line on which it starts.
    pub fn line(&self) -> Line<'_> {
        let all = &self.source.text;
        let start = all[..self.span.start].rfind('\n').map_or(0, |at| at + 1);
        let text = all[start..].split('\n').next().unwrap_or_default();
        let span = self.span.start - start..text.len().min(self.span.end - start);
        Line { number: all[..start].matches('\n').count() + 1, text, span }
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.span == other.span
    }
}
