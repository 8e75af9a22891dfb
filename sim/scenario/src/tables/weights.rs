//! A cohort's `weights`. The profile knows which there are, so it checks their names.

use serde_json::Value as Json;

use crate::error::Result;
use crate::keys::{Kind, Shape};
use crate::read::Item;
use crate::{Expression, limits};

/// One number of a surrogate's profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Weight {
    pub table: String,
    pub key: String,
    pub value: f64,
    /// For messages that show where it was written.
    pub written: Expression,
}

/// In name order.
pub(super) fn kind() -> Kind<Vec<Weight>> {
    Kind::new(
        || Shape::FreeTable.called("a table of the profile's tables"),
        read,
        |weights, _| write(weights),
    )
}

fn read(item: &Item) -> Result<Vec<Weight>> {
    let mut weights = Vec::new();
    for (table, inner) in item.entries()? {
        let entries = inner.entries().map_err(|_| {
            inner
                .key_error("names no table of the profile")
                .help("write, for example, `weights.act.bias = -2.5`")
        });
        for (key, item) in entries? {
            let value = item.float(-limits::PROFILE_WEIGHT..=limits::PROFILE_WEIGHT)?;
            let written = Expression::at(&item, value.to_string());
            weights.push(Weight { table: table.to_owned(), key: key.to_owned(), value, written });
        }
    }
    weights.sort_by(|a, b| (&a.table, &a.key).cmp(&(&b.table, &b.key)));
    Ok(weights)
}

fn write(weights: &[Weight]) -> Json {
    let table =
        |weights: &[Weight]| Json::from_iter(weights.iter().map(|weight| (&weight.key, weight.value)));
    weights.chunk_by(|a, b| a.table == b.table).map(|weights| (&weights[0].table, table(weights))).collect()
}
