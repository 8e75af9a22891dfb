//! A check as Markdown, for a job's summary or a comment on a pull request.

use prelaunch_runner::{Check, CheckCase, ScenarioCheck};

use super::text::{detail, title, verdict};
use crate::print::text::escape_controls;

pub fn render(check: &Check) -> String {
    format!("## {}\n{}", escaped(&verdict(check)), check.scenarios.iter().map(section).collect::<String>())
}

fn section(scenario: &ScenarioCheck) -> String {
    let warnings = scenario.warnings.iter().map(|warning| format!("**Warning:** {}\n\n", escaped(warning)));
    let notes: String =
        warnings.chain(scenario.notes.iter().map(|note| format!("{}\n\n", escaped(note)))).collect();
    let rows: String = scenario.cases.iter().map(row).collect();
    let name = escaped(&scenario.scenario.display().to_string());
    format!("\n### {name}\n\n{notes}| Outcome | Case | Detail |\n|---|---|---|\n{rows}")
}

fn row(case: &CheckCase) -> String {
    let emphasis = if case.outcome.stands_in_the_way() { "**" } else { "" };
    format!(
        "| {emphasis}{}{emphasis} | {} | {} |\n",
        case.outcome,
        escaped(&title(case)),
        escaped(&detail(case))
    )
}

/// Names and servers' messages stay text: they make no link, image, tag or further cell.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for c in escape_controls(text).chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            // Inside a word it opens no emphasis, and the names of metrics stay readable.
            '_' if previous.is_alphanumeric() => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}
