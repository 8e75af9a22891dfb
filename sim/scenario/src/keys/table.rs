//! The keys of one table, and a table of a scenario that has been checked against them.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::kind::Write;
use super::{About, Key, Setting, Shape};
use crate::error::Result;
use crate::read::{Item, Scope};
use crate::source::Node;
use crate::{ScenarioError, Token};

/// The keys of a table that is read into an `S`.
///
/// They are listed in messages and written in the order of their declaration, which is also the order in which
/// `from_table` reads them. A few tables list or write them in another order, which is released and cannot change.
pub(crate) struct Keys<S> {
    names: Vec<&'static str>,
    abouts: Vec<Arc<dyn Fn() -> About + Send + Sync>>,
    writers: Vec<(&'static str, Arc<Write<S>>)>,
}

impl<S: 'static> Keys<S> {
    pub fn new() -> Self {
        Self { names: Vec::new(), abouts: Vec::new(), writers: Vec::new() }
    }

    pub fn key<T: Setting>(mut self, key: &Key<T>) -> Self {
        let key = key.clone();
        self.names.push(key.name);
        self.abouts.push(Arc::new(move || key.about()));
        self
    }

    /// `get` gives the key's value, or an `Option` of it.
    pub fn written<T: Setting, V: Into<Option<T>> + 'static>(
        mut self,
        key: &Key<T>,
        get: fn(&S) -> V,
    ) -> Self {
        let (name, key) = (key.name, key.clone());
        let write = move |owner: &S, tokens: &[Token]| {
            get(owner).into().map_or(Json::Null, |value| key.write(&value, tokens))
        };
        self.writers.push((name, Arc::new(write)));
        self
    }

    /// Adds keys of the same table that are declared apart. The reference page lists them under `group`.
    pub fn and(mut self, group: &'static str, more: &Self) -> Self {
        self.names.extend(&more.names);
        self.writers.extend(more.writers.iter().cloned());
        for about in more.abouts.iter().cloned() {
            self.abouts.push(Arc::new(move || About { group: Some(group), ..about() }));
        }
        self
    }

    /// Messages list these keys before the others.
    pub fn listed_first(mut self, first: &[&str]) -> Self {
        self.names.sort_by_key(|name| rank(name, first));
        self
    }

    /// The resolved TOML has these keys before the others.
    pub fn written_first(mut self, first: &[&str]) -> Self {
        self.writers.sort_by_key(|(name, _)| rank(name, first));
        self
    }

    pub fn names(&self) -> &[&'static str] {
        &self.names
    }

    /// Refuses an item that is not a table, or that has an unknown key.
    pub fn open<'a>(&'a self, item: &Item<'a>) -> Result<Table<'a>> {
        item.refuse_unknown_keys(&self.names)?;
        Ok(Table { item: item.clone(), names: &self.names, parent: None })
    }

    pub fn write(&self, owner: &S, tokens: &[Token]) -> Json {
        let entries = self.writers.iter().map(|(name, write)| ((*name).to_owned(), write(owner, tokens)));
        entries.collect::<Map<_, _>>().into()
    }

    pub fn about(&self) -> Vec<About> {
        self.abouts.iter().map(|about| about()).collect()
    }

    pub fn shape(&self) -> Shape {
        Shape::Table(self.about())
    }
}

fn rank(name: &str, first: &[&str]) -> usize {
    first.iter().position(|&other| other == name).unwrap_or(first.len())
}

/// A table that is known to hold no key but those declared for it.
pub(crate) struct Table<'a> {
    pub item: Item<'a>,
    names: &'a [&'static str],
    parent: Option<Item<'a>>,
}

impl<'a> Table<'a> {
    /// Every key read from it has its default.
    pub fn empty() -> Self {
        Self { item: Item::root(Node::absent()), names: &[], parent: None }
    }

    /// The same, for reading that looks keys up by name.
    pub fn empty_of<S: 'static>(keys: &'a Keys<S>) -> Self {
        Self { names: keys.names(), ..Self::empty() }
    }

    /// A key that this table lacks is then read from `parent`.
    pub fn inheriting(self, parent: &Table<'a>) -> Self {
        Self { parent: Some(parent.item.clone()), ..self }
    }

    pub fn within(self, scope: Scope<'a>) -> Self {
        Self { item: Item { scope, ..self.item }, ..self }
    }

    /// The key's value, or else its default.
    pub fn read<T: Setting>(&self, key: &Key<T>) -> Result<T> {
        self.given(key)?.map_or_else(|| key.absent_from(self), Ok)
    }

    /// The key's value, if the scenario gives one.
    pub fn given<T: Setting>(&self, key: &Key<T>) -> Result<Option<T>> {
        let item = self.item.get(key.name).or_else(|| self.parent.as_ref()?.get(key.name));
        item.map(|item| key.kind.read(&item)).transpose()
    }

    /// An optional key that the table's other keys make necessary. `example` is TOML, which the message suggests.
    pub fn needed<T: Setting>(&self, key: &Key<Option<T>>, example: &str) -> Result<T> {
        self.read(key)?.ok_or_else(|| self.lacks(key.name, example))
    }

    /// Lets `table!` call a closure whose argument has no written type.
    pub fn pass_to<T>(&self, read: fn(&Table) -> Result<T>) -> Result<T> {
        read(self)
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        debug_assert!(self.names.contains(&key), "`{key}` is not declared for `{}`", self.item.path);
        self.item.get(key)
    }

    /// As [`Table::needed`], for a value that is read by hand.
    pub fn require(&self, key: &str, example: &str) -> Result<Item<'a>> {
        self.get(key).ok_or_else(|| self.lacks(key, example))
    }

    pub(super) fn lacks(&self, key: &str, example: &str) -> ScenarioError {
        self.error(&[], format!("needs `{key}`")).help(format!("add `{key} = {example}`, for example"))
    }

    pub fn list(&self, key: &str, most: usize) -> Result<Vec<Item<'a>>> {
        self.get(key).map_or(Ok(Vec::new()), |item| item.list(most))
    }

    /// Refuses whichever of `keys` is present. `reason` finishes "is not used".
    pub fn refuse(&self, keys: &[&str], reason: &str) -> Result<()> {
        match keys.iter().find_map(|key| self.get(key)) {
            Some(item) => Err(item.key_error(format!("is not used {reason}")).help("remove it")),
            None => Ok(()),
        }
    }

    /// An error about the table, shown at the first of `keys` that is present, or else at the table's name.
    pub fn error(&self, keys: &[&str], problem: impl Display) -> ScenarioError {
        let error = match &self.item {
            item if item.node.is_absent() => ScenarioError::new(format!("the scenario {problem}")),
            item if item.path.is_empty() => {
                ScenarioError::new(format!("{} {problem}", item.node.origin.source.name))
            }
            item => item.key_error(problem),
        };
        match keys.iter().find_map(|key| self.get(key)) {
            Some(item) => error.at(&item.node.origin),
            None => error,
        }
    }
}
