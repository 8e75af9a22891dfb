//! The owners' texts, and groups of them, whose behaviour a variant changed most.

use std::io::{self, Write};

use prelaunch_runner::{Comparison, StrategyChange, StrategyResult};
use prelaunch_words::figures::shortened;

use super::text::{number, one_line, table, wrapped};

/// The report and the JSON have the rest.
const MOST_ROWS: usize = 8;
const MOST_TEXT_CHARS: usize = 60;

pub fn strategies(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    for (kind, rows) in [("group", &comparison.strategy_groups), ("text", &comparison.strategies)] {
        let rows = comparison.changed(rows);
        if !rows.is_empty() {
            let header = [kind, "variant", "metric", "change", &comparison.baseline, "with it", "vaults"];
            let table = table(&header, 4, rows.iter().take(MOST_ROWS).map(cells));
            writeln!(out, "\nThe owners' {kind}s whose behaviour changed most:\n\n{table}")?;
        }
    }
    comparison.about_texts().map_or(Ok(()), |note| writeln!(out, "\n{}", wrapped(note, "", "")))
}

fn cells((row, change): &(&StrategyResult, StrategyChange)) -> Vec<String> {
    let name = one_line(row.text.as_ref().or(row.group.as_ref()).map_or("", String::as_str));
    let standing = if change.stands_out { "stands out" } else { "may be luck" };
    let words = [
        shortened(&name, MOST_TEXT_CHARS),
        row.variant.clone(),
        change.metric.to_string(),
        standing.to_owned(),
    ];
    words
        .into_iter()
        .chain([change.baseline, change.variant, row.vaults].map(|it| number(Some(it))))
        .collect()
}
