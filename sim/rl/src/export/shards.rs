//! Where rows go: files of a bounded number of rows, in a folder for each split.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use prelaunch_project::Error;
use prelaunch_store::StoreError;

use super::columnar::Columnar;
use super::manifest::ShardEntry;
use super::row::Row;
use super::{DatasetFormat, ExportOptions, Lengths, Split, card};

pub(super) enum Encoder<W: Write + Send> {
    Parquet(Box<Columnar<W>>),
    Lines(W),
}

impl<W: Write + Send> Encoder<W> {
    /// `like` gives the schema, and is not written.
    pub fn new(format: DatasetFormat, out: W, like: &Row<'_>) -> io::Result<Self> {
        Ok(if format.is_parquet() {
            Self::Parquet(Box::new(Columnar::new(out, like)?))
        } else {
            Self::Lines(out)
        })
    }

    pub fn write(&mut self, row: &Row<'_>) -> io::Result<()> {
        match self {
            Self::Parquet(file) => file.write(row),
            Self::Lines(out) => {
                serde_json::to_writer(&mut *out, row)?;
                out.write_all(b"\n")
            }
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::Parquet(file) => file.finish(),
            Self::Lines(out) => Ok(out),
        }
    }
}

pub(super) struct Shards<'a> {
    folder: &'a Path,
    options: &'a ExportOptions,
    open: BTreeMap<Split, (ShardEntry, Encoder<BufWriter<File>>)>,
    closed: Vec<ShardEntry>,
    /// The columns, as the card's header lists them.
    features: Option<String>,
    pub longest: Lengths,
}

impl<'a> Shards<'a> {
    pub fn new(folder: &'a Path, options: &'a ExportOptions) -> Self {
        Self {
            folder,
            options,
            open: BTreeMap::new(),
            closed: Vec::new(),
            features: None,
            longest: Lengths::default(),
        }
    }

    pub fn write(&mut self, split: Split, row: &Row<'_>) -> Result<(), Error> {
        Ok(self.append(split, row).map_err(|cause| StoreError::write(self.folder, cause))?)
    }

    /// The shards, and their columns for the card. `None` if no row came.
    pub fn finish(mut self) -> Result<Option<(Vec<ShardEntry>, String)>, Error> {
        for &split in Split::ALL {
            self.close(split).map_err(|cause| StoreError::write(self.folder, cause))?;
        }
        self.closed.sort_by_key(|shard| shard.split);
        Ok(self.features.map(|features| (self.closed, features)))
    }

    fn append(&mut self, split: Split, row: &Row<'_>) -> io::Result<()> {
        if !self.open.contains_key(&split) {
            self.start(split, row)?;
        }
        let (shard, encoder) = self.open.get_mut(&split).expect("it was just opened");
        encoder.write(row)?;
        self.longest.include(row);
        shard.rows += 1;
        if Some(shard.rows) == self.options.shard_rows { self.close(split) } else { Ok(()) }
    }

    fn start(&mut self, split: Split, like: &Row<'_>) -> io::Result<()> {
        let format = self.options.format;
        let number = self.closed.iter().filter(|shard| shard.split == split).count();
        let path = format!("{split}/{number:05}.{}", if format.is_parquet() { "parquet" } else { "jsonl" });
        fs::create_dir_all(self.folder.join(split.name()))?;
        let encoder = Encoder::new(format, BufWriter::new(File::create_new(self.folder.join(&path))?), like)?;
        self.open.insert(split, (ShardEntry { path, split, rows: 0, bytes: 0 }, encoder));
        self.features.get_or_insert_with(|| card::features(like));
        Ok(())
    }

    fn close(&mut self, split: Split) -> io::Result<()> {
        let Some((shard, encoder)) = self.open.remove(&split) else { return Ok(()) };
        let file = encoder.finish()?.into_inner()?;
        file.sync_all()?;
        self.closed.push(ShardEntry { bytes: file.metadata()?.len(), ..shard });
        Ok(())
    }
}
