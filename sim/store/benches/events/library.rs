//! The same file from the library's `ArrowWriter`, set up to be as fast and as small as we could make it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::iter::zip;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};
use bytes::Bytes;
use parquet::arrow::arrow_writer::{
    ArrowWriter, ArrowWriterOptions, PageKey, PageStore, PageStoreArgs, PageStoreFactory,
};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use prelaunch_core::Event;
use prelaunch_scenario::Scenario;

use crate::batch::Batch;
use crate::header::{Header, Legend};
use crate::{Result, seal};

/// The sizes that our writer uses.
const BATCH_ROWS: usize = 8192;
const GROUP_BYTES: usize = 32 << 20;

pub fn write(path: &Path, scenario: &Scenario, events: &[Event]) -> Result<()> {
    let header = Header::of(scenario);
    let legend = Legend::new(&header);
    // When batches share a dictionary, the library hashes each name once, and not once for each row.
    let dictionaries =
        Vec::from_iter(Batch::default().columns().iter().map(|column| column.dictionary(&legend)));
    let to_arrow = |events: &[Event]| {
        let mut batch = Batch::default();
        events.iter().for_each(|event| batch.push(event));
        let columns = zip(batch.columns(), &dictionaries)
            .map(|(column, names)| (column.name(), column.to_array(events.len(), &legend, names), true));
        RecordBatch::try_from_iter_with_nullable(columns)
    };
    let schema = to_arrow(&[])?.schema();
    let scratch = Arc::new(File::create_new(path.with_extension("pages"))?);
    let options = ArrowWriterOptions::new()
        .with_properties(properties(&schema, &header))
        .with_skip_arrow_metadata(true)
        .with_page_store_factory(Arc::new(PagesOnDisk { scratch, pages: Vec::new() }));
    let mut writer = ArrowWriter::try_new_with_options(File::create_new(path)?, schema, options)?;
    writer.write_all(&seal::blank())?;
    for events in events.chunks(BATCH_ROWS) {
        writer.write(&to_arrow(events)?)?;
    }
    let mut file = writer.into_inner()?;
    seal::apply(&mut file)?;
    Ok(file.sync_all()?)
}

/// With our encodings and compression level, and like ours without statistics or an index.
fn properties(schema: &Schema, header: &Header) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_key_value_metadata(Some(vec![header.to_metadata()]))
        .set_compression(Compression::ZSTD(Default::default()))
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_write_batch_size(BATCH_ROWS)
        .set_max_row_group_row_count(None)
        .set_max_row_group_bytes(Some(GROUP_BYTES));
    for field in schema.fields() {
        let column = field.name().as_str().into();
        properties = match field.data_type() {
            DataType::Dictionary(..) => properties.set_column_dictionary_enabled(column, true),
            DataType::Int64 => properties.set_column_encoding(column, Encoding::DELTA_BINARY_PACKED),
            _ => properties,
        };
    }
    properties.build()
}

/// Keeps a row group's pages out of memory, as our writer does.
#[derive(Debug)]
struct PagesOnDisk {
    scratch: Arc<File>,
    /// Where each page starts, and its length.
    pages: Vec<(u64, usize)>,
}

impl PageStoreFactory for PagesOnDisk {
    fn create(&self, _: &PageStoreArgs<'_>) -> parquet::errors::Result<Box<dyn PageStore>> {
        Ok(Box::new(Self { scratch: Arc::clone(&self.scratch), pages: Vec::new() }))
    }
}

impl PageStore for PagesOnDisk {
    fn put(&mut self, page: Bytes) -> parquet::errors::Result<PageKey> {
        self.pages.push((self.scratch.seek(SeekFrom::End(0))?, page.len()));
        self.scratch.write_all(&page)?;
        Ok(PageKey::new(self.pages.len() as u64 - 1))
    }

    fn take(&mut self, key: PageKey) -> parquet::errors::Result<Bytes> {
        let (start, length) = self.pages[key.get() as usize];
        let mut page = vec![0; length];
        self.scratch.seek(SeekFrom::Start(start))?;
        self.scratch.read_exact(&mut page)?;
        Ok(page.into())
    }
}
