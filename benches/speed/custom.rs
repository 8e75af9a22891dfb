//! What a scenario's own metrics cost.

use std::path::Path;

use prelaunch_runner::Chain;
use prelaunch_scenario::Trace;

use crate::Result;
use crate::lab::{Lab, load};
use crate::table::Table;

/// A metric of every poll would take minutes over the whole market.
const DURATION: &str = "duration=2d";
const METRICS: [(&str, &str); 2] = [
    ("one metric of trades", "metric.own={ of = \"action == 'buy'\", share = 'token.change_1h > 20' }"),
    ("one metric of every poll", "metric.own.share='vault.eth < 0.01'"),
];

pub fn measure(path: &Path, sets: &[String], lab: &mut Lab, table: &mut Table) -> Result<()> {
    let mut seconds = |own: Option<&str>| -> Result<f64> {
        let sets = Vec::from_iter(
            [DURATION].into_iter().chain(sets.iter().map(String::as_str)).chain(own).map(str::to_owned),
        );
        Ok(lab.run(&load(path, &sets)?, Chain::Native, Trace::None)?.usage.cpu_seconds)
    };
    let without = seconds(None)?;
    for (what, own) in METRICS {
        let with = seconds(Some(own))?;
        table.aside(
            &format!("CPU time, {what} / none"),
            with / without,
            &format!("{with:.1} s / {without:.2} s"),
        );
    }
    Ok(())
}
