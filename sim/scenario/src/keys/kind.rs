//! A kind of value: how it is read, written and described.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Setting, Shape};
use crate::Token;
use crate::error::Result;
use crate::read::Item;

/// Such as "a percentage from 0% to 50%". `or`, `optional`, `or_empty` and `required` each make a key of it.
#[derive(Clone)]
pub(crate) struct Kind<T> {
    /// A function, so that loading a scenario does not pay for the documentation.
    shape: Arc<dyn Fn() -> Shape + Send + Sync>,
    read: Arc<Read<T>>,
    write: Arc<Write<T>>,
}

type Read<T> = dyn Fn(&Item) -> Result<T> + Send + Sync;
/// It is given the market's tokens, since a token is written as its symbol. A null leaves the key out.
pub(super) type Write<T> = dyn Fn(&T, &[Token]) -> Json + Send + Sync;

impl<T: Setting> Kind<T> {
    pub fn new(
        shape: impl Fn() -> Shape + Send + Sync + 'static,
        read: impl Fn(&Item) -> Result<T> + Send + Sync + 'static,
        write: impl Fn(&T, &[Token]) -> Json + Send + Sync + 'static,
    ) -> Self {
        Self { shape: Arc::new(shape), read: Arc::new(read), write: Arc::new(write) }
    }

    pub fn shape(&self) -> Shape {
        (self.shape)()
    }

    pub fn read(&self, item: &Item) -> Result<T> {
        (self.read)(item)
    }

    pub fn write(&self, value: &T, tokens: &[Token]) -> Json {
        (self.write)(value, tokens)
    }

    /// Keeps the description and the writing, and reads with this function.
    pub fn read_with(self, read: impl Fn(&Item) -> Result<T> + Send + Sync + 'static) -> Self {
        Self { read: Arc::new(read), ..self }
    }

    /// Passes each value that has been read to a function, which may refuse it, warn of it or tidy it.
    pub fn then(self, check: fn(&Item, T) -> Result<T>) -> Self {
        let read = self.read.clone();
        self.read_with(move |item| check(item, read(item)?))
    }

    /// The same values, held as another type.
    pub fn map<U: Setting>(
        self,
        into: impl Fn(&Item, T) -> Result<U> + Send + Sync + 'static,
        back: fn(&U) -> T,
    ) -> Kind<U> {
        let Self { shape, read, write } = self;
        Kind {
            shape,
            read: Arc::new(move |item| into(item, read(item)?)),
            write: Arc::new(move |value, tokens| write(&back(value), tokens)),
        }
    }

    /// Describes the values in these words, which finish the sentence "It takes".
    pub fn called(self, words: &'static str) -> Self {
        self.reshaped(move |shape| shape.called(words))
    }

    pub fn above_zero(self) -> Self
    where
        T: Default + PartialEq,
    {
        self.then(|item, value| item.above_zero(value)).reshaped(|shape| {
            let words = format!("{}, but not zero", shape.words());
            shape.called(words)
        })
    }

    /// For a table that may be written as a single value, which `expand` turns into the whole.
    pub fn or_short<U: Setting>(self, short: Kind<U>, expand: fn(U) -> Result<T>) -> Self {
        let (read, Kind { shape: short_shape, read: read_short, .. }) = (self.read.clone(), short);
        self.read_with(move |item| if item.is_table() { read(item) } else { expand(read_short(item)?) })
            .reshaped(move |shape| short_shape().or(shape))
    }

    /// `false` stands for no value, so that a layer can take back what an earlier one set.
    pub fn or_false(self) -> Kind<Option<T>> {
        let some = self.some();
        let read = some.read.clone();
        some.read_with(move |item| if item.is_false() { Ok(None) } else { read(item) })
            .reshaped(|shape| shape.or(Shape::False))
    }

    pub(super) fn some(self) -> Kind<Option<T>> {
        let Self { shape, read, write } = self;
        Kind {
            shape,
            read: Arc::new(move |item| read(item).map(Some)),
            write: Arc::new(move |value, tokens| value.as_ref().map(|value| write(value, tokens)).into()),
        }
    }

    fn reshaped(self, change: impl Fn(Shape) -> Shape + Send + Sync + 'static) -> Self {
        let shape = self.shape;
        Self { shape: Arc::new(move || change(shape())), ..self }
    }
}
