//! A row of a data set. Its cells carry their names and types, so each column is described in one place.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::reward::to_eth;

/// Every row of one data set has the same names and kinds of cell, in the same order.
#[derive(Default)]
pub(super) struct Row<'a>(pub Vec<(&'a str, Cell<'a>)>);

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Cell<'a> {
    Text(Option<Cow<'a, str>>),
    /// Up to `i64::MAX`.
    Whole(u64),
    Number(Option<f64>),
    Flag(bool),
    Floats(&'a [f32]),
    MaybeFloats(Option<&'a [f32]>),
    Texts(&'a [&'static str]),
    /// Parquet keeps only each one's `role` and `content`.
    Objects(&'a [Value]),
    Group(Row<'a>),
}

impl<'a> Row<'a> {
    pub fn put(&mut self, name: &'a str, cell: impl Into<Cell<'a>>) -> &mut Self {
        self.0.push((name, cell.into()));
        self
    }

    pub fn rename(&mut self, from: &str, to: &'a str) {
        self.0.iter_mut().filter(|(name, _)| *name == from).for_each(|(name, _)| *name = to);
    }

    /// An amount in its smallest unit, as a float of whole units and as an exact string.
    pub fn amount(&mut self, [name, exact_name]: [&'a str; 2], wei: i128) -> &mut Self {
        self.put(name, to_eth(wei)).put(exact_name, wei.to_string())
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, cell)| (name, cell)))
    }
}

macro_rules! cells_from {
    ($($value:ident: $type:ty => $cell:expr,)+) => {
        $(impl<'a> From<$type> for Cell<'a> {
            fn from($value: $type) -> Self {
                $cell
            }
        })+
    };
}

cells_from! {
    text: &'a str => Self::Text(Some(text.into())),
    text: String => Self::Text(Some(text.into())),
    text: Option<&'a str> => Self::Text(text.map(Cow::from)),
    number: u32 => Self::Whole(number.into()),
    number: u64 => Self::Whole(number),
    number: f64 => Self::Number(Some(number)),
    number: Option<f64> => Self::Number(number),
    flag: bool => Self::Flag(flag),
    floats: &'a [f32] => Self::Floats(floats),
    floats: Option<&'a [f32]> => Self::MaybeFloats(floats),
    texts: &'a [&'static str] => Self::Texts(texts),
    objects: &'a [Value] => Self::Objects(objects),
    row: Row<'a> => Self::Group(row),
}
