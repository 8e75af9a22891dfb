//! Which changes to a prompt move a metric.

use std::io::{self, Write};

use prelaunch_runner::{Change, Why};
use prelaunch_words::figures::{shortened, typed};

use super::habits::quoted;
use super::text::{count, escape_controls, one_line, table, wrapped};

/// The report and the JSON have the rest.
const MOST_ROWS: usize = 12;
const MOST_TEXT_CHARS: usize = 70;

pub fn why(why: &Why, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", wrapped(&why.conclusion, "", ""))?;
    for change in why.named() {
        writeln!(out, "\n{}", wrapped(&format!("{}: {}", change.kind, change.text), "  ", "  "))?;
        for pair in change.replies.iter().take(1) {
            let lines =
                format!("    without it, {}\n    with it,    {}", quoted(&pair.without), quoted(&pair.with));
            writeln!(out, "{}", escape_controls(&lines))?;
        }
    }
    let [before, after] = why.unit().values(why.means);
    let whole = format!(
        "`{}` is {before} with `{}`, and {after} with `{}`. Measured: {}.",
        why.metric, why.baseline, why.variant, why.measured
    );
    writeln!(out, "\n{}\n", wrapped(&typed(&whole), "", ""))?;
    let row = |change: &Change| {
        let (effect, interval) = why.unit().estimate(change.effect, change.interval);
        let (text, verdict) =
            (shortened(&one_line(&change.text), MOST_TEXT_CHARS), change.verdict.to_string());
        vec![change.kind.to_string(), text, verdict, typed(&effect), typed(&interval)]
    };
    writeln!(
        out,
        "{}",
        table(
            &["change", "text", "verdict", "effect", "interval"],
            3,
            why.changes.iter().take(MOST_ROWS).map(row)
        )
    )?;
    if why.changes.len() > MOST_ROWS {
        writeln!(out, " and {} more, in why.json", why.changes.len() - MOST_ROWS)?;
    }
    let (replies, points) = (super::probe::replies(why.replies), count(why.points as u64, "poll"));
    writeln!(out, "\n{replies} at {points} of {}; {} sent.", why.cohort, count(why.model_calls, "model call"))
}
