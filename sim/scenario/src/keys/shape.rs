//! A declaration as plain data, from which the JSON Schema and the reference page are made.

use serde_json::Value as Json;

/// All that a reader of the documentation needs to know about one key.
pub(crate) struct About {
    pub name: &'static str,
    /// Whole sentences, in Markdown.
    pub help: &'static str,
    pub shape: Shape,
    pub unset: Unset,
    /// The name given to [`Keys::and`](super::Keys::and), under which the reference page lists the key.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test makes the reference page"))]
    pub group: Option<&'static str>,
}

/// What happens when a key is left out.
pub(crate) enum Unset {
    Required,
    /// The default, as the resolved TOML would have it.
    Value(Json),
    /// A default that is not a fixed value, such as "the built-in prompt".
    Words(&'static str),
    Nothing,
}

/// The values that a key takes. A `String` describes them, as in "a percentage from 0% to 50%".
pub(crate) enum Shape {
    Number(String),
    Percentage(String),
    Time(String),
    Text(String),
    Switch,
    False,
    Keyword(Vec<&'static str>),
    /// One value may stand for a list of one.
    List(Box<Shape>),
    Either(Box<Shape>, Box<Shape>),
    Table(Vec<About>),
    /// A table whose keys are the user's own. The first field stands for such a key, as in `cohort.NAME`.
    Named(&'static str, Box<Shape>),
    FreeTable,
    Anything,
    /// That of the top-level key with this name.
    SameAs(&'static str),
    /// The documentation gives these words in place of the inner shape's description and keys.
    Called(String, Box<Shape>),
}

impl Shape {
    pub fn path() -> Self {
        Self::Text("a path".to_owned())
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn or(self, other: Self) -> Self {
        Self::Either(Box::new(self), Box::new(other))
    }

    pub fn named(self, placeholder: &'static str) -> Self {
        Self::Named(placeholder, Box::new(self))
    }

    pub fn called(self, words: impl Into<String>) -> Self {
        Self::Called(words.into(), Box::new(self))
    }

    /// Finishes the sentence "It takes".
    pub fn words(&self) -> String {
        match self {
            Self::Number(words)
            | Self::Percentage(words)
            | Self::Time(words)
            | Self::Text(words)
            | Self::Called(words, _) => words.clone(),
            Self::Switch => "`true` or `false`".to_owned(),
            Self::False => "`false`".to_owned(),
            Self::Keyword(names) => {
                let quoted: Vec<String> = names.iter().map(|name| format!("`\"{name}\"`")).collect();
                match quoted.split_last() {
                    Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
                    _ => quoted.concat(),
                }
            }
            Self::List(each) if matches!(**each, Self::Table(_)) => "a list of tables".to_owned(),
            Self::List(each) => format!("a list, in which each entry is {}", each.words()),
            Self::Either(first, second) => format!("{}, or {}", first.words(), second.words()),
            Self::Named(placeholder, each) => {
                format!("{} for each {}", each.words(), placeholder.to_lowercase())
            }
            Self::Table(_) => "a table".to_owned(),
            Self::FreeTable => "a table with any keys".to_owned(),
            Self::Anything => "any value".to_owned(),
            Self::SameAs(key) => format!("the same as the top-level `{key}`"),
        }
    }
}

/// A long whole number with `_` between its thousands, as TOML allows. Other text is left as it is.
pub(crate) fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    if text.len() > 4 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        (1..text.len()).rev().skip(2).step_by(3).for_each(|at| text.insert(at, '_'));
    }
    text
}
