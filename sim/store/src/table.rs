//! A small table, as CSV and as Parquet.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};

use crate::ParquetWriter;

/// Named columns of one length.
#[derive(Clone, Debug, Default)]
pub struct Table(pub Vec<(String, Cells)>);

/// `None` is null in Parquet, and empty in CSV.
#[derive(Clone, Debug)]
pub enum Cells {
    Text(Vec<Option<String>>),
    /// Up to `i64::MAX`.
    Whole(Vec<Option<u64>>),
    Number(Vec<Option<f64>>),
}

impl Table {
    pub fn to_csv(&self) -> Vec<u8> {
        let write = || -> csv::Result<Vec<u8>> {
            let mut csv = csv::Writer::from_writer(Vec::new());
            csv.write_record(self.0.iter().map(|(name, _)| escape_formula(name).into_owned()))?;
            for row in 0..self.0.first().map_or(0, |(_, cells)| cells.len()) {
                csv.write_record(self.0.iter().map(|(_, cells)| cells.text(row).unwrap_or_default()))?;
            }
            Ok(csv.into_inner().map_err(csv::IntoInnerError::into_error)?)
        };
        write().expect("rows of one length can be written to memory")
    }

    pub fn to_parquet(&self) -> Vec<u8> {
        let columns = self.0.iter().map(|(name, cells)| (name, cells.to_array(), true));
        let rows = RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length");
        let write = || {
            let mut file = ParquetWriter::new(Vec::new(), rows.schema(), None)?;
            file.write_row_group(&rows)?;
            file.finish()
        };
        write().expect("a table can be written to memory")
    }
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Text(cells) => cells.len(),
            Self::Whole(cells) => cells.len(),
            Self::Number(cells) => cells.len(),
        }
    }

    fn text(&self, row: usize) -> Option<String> {
        match self {
            Self::Text(cells) => cells[row].as_deref().map(|text| escape_formula(text).into_owned()),
            Self::Whole(cells) => cells[row].map(|number| number.to_string()),
            Self::Number(cells) => cells[row].map(|number| number.to_string()),
        }
    }

    fn to_array(&self) -> ArrayRef {
        match self {
            Self::Text(cells) => Arc::new(StringArray::from_iter(cells)),
            Self::Whole(cells) => {
                Arc::new(Int64Array::from_iter(cells.iter().map(|cell| cell.map(u64::cast_signed))))
            }
            Self::Number(cells) => Arc::new(Float64Array::from_iter(cells)),
        }
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. A signed number is none.
fn escape_formula(text: &str) -> Cow<'_, str> {
    let formula = text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula && !text.parse().is_ok_and(f64::is_finite) { format!("'{text}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use parquet::errors::Result;
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use super::*;

    fn table() -> Table {
        Table(vec![
            (
                "=name".into(),
                Cells::Text(["=1+1", " @a", "-0.5", "-1+1"].map(|text| Some(text.into())).into()),
            ),
            ("count".into(), Cells::Whole(vec![Some(7), None, Some(0), None])),
            ("rate".into(), Cells::Number(vec![None, Some(-0.25), Some(0.1), None])),
        ])
    }

    #[test]
    fn csv_holds_no_formula_and_keeps_negative_numbers() {
        let expected = "'=name,count,rate\n'=1+1,7,\n' @a,,-0.25\n-0.5,0,0.1\n'-1+1,,\n";
        assert_eq!(String::from_utf8_lossy(&table().to_csv()), expected);
    }

    #[test]
    fn parquet_keeps_text_and_nulls_as_they_are() -> Result<()> {
        let file = SerializedFileReader::new(bytes::Bytes::from(table().to_parquet()))?;
        let rows = file.get_row_iter(None)?.map(|row| Ok(row?.to_string())).collect::<Result<Vec<_>>>()?;
        assert_eq!(rows.len(), 4);
        assert_eq!(rows[0], r#"{=name: "=1+1", count: 7, rate: null}"#);
        assert_eq!(rows[1], r#"{=name: " @a", count: null, rate: -2.5E-1}"#);
        Ok(())
    }
}
