//! Finds a template's tags. MiniJinja's own syntax tree is not a stable interface, and little of it is needed.

use std::ops::Range;

use regex::{Captures, Regex};

use crate::pattern::pattern;

pub const STRING: &str = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;

/// A `{% statement %}`, a `{{ value }}`, or a stretch of text that is not blank.
#[derive(Debug)]
pub struct Tag {
    pub kind: TagKind,
    /// What is between the delimiters, with each string emptied.
    pub code: String,
    pub span: Range<usize>,
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagKind {
    Statement,
    Value,
    Text,
}

impl Tag {
    /// The names in its code, in order.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    /// A statement's first word. It is empty for other tags.
    pub fn keyword(&self) -> &str {
        self.words().next().filter(|_| self.kind == TagKind::Statement).unwrap_or_default()
    }

    /// The name of the block that it opens.
    pub fn block(&self) -> Option<&str> {
        self.words().nth(1).filter(|_| self.keyword() == "block")
    }
}

/// Matches each comment, `raw` block, `value`, `statement` and stretch of `text`, and passes over only white space.
pub fn pieces() -> &'static Regex {
    const RAW: &str = r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}";
    pattern!(
        r"(?sx) \{{\#.*?\#\}} | (?<raw>{RAW})
        | \{{\{{ (?<value>(?:{STRING}|.)*?) \}}\}} | \{{% (?<statement>(?:{STRING}|.)*?) %\}}
        | (?<text>[^\s{{][^{{]* | \{{)"
    )
}

/// What is outside every tag, comment and raw block. Each of those leaves a space.
pub fn plain_text(text: &str) -> String {
    pieces()
        .replace_all(text, |found: &Captures<'_>| {
            found.name("text").map_or(" ", |text| text.as_str()).to_owned()
        })
        .into_owned()
}

/// The tags are right only if `text` is valid MiniJinja.
pub fn scan(text: &str) -> Vec<Tag> {
    let strings = pattern!("(?s){STRING}");
    let (mut line, mut counted) = (1, 0);
    let tag = |found: Captures<'_>| {
        let span = found.get(0)?.range();
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let (kind, code) = match (found.name("statement"), found.name("value")) {
            (Some(code), _) => (TagKind::Statement, code.as_str()),
            (_, Some(code)) => (TagKind::Value, code.as_str()),
            _ => found.name("raw").or(found.name("text")).map(|_| (TagKind::Text, ""))?,
        };
        let code = strings.replace_all(code.trim_matches(['-', '+']).trim(), "\"\"").into_owned();
        Some(Tag { kind, code, span, line })
    };
    pieces().captures_iter(text).filter_map(tag).collect()
}

/// Where the file name lies in a tag that extends, includes or imports, if it is one plain string.
pub fn literal_name(text: &str, tag: &Tag) -> Option<Range<usize>> {
    let name = pattern!(
        r#"^\{{%[-+]?\s*\w+\s*("[^"\\]*"|'[^'\\]*')\s*(?:(?:as|import|with|without|ignore)\b|[-+]?%\}})"#
    );
    let quoted = name.captures(&text[tag.span.clone()])?.get(1)?;
    Some(tag.span.start + quoted.start() + 1..tag.span.start + quoted.end() - 1)
}
