//! A cohort's `strategies_from`: a spreadsheet of owners' texts, of which each vault gets one.

mod sheet;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use prelaunch_core::{Purpose, Stream};
use serde_json::Value as Json;

use crate::error::Result;
use crate::keys::{Shape, file, filled_text, keys, keyword};
use crate::read::Item;
use crate::{Priority, Strategy};

#[derive(Clone, PartialEq)]
pub struct OwnerFile {
    pub path: PathBuf,
    /// Of the rows, so that it is the same however the file was saved.
    pub hash: String,
    /// Each text comes once in its group.
    pub rows: Arc<[OwnerRow]>,
    columns: Columns,
    /// Of the cohort.
    vaults: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OwnerRow {
    /// Empty for an owner who wrote nothing.
    pub text: String,
    pub group: Option<String>,
    weight: f64,
    /// Its weight, and that of all rows before it.
    reach: f64,
}

/// The names of the file's columns.
#[derive(Clone, Debug, PartialEq)]
struct Columns {
    text: String,
    weight: Option<String>,
    group: Option<String>,
}

keys! {
    static FROM: FromKeys for Strategy = {
        /// The CSV file. Its first row names its columns.
        file: PathBuf = file().required("\"owners.csv\"") => |it| Some(it.file.as_ref()?.path.clone());
        /// The column that holds the texts.
        text: String = filled_text().or("text".to_owned()) => |it| Some(it.file.as_ref()?.columns.text.clone());
        /// The column that says how common each text is, such as a count of owners.
        weight: Option<String> = filled_text().optional().unset("all alike")
            => |it| it.file.as_ref()?.columns.weight.clone();
        /// A column by which results are also broken down, such as the language.
        group: Option<String> = filled_text().optional() => |it| it.file.as_ref()?.columns.group.clone();
        /// The priority of every text.
        priority: Priority = keyword(Priority::ALL, Priority::name).or(Priority::High) => |it| it.priority;
    };
}

impl OwnerFile {
    pub fn row(&self, seed: u64, cohort: &str, index: u32) -> &OwnerRow {
        &self.rows[self.position(seed, cohort, index)]
    }

    /// Of the vault's row. The vaults stand at even steps along the weights, so each row gets its share to within one.
    pub fn position(&self, seed: u64, cohort: &str, index: u32) -> usize {
        // With rows to spare, even steps could fall in with a pattern of the file, and miss a whole group.
        let drawn_for = if (self.vaults as usize) < self.rows.len() { index } else { 0 };
        let offset = Stream::new(seed, Purpose::OwnerText, cohort, drawn_for).at(0).uniform();
        let last = self.rows.len() - 1;
        let place =
            (f64::from(index % self.vaults) + offset) / f64::from(self.vaults) * self.rows[last].reach;
        self.rows[..last].partition_point(|row| row.reach <= place)
    }

    /// A file from which the same keys read the same rows.
    pub fn to_csv(&self) -> Vec<u8> {
        sheet::write(&self.rows, &self.columns)
    }
}

impl fmt::Debug for OwnerFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OwnerFile({})", self.hash)
    }
}

pub(super) fn shape() -> Shape {
    FROM.shape().or(Shape::False)
}

pub(super) fn write(strategy: &Strategy) -> Json {
    strategy.file.as_ref().map(|_| FROM.write(strategy, &[])).into()
}

pub(super) fn read(item: &Item, vaults: u32) -> Result<(OwnerFile, Priority)> {
    if !item.is_table() {
        return Err(item.error("must be a table").help("write `{ file = \"owners.csv\", text = \"text\" }`"));
    }
    let table = FROM.open(item)?;
    let path = table.read(&FROM.file)?;
    let columns = Columns {
        text: table.read(&FROM.text)?,
        weight: table.read(&FROM.weight)?,
        group: table.read(&FROM.group)?,
    };
    let named = table.require("file", "")?;
    let rows = sheet::read(&path, &columns).map_err(|error| error.at(&named.node.origin))?;
    let content =
        Json::from_iter(rows.iter().map(|row| serde_json::json!([row.text, row.group, row.weight])));
    let hash = blake3::hash(content.to_string().as_bytes()).to_hex()[..16].to_owned();
    Ok((OwnerFile { path, hash, rows: rows.into(), columns, vaults }, table.read(&FROM.priority)?))
}
