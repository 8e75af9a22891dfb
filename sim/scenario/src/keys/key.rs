//! One key: its name, its help, the kind of its value, and what it is when it is left out.

use serde_json::Value as Json;

use super::{About, Kind, Setting, Table, Unset};
use crate::Token;
use crate::error::Result;

#[derive(Clone)]
pub(crate) struct Key<T> {
    pub name: &'static str,
    pub kind: Kind<T>,
    help: &'static str,
    absent: Absent<T>,
    /// What the documentation gives as the default, where that is not a fixed value.
    unset: Option<&'static str>,
    omit_default: bool,
}

#[derive(Clone)]
enum Absent<T> {
    /// With a value for the message to suggest.
    Refused(&'static str),
    Default(T),
    EmptyTable,
}

impl<T: Setting> Kind<T> {
    /// A key with this default.
    pub fn or(self, default: T) -> Key<T> {
        Key::new(self, Absent::Default(default))
    }

    /// A key that is `None` when it is left out, and is then left out of the resolved TOML too.
    pub fn optional(self) -> Key<Option<T>> {
        self.some().or(None)
    }

    /// A table that is read as an empty one when it is left out, so that its own keys take their defaults.
    pub fn or_empty(self) -> Key<T> {
        Key::new(self, Absent::EmptyTable)
    }

    /// A key that must be given. `example` is TOML, which the message suggests.
    pub fn required(self, example: &'static str) -> Key<T> {
        Key::new(self, Absent::Refused(example))
    }
}

impl<T: Setting> Key<T> {
    fn new(kind: Kind<T>, absent: Absent<T>) -> Self {
        Self { name: "", kind, help: "", absent, unset: None, omit_default: false }
    }

    /// Leaves the key out of the resolved TOML while it has its default, so that older folders keep their
    /// fingerprints. The default can then never change.
    pub fn omit_default(self) -> Self {
        Self { omit_default: true, ..self }
    }

    /// Says in words what holds when the key is left out, such as "no limit".
    pub fn unset(self, words: &'static str) -> Self {
        Self { unset: Some(words), ..self }
    }

    /// For a key whose name is not its field's.
    pub fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// The macros call this with an entry's name and doc comment.
    pub fn declared(self, name: &'static str, help: &'static str) -> Self {
        Self { name: if self.name.is_empty() { name } else { self.name }, help, ..self }
    }

    /// A key that takes the same values, for a table that [inherits](Table::inheriting) this one.
    pub fn inherited(&self, words: &'static str) -> Self {
        self.clone().unset(words)
    }

    /// Its value when `table` lacks it.
    pub(super) fn absent_from(&self, table: &Table) -> Result<T> {
        match &self.absent {
            Absent::Refused(example) => Err(table.lacks(self.name, example)),
            Absent::Default(value) => Ok(value.clone()),
            Absent::EmptyTable => self.kind.read(&table.item.section(self.name)),
        }
    }

    pub(super) fn write(&self, value: &T, tokens: &[Token]) -> Json {
        let written = self.kind.write(value, tokens);
        let is_default =
            || Table::empty().read(self).is_ok_and(|default| self.kind.write(&default, tokens) == written);
        if self.omit_default && is_default() { Json::Null } else { written }
    }

    pub(super) fn about(&self) -> About {
        let unset = match (self.unset, &self.absent) {
            (Some(words), _) => Unset::Words(words),
            (None, Absent::Refused(_)) => Unset::Required,
            (None, Absent::EmptyTable) => Unset::Nothing,
            (None, Absent::Default(value)) => match self.kind.write(value, &[]) {
                Json::Null => Unset::Nothing,
                value => Unset::Value(value),
            },
        };
        About { name: self.name, help: self.help.trim(), shape: self.kind.shape(), unset, group: None }
    }
}
