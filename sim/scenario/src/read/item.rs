//! Walks a tree, keeping each value's dotted key for messages and refusing unknown keys.

use std::collections::BTreeMap;
use std::fmt::Display;

use prelaunch_core::{Time, key_part};

use super::Scope;
use crate::error::Result;
use crate::source::{CURLY_QUOTES, Node, Value};
use crate::suggest::{nearest, suggestion};
use crate::tables::scenario::TOP;
use crate::{ScenarioError, TextError, limits, secrets};

/// A value, with the dotted key that leads to it.
#[derive(Clone)]
pub(crate) struct Item<'a> {
    pub path: String,
    pub node: &'a Node,
    pub scope: Scope<'a>,
}

impl<'a> Item<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self { path: String::new(), node, scope: Scope { end: Time::NEVER, tokens: &[], findings: None } }
    }

    /// `problem` finishes a sentence that starts with the key.
    pub fn error(&self, problem: impl Display) -> ScenarioError {
        let error = ScenarioError::new(format!("`{}` {problem}", self.path)).at(&self.node.origin);
        match &self.node.value {
            // Only `--set` lets these through as text.
            Value::Text(text) if text.starts_with(CURLY_QUOTES) => error.note("it is in curly quotes"),
            Value::Text(text) if text.starts_with(['[', '{']) => error.note(
                "it was read as text: put quotes around the words in it, and single quotes around it all in a shell",
            ),
            _ => error,
        }
    }

    /// As [`Item::error`], where the key is at fault and not its value.
    pub fn key_error(&self, problem: impl Display) -> ScenarioError {
        ScenarioError::new(format!("`{}` {problem}", self.path)).at(&self.node.key)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        match &self.node.value {
            Value::Table(entries) => entries.get(key).map(|node| self.child(key, node)),
            _ => None,
        }
    }

    /// As [`Item::get`], where a key that is left out stands for an empty table.
    pub fn section(&self, key: &str) -> Item<'a> {
        self.get(key).unwrap_or_else(|| self.child(key, Node::absent()))
    }

    fn child(&self, key: &str, node: &'a Node) -> Item<'a> {
        let key = key_part(key);
        let path = if self.path.is_empty() { key.into_owned() } else { format!("{}.{key}", self.path) };
        Item { path, node, scope: self.scope }
    }

    /// A table whose keys are the user's own.
    pub fn entries(&self) -> Result<Vec<(&'a str, Item<'a>)>> {
        match &self.node.value {
            Value::Table(entries) => {
                Ok(entries.iter().map(|(key, node)| (key.as_str(), self.child(key, node))).collect())
            }
            Value::List(_) => Err(self
                .error("must be a table, not a list")
                .help("write `{ key = value }`, or a header in single brackets")),
            _ => Err(self.error("must be a table").help("write `{ key = value }`")),
        }
    }

    /// As [`Item::entries`], where no two keys may differ only in letter case.
    pub fn distinct_entries(&self) -> Result<Vec<(&'a str, Item<'a>)>> {
        let entries = self.entries()?;
        let mut seen = BTreeMap::new();
        for (key, item) in &entries {
            if let Some(other) = seen.insert(key.to_lowercase(), key) {
                let error = item.key_error(format!("differs from `{other}` only in letter case"));
                return Err(error.help("spell it the same way everywhere, or choose another name"));
            }
        }
        Ok(entries)
    }

    /// Cohorts, models, windows or variants, whose names may become the names of folders.
    pub fn named(&self, most: usize) -> Result<Vec<(&'a str, Item<'a>)>> {
        let entries = self.distinct_entries()?;
        if let Some((_, item)) = entries.get(most) {
            return Err(item.key_error(format!("is one too many: the limit is {most}")));
        }
        for (name, item) in &entries {
            if !is_folder_name(name) {
                return Err(item.key_error("has a name that is not safe for a folder").help(format!(
                    "use up to {} bytes, with none of / \\ : * ? \" < > |, and no space or dot at either end",
                    limits::NAME_BYTES
                )));
            }
            if !item.is_table() && !item.is_list() {
                let help = format!("put it under a header such as [{}.NAME]", self.path);
                return Err(item.key_error(format!("belongs to no named {}", self.path)).help(help));
            }
        }
        Ok(entries)
    }

    /// Reads each entry of [`Item::named`], and gives the results in name order.
    pub fn each_named<T>(
        &self,
        most: usize,
        mut read: impl FnMut(&'a str, &Item<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let entries = self.named(most)?;
        let mut values = BTreeMap::new();
        for (at, (name, item)) in entries.iter().enumerate() {
            // An override with a mistyped name makes a new entry, which then lacks its other keys.
            let value = read(name, item).map_err(|error| {
                match nearest(name, entries[..at].iter().map(|entry| entry.0)) {
                    Some(other) if error.is_at(&item.node.key) => {
                        error.help(format!("or did you mean the {} `{other}`?", self.path))
                    }
                    _ => error,
                }
            })?;
            values.insert(name, value);
        }
        Ok(values.into_values().collect())
    }

    pub fn refuse_unknown_keys(&self, keys: &[&'static str]) -> Result<()> {
        for (key, item) in self.entries()? {
            if !keys.contains(&key) {
                let error = ScenarioError::new(format!("unknown key `{}`", item.path)).at(&item.node.key);
                return Err(unknown_key_help(error, key, keys));
            }
        }
        Ok(())
    }

    /// A single value stands for a list of one.
    pub fn list(&self, most: usize) -> Result<Vec<Item<'a>>> {
        let Value::List(nodes) = &self.node.value else { return Ok(vec![self.clone()]) };
        if nodes.len() > most {
            return Err(self.error(format!("has {} entries, and the limit is {most}", nodes.len())));
        }
        Ok(nodes
            .iter()
            .enumerate()
            .map(|(at, node)| Item { path: format!("{}[{at}]", self.path), node, scope: self.scope })
            .collect())
    }
}

fn unknown_key_help(error: ScenarioError, key: &str, keys: &[&'static str]) -> ScenarioError {
    let meant = nearest(key, keys.iter().copied()).unwrap_or("api_key_env");
    if meant == "api_key_env" && keys.contains(&meant) && secrets::is_auth_header(key) {
        error.concealed().help(secrets::USE_A_VARIABLE)
    } else if let Some(cause) = TextError::likely_cause(key) {
        error.help(cause)
    } else if key == "extends" {
        error.help("`extends` works only at the top of a file, above the first table")
    } else if key != "cohort" && TOP.names().contains(&key) {
        error
            .note(format!("`{key}` is a top-level key: in a file it goes above the first table"))
            .help(suggestion(key, keys.iter().copied()))
    } else {
        error.help(suggestion(key, keys.iter().copied()))
    }
}

fn is_folder_name(name: &str) -> bool {
    (1..=limits::NAME_BYTES).contains(&name.len())
        && name.trim_matches(|c: char| c == '.' || c.is_whitespace()) == name
        && !name.contains(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c))
}
