//! One column of a batch, and its passage to and from Parquet.

use std::cell::Cell;

use parquet::basic::{Encoding, LogicalType, Repetition, Type as PhysicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::Type;

use super::header::Legend;
use super::page::PageBody;
use super::value::{Form, Value};

/// A row is null until a value is put in it, so an event pays only for the columns that it uses.
///
/// Rows are put, and got, in order.
pub struct Column<V> {
    name: &'static str,
    /// The row of each value.
    rows: Vec<u16>,
    values: Vec<V>,
    /// How many values belong to rows before the last one asked for.
    passed: Cell<usize>,
}

impl<V: Value> Column<V> {
    pub fn new(name: &'static str) -> Self {
        Self { name, rows: Vec::new(), values: Vec::new(), passed: Cell::new(0) }
    }

    #[inline]
    pub fn put(&mut self, row: u16, value: V) {
        debug_assert!(self.rows.last() < Some(&row), "a row of `{}` was given two values", self.name);
        self.rows.push(row);
        self.values.push(value);
    }

    #[inline]
    pub fn put_some(&mut self, row: u16, value: Option<V>) {
        if let Some(value) = value {
            self.put(row, value);
        }
    }

    #[inline]
    pub fn get(&self, row: u16) -> Option<V> {
        while *self.rows.get(self.passed.get())? < row {
            self.passed.update(|passed| passed + 1);
        }
        (self.rows[self.passed.get()] == row).then(|| self.values[self.passed.get()].clone())
    }

    #[inline]
    pub fn require(&self, row: u16) -> Result<V> {
        self.get(row).ok_or_else(|| self.fault("lacks a value"))
    }

    pub fn unknown_value(&self) -> ParquetError {
        self.fault("holds a value that this version of prelaunch does not know")
    }

    #[cold]
    fn fault(&self, what: &str) -> ParquetError {
        ParquetError::General(format!("column `{}` {what}", self.name))
    }

    fn fill<T: DataType>(
        &mut self,
        rows: u16,
        reader: &mut ColumnReaderImpl<T>,
        restore: impl Fn(&T::T) -> Option<V>,
    ) -> Result<()> {
        let (mut levels, mut stored) = (Vec::new(), Vec::new());
        reader.read_records(rows.into(), Some(&mut levels), None, &mut stored)?;
        if levels.len() != usize::from(rows) {
            return Err(self.fault("ends early"));
        }
        self.rows = (0..rows).filter(|&row| levels[usize::from(row)] != 0).take(stored.len()).collect();
        self.values =
            stored.iter().map(restore).collect::<Option<_>>().ok_or_else(|| self.unknown_value())?;
        Ok(())
    }
}

/// What the file needs of a column, whatever its values are.
pub trait AnyColumn {
    fn name(&self) -> &'static str;
    fn field(&self) -> Result<Type>;
    fn encoding(&self) -> Encoding;
    fn dictionary<'a>(&self, legend: &'a Legend) -> Option<Vec<&'a str>>;
    fn page(&self, rows: u16, legend: &Legend) -> PageBody;
    /// Fills an empty column with the reader's next `rows` rows.
    fn read(&mut self, rows: u16, legend: &Legend, reader: &mut ColumnReader) -> Result<()>;
}

impl<V: Value> AnyColumn for Column<V> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn field(&self) -> Result<Type> {
        let (physical, logical) = match V::FORM {
            Form::Flag(..) => (PhysicalType::BOOLEAN, None),
            Form::Float(..) => (PhysicalType::DOUBLE, None),
            Form::Integer(..) => (PhysicalType::INT64, None),
            Form::Text(..) | Form::Name { .. } => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let field = Type::primitive_type_builder(self.name, physical).with_logical_type(logical);
        field.with_repetition(Repetition::OPTIONAL).build()
    }

    fn encoding(&self) -> Encoding {
        match V::FORM {
            Form::Flag(..) | Form::Float(..) | Form::Text(..) => Encoding::PLAIN,
            Form::Integer(..) => Encoding::DELTA_BINARY_PACKED,
            Form::Name { .. } => Encoding::RLE_DICTIONARY,
        }
    }

    fn dictionary<'a>(&self, legend: &'a Legend) -> Option<Vec<&'a str>> {
        match V::FORM {
            Form::Name { list, .. } => Some(list(legend)),
            _ => None,
        }
    }

    fn page(&self, rows: u16, legend: &Legend) -> PageBody {
        let mut page = PageBody::default();
        page.definition_levels(rows.into(), &self.rows);
        let values = self.values.iter();
        match V::FORM {
            Form::Flag(store, _) => page.plain_booleans(values.map(store)),
            Form::Float(store, _) => page.plain_doubles(values.map(store)),
            Form::Integer(store, _) => page.delta_binary_packed(&values.map(store).collect::<Vec<_>>()),
            Form::Text(store, _) => page.plain_strings(values.map(store)),
            Form::Name { position, .. } => {
                page.dictionary_indices(&values.map(|value| position(value, legend)).collect::<Vec<_>>());
            }
        }
        page
    }

    fn read(&mut self, rows: u16, legend: &Legend, reader: &mut ColumnReader) -> Result<()> {
        use ColumnReader::{BoolColumnReader, ByteArrayColumnReader, DoubleColumnReader, Int64ColumnReader};
        match (V::FORM, reader) {
            (Form::Flag(_, restore), BoolColumnReader(reader)) => {
                self.fill(rows, reader, |&raw| Some(restore(raw)))
            }
            (Form::Float(_, restore), DoubleColumnReader(reader)) => {
                self.fill(rows, reader, |&raw| Some(restore(raw)))
            }
            (Form::Integer(_, restore), Int64ColumnReader(reader)) => {
                self.fill(rows, reader, |&raw| restore(raw.try_into().ok()?))
            }
            (Form::Text(_, restore), ByteArrayColumnReader(reader)) => {
                self.fill(rows, reader, |raw| restore(raw.as_utf8().ok()?))
            }
            (Form::Name { find: Some(find), .. }, ByteArrayColumnReader(reader)) => {
                self.fill(rows, reader, |raw| find(raw.as_utf8().ok()?, legend))
            }
            (Form::Name { find: None, .. }, _) => Ok(()),
            _ => Err(self.fault("has the wrong type")),
        }
    }
}
