//! The kinds of value that hold others: lists and tables.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value as Json};

use super::{Key, Keys, Kind, Setting, Shape, Table};
use crate::error::Result;

/// A single value stands for a list of one.
pub(crate) fn list<T: Setting>(each: Kind<T>, most: usize) -> Kind<Vec<T>> {
    let (described, written) = (each.clone(), each.clone());
    Kind::new(
        move || described.shape().list(),
        move |item| item.list(most)?.iter().map(|item| each.read(item)).collect(),
        move |values: &Vec<T>, tokens| values.iter().map(|value| written.write(value, tokens)).collect(),
    )
}

/// A table with these keys. `read` is the struct's `from_table`, or a function that adds checks to it.
pub(crate) fn nested<S: Setting>(
    keys: &'static LazyLock<impl Deref<Target = Keys<S>> + Send + Sync>,
    read: fn(&Table) -> Result<S>,
) -> Kind<S> {
    Kind::new(|| keys.shape(), move |item| read(&keys.open(item)?), |value, tokens| keys.write(value, tokens))
}

/// Tables that the user names, such as `[model.NAME]`.
pub(crate) fn named<T: Setting>(each: Kind<T>, most: usize) -> Kind<BTreeMap<String, T>> {
    let (described, written) = (each.clone(), each.clone());
    Kind::new(
        move || described.shape().named("NAME"),
        move |item| {
            let entries = item.each_named(most, |name, item| Ok((name.to_owned(), each.read(item)?)))?;
            Ok(entries.into_iter().collect())
        },
        move |values: &BTreeMap<String, T>, tokens| {
            values.iter().map(|(name, value)| (name, written.write(value, tokens))).collect()
        },
    )
}

/// A table with a key for each member of an enum, such as each slider. The values are in the order of the keys.
pub(crate) fn each_of<T: Setting>(members: impl Iterator<Item = Key<T>>) -> Kind<Vec<T>> {
    let members: Arc<[Key<T>]> = members.collect();
    let keys = members.iter().fold(Keys::<()>::new(), Keys::key);
    let (described, written) = (members.clone(), members.clone());
    Kind::new(
        move || Shape::Table(described.iter().map(Key::about).collect()),
        move |item| {
            let table = keys.open(item)?;
            members.iter().map(|key| table.read(key)).collect()
        },
        move |values: &Vec<T>, tokens| {
            written.iter().zip(values).map(|(key, value)| (key.name, key.write(value, tokens))).collect()
        },
    )
}

/// A table that may hold anything, and is passed on as JSON.
pub(crate) fn free_table() -> Kind<Map<String, Json>> {
    Kind::new(|| Shape::FreeTable, |item| item.json_object(), |entries, _| entries.clone().into())
}

/// A key whose reading needs more of the scenario than its own value, and so is left to a function beside the
/// table. Its getter gives what is to be written.
pub(crate) fn by_hand(shape: fn() -> Shape) -> Key<Json> {
    Kind::new(shape, |item| item.json(), |value, _| value.clone()).or(Json::Null)
}
