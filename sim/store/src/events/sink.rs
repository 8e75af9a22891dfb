//! From batches to the bytes of a Parquet file. Each batch becomes one page in every column.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::batch::Batch;
use super::header::{Header, Legend};
use super::page::PageBody;
use super::seal;
use super::spool::Spool;

/// Writes a whole file, but for its seal. A row group ends with the batch that brings its data to `group_bytes`,
/// and waits in `scratch` until then.
pub fn write_file(
    out: impl Write + Send,
    scratch: &File,
    header: &Header,
    group_bytes: usize,
    batches: impl Iterator<Item = Batch>,
) -> io::Result<()> {
    let write = || {
        let mut sink = Sink::new(out, header)?;
        let mut batches = batches.peekable();
        while batches.peek().is_some() {
            sink.write_row_group(scratch, group_bytes, &mut batches)?;
            scratch.set_len(0)?;
        }
        sink.file.close().map(drop)
    };
    write().map_err(|error| match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    })
}

struct Sink<W: Write> {
    file: SerializedFileWriter<W>,
    legend: Legend,
    compressor: Compressor<'static>,
}

impl<W: Write + Send> Sink<W> {
    fn new(out: W, header: &Header) -> Result<Self> {
        let fields = Batch::default()
            .columns()
            .iter()
            .map(|column| column.field().map(Arc::new))
            .collect::<Result<_>>()?;
        let schema = Type::group_type_builder("event").with_fields(fields).build()?;
        let properties = WriterProperties::builder()
            .set_key_value_metadata(Some(vec![header.to_metadata()]))
            .set_offset_index_disabled(true);
        let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))?;
        file.write_all(&seal::blank())?;
        let mut compressor = Compressor::new(ZstdLevel::default().compression_level())?;
        // Most of the bytes are digits of amounts, where short matches cost time and save nothing.
        compressor.set_parameter(CParameter::MinMatch(7))?;
        Ok(Self { file, legend: Legend::new(header), compressor })
    }

    fn write_row_group(
        &mut self,
        scratch: &File,
        group_bytes: usize,
        batches: impl Iterator<Item = Batch>,
    ) -> Result<()> {
        let mut chunks = Vec::new();
        for column in Batch::default().columns() {
            let names = column.dictionary(&self.legend);
            chunks.push(Chunk::new(scratch, column.encoding(), names, &mut self.compressor)?);
        }
        for mut batch in batches {
            let rows = batch.rows;
            for (column, chunk) in batch.columns().into_iter().zip(&mut chunks) {
                chunk.add_rows(rows, &column.page(rows, &self.legend), &mut self.compressor)?;
            }
            if chunks.iter().map(Chunk::data_bytes).sum::<usize>() >= group_bytes {
                break;
            }
        }
        let columns = self.file.schema_descr().columns().to_vec();
        let mut group = self.file.next_row_group()?;
        for (chunk, column) in chunks.into_iter().zip(columns) {
            let summary = chunk.summary(column)?;
            group.append_column(&chunk.pages.into_inner()?, summary)?;
        }
        group.close().map(drop)
    }
}

/// One column's compressed pages in one row group.
struct Chunk<'a> {
    pages: TrackedWrite<Spool<'a>>,
    encoding: Encoding,
    dictionary_bytes: usize,
    uncompressed_bytes: usize,
    rows: u32,
}

impl<'a> Chunk<'a> {
    fn new(
        scratch: &'a File,
        encoding: Encoding,
        dictionary: Option<Vec<&str>>,
        compressor: &mut Compressor,
    ) -> Result<Self> {
        let pages = TrackedWrite::new(Spool::new(scratch));
        let mut chunk = Self { pages, encoding, dictionary_bytes: 0, uncompressed_bytes: 0, rows: 0 };
        if let Some(names) = dictionary {
            let mut body = PageBody::default();
            body.plain_strings(names.iter());
            let page = Page::DictionaryPage {
                buf: compressor.compress(body.bytes())?.into(),
                num_values: names.len().try_into()?,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            };
            chunk.add(page, &body)?;
            chunk.dictionary_bytes = chunk.pages.bytes_written();
        }
        Ok(chunk)
    }

    fn add_rows(&mut self, rows: u16, body: &PageBody, compressor: &mut Compressor) -> Result<()> {
        self.rows += u32::from(rows);
        let page = Page::DataPage {
            buf: compressor.compress(body.bytes())?.into(),
            num_values: rows.into(),
            encoding: self.encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.add(page, body)
    }

    fn add(&mut self, page: Page, body: &PageBody) -> Result<()> {
        let page = CompressedPage::new(page, body.bytes().len());
        self.uncompressed_bytes +=
            SerializedPageWriter::new(&mut self.pages).write_page(page)?.uncompressed_size;
        Ok(())
    }

    fn data_bytes(&self) -> usize {
        self.pages.bytes_written() - self.dictionary_bytes
    }

    fn summary(&self, column: ColumnDescPtr) -> Result<ColumnCloseResult> {
        let has_dictionary = self.dictionary_bytes > 0;
        let encodings =
            [Encoding::RLE, self.encoding].into_iter().chain(has_dictionary.then_some(Encoding::PLAIN));
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_encodings(encodings.collect())
            .set_num_values(self.rows.into())
            .set_total_compressed_size(self.pages.bytes_written().try_into()?)
            .set_total_uncompressed_size(self.uncompressed_bytes.try_into()?)
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(self.dictionary_bytes.try_into()?)
            .build()?;
        Ok(ColumnCloseResult {
            bytes_written: self.pages.bytes_written() as u64,
            rows_written: self.rows.into(),
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        })
    }
}
