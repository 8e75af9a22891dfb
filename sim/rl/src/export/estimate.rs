//! How big a data set will be, from a trial in the middle of one run.

use std::cell::Cell;
use std::iter::zip;

use prelaunch_core::Time;
use prelaunch_project::Error;

use super::manifest::FORMAT;
use super::row::Row;
use super::sample::Sample;
use super::shards::Encoder;
use super::walk::Pass;
use super::{DatasetFormat, Export, ExportOptions, SizeEstimate, write_run};

/// Of the one run, however few of its rows the export will take.
const LEAST_SAMPLE: u64 = 200;

impl Export {
    pub fn estimate(&self) -> Result<SizeEstimate, Error> {
        let (options, rows) = (&self.options, self.rows.iter().sum::<f64>() * self.sample().chance);
        // A young market has little in it, and so packs far better than the rest.
        let each = match self.bytes_per_row(2)? {
            Some(bytes) => bytes,
            None => self.bytes_per_row(u32::MAX)?.unwrap_or_default(),
        };
        Ok(SizeEstimate {
            format: FORMAT,
            runs: self.sources.len(),
            rows: rows.round() as u64,
            exact: (!options.thins() || options.needs_count()) && options.format != DatasetFormat::Preference,
            bytes: (rows * each) as u64,
            warnings: self.warnings.clone(),
        })
    }

    /// In the run with the most rows, from its length over `divisor`. `None` if no row came.
    fn bytes_per_row(&self, divisor: u32) -> Result<Option<f64>, Error> {
        let largest = zip(&self.sources, &self.rows).max_by(|(_, a), (_, b)| a.total_cmp(b));
        let (source, available) = largest.expect("an export has a run");
        // A pair is about the size of a prompt with one reply, which needs no fork.
        let format = if self.options.format.is_parquet() { self.options.format } else { DatasetFormat::Sft };
        let (options, wanted) = (
            ExportOptions { format, ..self.options.clone() },
            if format.has_prompts() { 500 } else { 10_000 },
        );
        let (rows, mut encoder) = (Cell::new(0), None);
        let go_on = |_| rows.get() < wanted;
        let sample =
            Sample::new(Some(LEAST_SAMPLE.max((available * self.sample().chance) as u64 + 1)), *available);
        let pass = Pass::open(&source.entry, &options, &sample)?;
        let pass = Pass { from: Time(source.seconds / divisor), go_on: &go_on, ..pass };
        let mut encode = |row: &Row<'_>| match &mut encoder {
            _ if rows.get() == wanted => Ok(()),
            Some(encoder) => Encoder::write(encoder, row),
            unopened => unopened.insert(Encoder::new(format, Vec::new(), row)?).write(row),
        };
        write_run(&pass, 0, 0, &mut |_, row| {
            encode(row).map_err(Error::unfinished)?;
            rows.set(wanted.min(rows.get() + 1));
            Ok(())
        })?;
        let bytes = encoder.map(Encoder::finish).transpose().map_err(Error::unfinished)?;
        Ok(bytes.map(|bytes| bytes.len() as f64 / f64::from(rows.get())))
    }
}
