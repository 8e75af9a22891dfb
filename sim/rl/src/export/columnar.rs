//! Rows as Arrow columns, which go to a Parquet file a row group at a time.

use std::io::{self, Write};
use std::iter::zip;
use std::sync::Arc;

use arrow_array::builder::{
    ArrayBuilder, BooleanBuilder, Float32Builder, Float64Builder, Int64Builder, ListBuilder, StringBuilder,
    StructBuilder,
};
use arrow_schema::{DataType, Field, Fields, Schema};
use prelaunch_store::ParquetWriter;

use super::manifest::FORMAT;
use super::row::{Cell, Row};

/// About what a row group's values take in memory before they are written.
const GROUP_BYTES: usize = 12 << 20;
const MESSAGE: [&str; 2] = ["role", "content"];

pub(super) struct Columnar<W: Write + Send> {
    file: ParquetWriter<W>,
    /// The rows since the last row group, and about how much memory they take.
    rows: StructBuilder,
    bytes: usize,
}

impl<W: Write + Send> Columnar<W> {
    /// `like` gives the schema, and is not written.
    pub fn new(out: W, like: &Row<'_>) -> io::Result<Self> {
        let fields = fields(like);
        let file = ParquetWriter::new(out, Arc::new(Schema::new(fields.clone())), Some(FORMAT))?;
        Ok(Self { file, rows: StructBuilder::from_fields(fields, 0), bytes: 0 })
    }

    pub fn write(&mut self, row: &Row<'_>) -> io::Result<()> {
        self.bytes += append_row(&mut self.rows, row);
        if self.bytes >= GROUP_BYTES { self.write_row_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_row_group()?;
        self.file.finish()
    }

    fn write_row_group(&mut self) -> io::Result<()> {
        self.bytes = 0;
        self.file.write_row_group(&self.rows.finish().into())
    }
}

fn fields(row: &Row<'_>) -> Fields {
    let list = |element| DataType::List(Field::new("element", element, false).into());
    let field = |(name, cell): &(&str, Cell<'_>)| {
        let data_type = match cell {
            Cell::Text(_) => DataType::Utf8,
            Cell::Whole(_) => DataType::Int64,
            Cell::Number(_) => DataType::Float64,
            Cell::Flag(_) => DataType::Boolean,
            Cell::Floats(_) | Cell::MaybeFloats(_) => list(DataType::Float32),
            Cell::Texts(_) => list(DataType::Utf8),
            Cell::Objects(_) => list(DataType::Struct(
                MESSAGE.iter().map(|key| Field::new(*key, DataType::Utf8, false)).collect(),
            )),
            Cell::Group(row) => DataType::Struct(fields(row)),
        };
        Field::new(*name, data_type, matches!(cell, Cell::Text(_) | Cell::Number(_) | Cell::MaybeFloats(_)))
    };
    row.0.iter().map(field).collect()
}

/// Gives about how much memory the row takes.
fn append_row(rows: &mut StructBuilder, row: &Row<'_>) -> usize {
    rows.append(true);
    zip(rows.field_builders_mut(), &row.0).map(|(column, (_, cell))| append_cell(column, cell)).sum()
}

fn append_cell(column: &mut dyn ArrayBuilder, cell: &Cell<'_>) -> usize {
    let mut bytes = size_of::<u64>();
    match cell {
        Cell::Text(text) => bytes += append_text(column, text.as_deref()),
        Cell::Whole(number) => typed::<Int64Builder>(column).append_value(number.cast_signed()),
        Cell::Number(number) => typed::<Float64Builder>(column).append_option(*number),
        Cell::Flag(flag) => typed::<BooleanBuilder>(column).append_value(*flag),
        Cell::MaybeFloats(None) => typed::<ListBuilder<Box<dyn ArrayBuilder>>>(column).append(false),
        Cell::Floats(floats) | Cell::MaybeFloats(Some(floats)) => append_list(column, |elements| {
            typed::<Float32Builder>(elements).append_slice(floats);
            bytes += size_of_val(*floats);
        }),
        Cell::Texts(texts) => append_list(column, |elements| {
            texts.iter().for_each(|text| bytes += append_text(elements, Some(text)));
        }),
        Cell::Objects(messages) => append_list(column, |elements| {
            for message in *messages {
                let cells = MESSAGE.map(|key| (key, message[key].as_str().unwrap_or_default().into()));
                bytes += append_row(typed(elements), &Row(cells.into()));
            }
        }),
        Cell::Group(row) => bytes += append_row(typed(column), row),
    }
    bytes
}

fn append_text(column: &mut dyn ArrayBuilder, text: Option<&str>) -> usize {
    typed::<StringBuilder>(column).append_option(text);
    text.map_or(0, str::len)
}

fn append_list(column: &mut dyn ArrayBuilder, append_elements: impl FnOnce(&mut dyn ArrayBuilder)) {
    let lists = typed::<ListBuilder<Box<dyn ArrayBuilder>>>(column);
    append_elements(lists.values());
    lists.append(true);
}

fn typed<B: ArrayBuilder>(column: &mut dyn ArrayBuilder) -> &mut B {
    column.as_any_mut().downcast_mut().expect("every row has the same cells")
}
