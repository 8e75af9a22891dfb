//! A scenario's own metrics, on stored runs.

use std::io::{self, Write};

use prelaunch_runner::{Measured, Measurement};

use super::text::{count, number, range, table};

/// The rest are in the JSON.
const MOST_ROWS: usize = 60;

pub fn measurement(measurement: &Measurement, out: &mut dyn Write) -> io::Result<()> {
    let judged = (measurement.model_calls > 0)
        .then(|| format!(", with {} to a judge", count(measurement.model_calls, "call")));
    writeln!(out, "{} measured{}.\n", count(measurement.runs as u64, "run"), judged.unwrap_or_default())?;
    let row = |row: &Measured| {
        let [cohort, window] =
            [&row.cohort, &row.window].map(|name| name.clone().unwrap_or("all".to_owned()));
        vec![
            row.metric.to_string(),
            row.variant.clone(),
            cohort,
            window,
            number(row.value),
            range(row.interval),
        ]
    };
    let rows = measurement.values.iter().take(MOST_ROWS).map(row);
    writeln!(out, "{}", table(&["metric", "variant", "cohort", "window", "value", "95% interval"], 4, rows))?;
    if measurement.values.len() > MOST_ROWS {
        writeln!(out, " and {} more, in measurement.json", measurement.values.len() - MOST_ROWS)?;
    }
    let own = Vec::from_iter(
        measurement.results.iter().filter(|effect| effect.cohort.is_none() && effect.window.is_none()),
    );
    for effects in own.chunk_by(|a, b| a.variant == b.variant) {
        let names = [measurement.baseline.as_deref().unwrap_or_default(), &effects[0].variant];
        let rows = effects.iter().map(|effect| super::comparison::row(effect, effect.metric.name()));
        let scope = prelaunch_words::glossary::scope(measurement.cohort.as_deref(), None);
        writeln!(
            out,
            "\n{} against {}, in {scope}:\n\n{}",
            names[1],
            names[0],
            super::comparison::effects_table(names, rows)
        )?;
    }
    let warning = "These metrics were chosen after the runs, so confirm a verdict on fresh seeds.";
    if own.is_empty() { Ok(()) } else { writeln!(out, "\n{warning}") }
}
