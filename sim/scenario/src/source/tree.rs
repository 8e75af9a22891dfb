//! One layer's settings, and how a later layer is laid over them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use toml::de::{DeTable, DeValue};

use super::{Origin, Source};
use crate::error::Result;
use crate::{ScenarioError, limits};

#[derive(Clone)]
pub(crate) struct Node {
    /// Where its key was written. An entry of a list has none, and repeats `origin`.
    pub key: Origin,
    pub origin: Origin,
    pub value: Value,
}

#[derive(Clone)]
pub(crate) enum Value {
    /// A string, or a date as it was written.
    Text(String),
    /// In decimal, and still text, so that amounts can be read exactly.
    Number(String),
    Bool(bool),
    List(Vec<Node>),
    Table(Entries),
}

/// In the order in which they were written.
pub(crate) type Entries = IndexMap<String, Node>;

impl Node {
    pub(super) fn new(origin: Origin, value: Value) -> Self {
        Self { key: origin.clone(), origin, value }
    }

    /// A number or a text that no file holds, under this node's key.
    pub fn with_value(&self, value: Value) -> Self {
        let (Value::Number(text) | Value::Text(text)) = &value else { return Self { value, ..self.clone() } };
        let source = Source { name: "<range>".to_owned(), folder: PathBuf::new(), text: text.clone() };
        Self { key: self.key.clone(), origin: Origin::new(&Arc::new(source), 0..text.len()), value }
    }

    /// An empty table, which stands for one that the scenario leaves out.
    pub fn absent() -> &'static Self {
        static ABSENT: LazyLock<Node> = LazyLock::new(|| {
            let source = Source { name: String::new(), folder: PathBuf::new(), text: String::new() };
            Node::new(Origin::new(&Arc::new(source), 0..0), Value::Table(Entries::new()))
        });
        &ABSENT
    }

    pub fn is_absent(&self) -> bool {
        std::ptr::eq(self, Self::absent())
    }

    /// Tables merge, and anything else replaces what was there.
    pub fn merge(&mut self, later: &Node) {
        let (Value::Table(entries), Value::Table(overrides)) = (&mut self.value, &later.value) else {
            *self = later.clone();
            return;
        };
        for (key, node) in overrides {
            entries.entry(key.clone()).and_modify(|entry| entry.merge(node)).or_insert_with(|| node.clone());
        }
    }

    /// The dotted keys whose values [`Node::merge`] would replace.
    pub fn replaced_by(&self, later: &Node) -> Vec<Vec<&str>> {
        let (Value::Table(entries), Value::Table(overrides)) = (&self.value, &later.value) else {
            return vec![Vec::new()];
        };
        let mut keys = Vec::new();
        for (key, node) in entries {
            let inner = overrides.get(key).map(|later| node.replaced_by(later)).unwrap_or_default();
            keys.extend(inner.into_iter().map(|rest| [vec![key.as_str()], rest].concat()));
        }
        keys
    }

    /// A layer that sets this value at a dotted key.
    pub fn under(&self, keys: &[String]) -> Node {
        keys.iter().rev().fold(self.clone(), |node, key| {
            Node::new(self.key.clone(), Value::Table(Entries::from([(key.clone(), node)])))
        })
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        match &mut self.value {
            Value::Table(entries) => entries.shift_remove(key),
            _ => None,
        }
    }

    /// `offset` is where the parsed text starts in the source.
    pub(super) fn from_toml(
        source: &Arc<Source>,
        offset: usize,
        span: Range<usize>,
        value: &DeValue,
        depth: usize,
    ) -> Result<Self> {
        let origin = Origin::new(source, span.start + offset..span.end + offset);
        if depth > limits::NESTING {
            return Err(too_deep(&origin));
        }
        let value = match value {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(_) => Value::Text(origin.text().to_owned()),
            DeValue::Integer(number) => Value::Number(
                i128::from_str_radix(number.as_str(), number.radix())
                    .map_or_else(|_| number.to_string(), |number| number.to_string()),
            ),
            DeValue::Float(number) => Value::Number(number.to_string()),
            DeValue::Boolean(value) => Value::Bool(*value),
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| Self::from_toml(source, offset, item.span(), item.get_ref(), depth + 1))
                    .collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => Value::Table(entries(source, offset, table, depth + 1)?),
        };
        Ok(Self::new(origin, value))
    }

    /// A table's own header may come after those of the tables inside it.
    fn first_mention(&self) -> usize {
        match &self.value {
            Value::Table(entries) => {
                entries.values().take(1).map(Self::first_mention).fold(self.key.span.start, usize::min)
            }
            _ => self.key.span.start,
        }
    }
}

fn entries(source: &Arc<Source>, offset: usize, table: &DeTable, depth: usize) -> Result<Entries> {
    let mut entries = Entries::new();
    for (key, value) in table {
        let mut node = Node::from_toml(source, offset, value.span(), value.get_ref(), depth)?;
        node.key = Origin::new(source, key.span().start + offset..key.span().end + offset);
        entries.insert(key.get_ref().to_string(), node);
    }
    entries.sort_by_cached_key(|_, node| node.first_mention());
    Ok(entries)
}

pub(super) fn too_deep(origin: &Origin) -> ScenarioError {
    ScenarioError::new(format!("tables and lists are nested more than {} deep", limits::NESTING)).at(origin)
}
