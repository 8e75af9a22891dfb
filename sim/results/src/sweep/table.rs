//! `results.csv` and `results.parquet`. They hold nothing that depends on the machine.

use std::path::Path;

use prelaunch_core::Metric;
use prelaunch_project::Error;
use prelaunch_store::{Cells, FileKind, Folder, Table};

use crate::{Document, Setting, Sweep, SweepRun};

type Count = fn(&SweepRun) -> u64;

const COUNTS: [(&str, Count); 6] = [
    ("decisions", |run| run.decisions),
    ("observed", |run| run.outcomes.observed),
    ("settled", |run| run.outcomes.settled),
    ("rejected", |run| run.outcomes.rejected),
    ("reverted", |run| run.outcomes.reverted),
    ("invalid_reply", |run| run.outcomes.invalid_reply),
];

const OTHER_COLUMNS: [&str; 6] = ["setting", "variant", "seed", "digest", "status", "format"];

/// Writes those of the two files that `wanted` picks, and gives their names.
pub(crate) fn write(
    sweep: &Sweep,
    folder: &Folder,
    wanted: impl Fn(&str, FileKind) -> bool,
) -> Result<Vec<&'static str>, Error> {
    let (table, rows, mut written) = (results(sweep), sweep.runs.len(), Vec::new());
    for (name, kind, bytes) in [
        ("results.csv", FileKind::Csv(rows), Table::to_csv as fn(&Table) -> Vec<u8>),
        ("results.parquet", FileKind::Parquet(rows), Table::to_parquet),
    ] {
        if wanted(name, kind) {
            folder.write(Path::new(name), &bytes(&table))?;
            written.push(name);
        }
    }
    Ok(written)
}

pub(super) fn results(sweep: &Sweep) -> Table {
    let runs = || sweep.runs.iter();
    let text = |cell: &dyn Fn(&SweepRun) -> Option<String>| Cells::Text(runs().map(cell).collect());
    let whole = |cell: &dyn Fn(&SweepRun) -> Option<u64>| Cells::Whole(runs().map(cell).collect());
    let number = |cell: &dyn Fn(&SweepRun) -> Option<f64>| Cells::Number(runs().map(cell).collect());
    let of_setting = |cell: &dyn Fn(&Setting) -> String| text(&|run| sweep.setting(run.setting).map(cell));

    let mut columns = Vec::new();
    let mut add = |name: &str, cells| columns.push((name.to_owned(), cells));
    add("setting", whole(&|run| Some(run.setting as u64)));
    for (at, axis) in sweep.axes.iter().enumerate() {
        add(&axis.key, of_setting(&|setting| setting.values[at].clone()));
    }
    add("variant", of_setting(&|setting| setting.variant.clone()));
    add("seed", whole(&|run| Some(run.seed)));
    add("digest", text(&|run| run.digest.clone()));
    add("status", text(&|run| Some(run.status.to_string())));
    for (name, count) in COUNTS {
        add(name, whole(&|run| run.digest.is_some().then(|| count(run))));
    }
    // An earlier release's sweep keeps the columns that it had.
    let metrics: Vec<Metric> = match runs().find(|run| run.digest.is_some()) {
        Some(run) => run.metrics.iter().map(|(metric, _)| metric).collect(),
        None => sweep.metrics(),
    };
    for &metric in &metrics {
        // A scenario's own metric may have the name of another column.
        let mut others = COUNTS.iter().map(|(name, _)| *name).chain(sweep.axes.iter().map(|axis| &*axis.key));
        let is_taken = OTHER_COLUMNS.contains(&metric.name()) || others.any(|name| name == metric.name());
        add(
            &format!("{}{metric}", if is_taken { "metric." } else { "" }),
            number(&|run| run.metrics.get(metric)),
        );
    }
    if let Some(cohort) = &sweep.cohort {
        for &metric in &metrics {
            add(&format!("{cohort}.{metric}"), number(&|run| run.measured(metric)));
        }
    }
    add("format", whole(&|_| Some(Sweep::FORMAT.into())));
    Table(columns)
}
