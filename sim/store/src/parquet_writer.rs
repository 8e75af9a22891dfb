//! The library's Parquet writer, with the settings that tables and data sets share.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

/// Writes Arrow record batches as Parquet. It keeps no rows between calls, so the caller bounds the memory.
pub struct ParquetWriter<W: Write + Send>(ArrowWriter<W>);

impl<W: Write + Send> ParquetWriter<W> {
    /// A `format` version goes into the file's metadata, under the key `prelaunch`.
    pub fn new(out: W, schema: SchemaRef, format: Option<u32>) -> io::Result<Self> {
        let metadata = format
            .map(|format| vec![KeyValue::new("prelaunch".to_owned(), format!(r#"{{"format": {format}}}"#))]);
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_key_value_metadata(metadata);
        // Neighbouring observations share long stretches, which the compressor finds and a dictionary would hide.
        for field in schema.fields() {
            if let DataType::List(element) = field.data_type()
                && element.data_type().is_floating()
            {
                let path = ColumnPath::new([field.name(), "list", element.name()].map(str::to_owned).into());
                properties = properties
                    .set_column_dictionary_enabled(path.clone(), false)
                    .set_column_statistics_enabled(path, EnabledStatistics::None);
            }
        }
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_schema_root("row".to_owned())
            .with_skip_arrow_metadata(true);
        Ok(Self(ArrowWriter::try_new_with_options(out, schema, options)?))
    }

    /// A batch of no rows writes nothing.
    pub fn write_row_group(&mut self, rows: &RecordBatch) -> io::Result<()> {
        self.0.write(rows)?;
        Ok(self.0.flush()?)
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.into_inner()?)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::types::Float32Type;
    use arrow_array::{ArrayRef, ListArray};
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use super::*;

    #[test]
    fn each_batch_is_a_row_group_and_the_format_is_the_only_metadata() -> io::Result<()> {
        let lists = ListArray::from_iter_primitive::<Float32Type, _, _>([Some([Some(0.5); 4]); 3]);
        let rows = RecordBatch::try_from_iter([("observation", Arc::new(lists) as ArrayRef)]).unwrap();
        let mut writer = ParquetWriter::new(Vec::new(), rows.schema(), Some(7))?;
        for count in [3, 0, 2] {
            writer.write_row_group(&rows.slice(0, count))?;
        }

        let file = SerializedFileReader::new(bytes::Bytes::from(writer.finish()?))?;
        let groups = file.metadata().row_groups();
        assert_eq!(Vec::from_iter(groups.iter().map(|group| group.num_rows())), [3, 2]);
        assert_eq!(groups[0].column(0).dictionary_page_offset(), None);
        let format = KeyValue::new("prelaunch".to_owned(), r#"{"format": 7}"#.to_owned());
        assert_eq!(file.metadata().file_metadata().key_value_metadata(), Some(&vec![format]));
        Ok(())
    }
}
