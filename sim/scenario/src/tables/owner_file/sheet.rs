//! The rows of a file of owners' texts, as spreadsheets save it.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use indexmap::IndexMap;

use super::{Columns, OwnerRow};
use crate::error::Result;
use crate::{ScenarioError, limits, suggestion, text};

/// Which of these a spreadsheet writes depends on its language.
const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

/// A title or a few notes may stand above the names of the columns.
const MOST_TITLE_ROWS: usize = 10;

pub(super) fn read(path: &Path, columns: &Columns) -> Result<Vec<OwnerRow>> {
    let text = text::read_within(path, limits::OWNER_FILE_BYTES)?;
    let sheet = Sheet { path, text: &text, columns };
    let mut fitting = SEPARATORS.into_iter().filter(|&separator| sheet.positions(separator).is_ok());
    // A single column fits every separator, and its texts are in quotes only if they hold the right one.
    let mut readings = fitting.by_ref().map(|separator| sheet.rows(separator));
    match readings.next() {
        Some(Err(error)) => readings.find(Result::is_ok).unwrap_or(Err(error)),
        Some(rows) => rows,
        None => {
            let width = |&separator: &u8| sheet.records(separator).next().map_or(0, |header| header.len());
            sheet.rows(SEPARATORS.into_iter().rev().max_by_key(width).unwrap_or(b','))
        }
    }
}

pub(super) fn write(rows: &[OwnerRow], columns: &Columns) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    let mut line = |text: &str, weight: &str, group: &str| {
        let optional = [columns.weight.as_ref().map(|_| weight), columns.group.as_ref().map(|_| group)];
        writer
            .write_record([text].into_iter().chain(optional.into_iter().flatten()))
            .expect("it is in memory");
    };
    line(&columns.text, columns.weight.as_deref().unwrap_or(""), columns.group.as_deref().unwrap_or(""));
    for row in rows {
        // Without a column for it, a weight is the number of times that the row came.
        for _ in 0..if columns.weight.is_some() { 1 } else { row.weight as usize } {
            line(&row.text, &row.weight.to_string(), row.group.as_deref().unwrap_or(""));
        }
    }
    writer.into_inner().expect("it is in memory")
}

struct Sheet<'a> {
    path: &'a Path,
    text: &'a str,
    columns: &'a Columns,
}

impl Sheet<'_> {
    fn rows(&self, separator: u8) -> Result<Vec<OwnerRow>> {
        let (width, [text, weight, group]) = self.positions(separator)?;
        let mut weights = IndexMap::<(String, Option<String>), f64>::new();
        for (count, record) in (1..).zip(self.records(separator).skip(1)) {
            let cell = |at: Option<usize>| Some(record.get(at?).unwrap_or_default());
            let (text, group) =
                (cell(text).unwrap_or_default(), cell(group).filter(|group| !group.is_empty()));
            self.check(&record, count, width, text)?;
            let weight = cell(weight).map_or(Ok(1.0), |cell| self.weight(&record, cell, separator))?;
            let is_total =
                ["total", "grand total", "sum"].contains(&text.to_lowercase().trim_end_matches(':'));
            if is_total && (weight - weights.values().sum::<f64>()).abs() <= 0.01 * weight {
                continue;
            }
            if weight > 0.0 && !(text.is_empty() && group.is_none() && self.columns.weight.is_none()) {
                *weights.entry((text.to_owned(), group.map(str::to_owned))).or_default() += weight;
            }
        }
        if weights.keys().all(|(text, _)| text.is_empty()) {
            return Err(self
                .error("has no texts")
                .help("put one in each row below the names of the columns"));
        }
        let rows = weights.into_iter().scan(0.0, |reach, ((text, group), weight)| {
            *reach += weight;
            Some(OwnerRow { text, group, weight, reach: *reach })
        });
        Ok(rows.collect())
    }

    /// Those that are not blank, from the names of the columns on.
    fn records(&self, separator: u8) -> impl Iterator<Item = StringRecord> {
        let mut reader = ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
        let records = reader.from_reader(self.text.as_bytes()).into_records().flatten();
        let mut records = records.filter(|record| record.iter().any(|cell| !cell.is_empty()));
        let top = Vec::from_iter(records.by_ref().take(MOST_TITLE_ROWS + 1));
        let name = self.columns.text.trim().to_lowercase();
        let is_header = |record: &StringRecord| record.iter().any(|cell| cell.to_lowercase() == name);
        let titles = top.iter().position(is_header).unwrap_or(0);
        top.into_iter().skip(titles).chain(records)
    }

    /// The number of columns, and where the text, the weight and the group are.
    fn positions(&self, separator: u8) -> Result<(usize, [Option<usize>; 3])> {
        let header = self.records(separator).next().ok_or_else(|| self.error("is empty"))?;
        let find = |name: &String| {
            header.iter().position(|cell| cell.to_lowercase() == name.trim().to_lowercase()).ok_or_else(
                || {
                    self.error(&format!("has no column `{name}`"))
                        .note("its first row must name its columns")
                        .help(suggestion(name, &header))
                },
            )
        };
        let Columns { text, weight, group } = self.columns;
        let [weight, group] = [weight, group].map(|name| name.as_ref().map(find).transpose());
        Ok((header.len(), [Some(find(text)?), weight?, group?]))
    }

    fn check(&self, record: &StringRecord, count: usize, width: usize, text: &str) -> Result<()> {
        const IN_QUOTES: &str =
            "put a text in double quotes if it holds the separator, and double each quote within it";
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let rest = self.text[start..].trim_start();
        if count > limits::OWNER_ROWS {
            Err(self.error(&format!("has more than {} rows", limits::OWNER_ROWS)))
        } else if record.iter().skip(width).any(|cell| !cell.is_empty()) {
            Err(self
                .error_in(record, &format!("has {} cells, and the first row has {width}", record.len()))
                .help(IN_QUOTES))
        } else if record.iter().any(|cell| cell.contains('\n')) && opens_a_quote_for_good(rest) {
            Err(self.error_in(record, "opens a quote that is never closed").help(IN_QUOTES))
        } else if text.len() > limits::STRATEGY_BYTES {
            let problem =
                format!("has a text of {} bytes, and the limit is {}", text.len(), limits::STRATEGY_BYTES);
            Err(self.error_in(record, &problem).help("shorten it, or remove the row"))
        } else {
            Ok(())
        }
    }

    /// Where cells are not parted by commas, a comma may mark the decimals. Before three digits it marks thousands.
    fn weight(&self, record: &StringRecord, cell: &str, separator: u8) -> Result<f64> {
        let bare = cell.trim_end_matches('%').replace([' ', '\u{a0}', '\u{202f}'], "");
        let has_thousands = !bare.starts_with('0')
            && bare
                .split(',')
                .skip(1)
                .all(|part| part.split('.').next().is_some_and(|digits| digits.len() == 3));
        let has_points = bare.split_once('.').is_some_and(|(whole, rest)| {
            !whole.starts_with('0') && rest.split([',', '.']).next().is_some_and(|it| it.len() == 3)
        });
        if separator == b';' && has_points {
            let problem = format!("has the weight {cell:?}, whose point may mark thousands or decimals");
            return Err(self
                .error_in(record, &problem)
                .help("format the column with no separator of thousands"));
        }
        let plain = bare.replace(',', if has_thousands && separator != b';' { "" } else { "." });
        plain.parse().ok().filter(|weight| (0.0..=limits::WEIGHT).contains(weight)).ok_or_else(|| {
            self.error_in(record, &format!("has the weight {cell:?}")).help("write a number, zero or more")
        })
    }

    fn error(&self, problem: &str) -> ScenarioError {
        ScenarioError::new(format!("{} {problem}", self.path.display()))
    }

    fn error_in(&self, record: &StringRecord, problem: &str) -> ScenarioError {
        let line = record.position().map_or(0, csv::Position::line);
        ScenarioError::new(format!("line {line} of {} {problem}", self.path.display()))
    }
}

/// Whether the row that starts here runs on inside quotes to the end of the file.
fn opens_a_quote_for_good(rest: &str) -> bool {
    let mut is_quoted = false;
    !rest.bytes().chain([b'\n']).any(|byte| {
        is_quoted ^= byte == b'"';
        byte == b'\n' && !is_quoted
    })
}
