//! Stands in for the store's `column`, and makes Arrow arrays where that makes pages.

use std::fmt::Write;
use std::iter::zip;
use std::sync::Arc;

use arrow_array::builder::{BooleanBufferBuilder, StringBuilder};
use arrow_array::types::{Float64Type, Int64Type, UInt32Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, PrimitiveArray, StringArray};

use crate::header::Legend;
use crate::value::{Form, Value};

pub struct Column<V> {
    name: &'static str,
    /// The row of each value. The other rows are null.
    rows: Vec<u16>,
    values: Vec<V>,
}

pub trait AnyColumn {
    fn name(&self) -> &'static str;
    /// It is empty unless the column holds names.
    fn dictionary(&self, legend: &Legend) -> ArrayRef;
    fn to_array(&self, rows: usize, legend: &Legend, dictionary: &ArrayRef) -> ArrayRef;
}

impl<V: Value> Column<V> {
    pub fn new(name: &'static str) -> Self {
        Self { name, rows: Vec::new(), values: Vec::new() }
    }

    #[inline]
    pub fn put(&mut self, row: u16, value: V) {
        self.rows.push(row);
        self.values.push(value);
    }

    #[inline]
    pub fn put_some(&mut self, row: u16, value: Option<V>) {
        value.into_iter().for_each(|value| self.put(row, value));
    }

    fn primitive<T: ArrowPrimitiveType>(
        &self,
        rows: usize,
        store: impl Fn(&V) -> T::Native,
    ) -> PrimitiveArray<T> {
        PrimitiveArray::new(
            self.dense(rows, store).into(),
            self.validity(rows).map(|bits| bits.build().into()),
        )
    }

    #[inline]
    fn dense<T: Clone + Default>(&self, rows: usize, store: impl Fn(&V) -> T) -> Vec<T> {
        if self.rows.len() == rows {
            return self.values.iter().map(store).collect();
        }
        let mut dense = vec![T::default(); rows];
        zip(&self.rows, &self.values).for_each(|(&row, value)| dense[usize::from(row)] = store(value));
        dense
    }

    /// `None` if no row is null.
    fn validity(&self, rows: usize) -> Option<BooleanBufferBuilder> {
        (self.rows.len() < rows).then(|| {
            let mut bits = BooleanBufferBuilder::new(rows);
            bits.append_n(rows, false);
            let bytes = bits.as_slice_mut();
            self.rows.iter().for_each(|&row| bytes[usize::from(row / 8)] |= 1 << (row % 8));
            bits
        })
    }
}

impl<V: Value> AnyColumn for Column<V> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn dictionary(&self, legend: &Legend) -> ArrayRef {
        let names = if let Form::Name { list, .. } = V::FORM { list(legend) } else { Vec::new() };
        Arc::new(StringArray::from(names))
    }

    fn to_array(&self, rows: usize, legend: &Legend, dictionary: &ArrayRef) -> ArrayRef {
        match V::FORM {
            Form::Flag(store, _) => {
                let nulls = self.validity(rows).map(|bits| bits.build().into());
                Arc::new(BooleanArray::new(self.dense(rows, store).into(), nulls))
            }
            Form::Float(store, _) => Arc::new(self.primitive::<Float64Type>(rows, store)),
            Form::Integer(store, _) => {
                Arc::new(self.primitive::<Int64Type>(rows, |value| store(value).into()))
            }
            Form::Text(store, _) => {
                let (mut texts, mut next_row) = (StringBuilder::with_capacity(rows, 0), 0);
                for (&row, value) in zip(&self.rows, &self.values) {
                    texts.append_nulls(usize::from(row) - next_row);
                    write!(texts, "{}", store(value)).expect("a builder takes any text");
                    texts.append_value("");
                    next_row = usize::from(row) + 1;
                }
                texts.append_nulls(rows - next_row);
                Arc::new(texts.finish())
            }
            Form::Name { position, .. } => {
                let keys = self.primitive::<UInt32Type>(rows, |value| position(value, legend));
                Arc::new(DictionaryArray::new(keys, Arc::clone(dictionary)))
            }
        }
    }
}
