//! A check as Markdown, for a job's summary or a comment on a pull request.

use prelaunch_project::{escape_markdown, shareable_command, without_local_paths};
use prelaunch_runner::{Check, CheckCase, Decision, ScenarioCheck};

use super::text::{detail, title, verdict};

pub fn render(check: &Check) -> String {
    format!("## {}\n{}", escaped(&verdict(check)), check.scenarios.iter().map(section).collect::<String>())
}

fn section(scenario: &ScenarioCheck) -> String {
    let warnings = scenario.warnings.iter().map(|warning| format!("**Warning:** {}\n\n", escaped(warning)));
    let notes: String =
        warnings.chain(scenario.notes.iter().map(|note| format!("{}\n\n", escaped(note)))).collect();
    let rows: String = scenario.cases.iter().map(row).collect();
    let name = escaped(&scenario.scenario.display().to_string());
    let decision = scenario.decision.as_ref().map(decision).unwrap_or_default();
    format!("\n### {name}\n\n{decision}{notes}| Outcome | Case | Detail |\n|---|---|---|\n{rows}")
}

fn decision(decision: &Decision) -> String {
    let prose = |text: &str| escaped(&text.replace('`', ""));
    let mut text = format!("**Decision: {}**\n\n", prose(&decision.summary));
    for variant in &decision.variants {
        text += &format!("- {}: **{}**\n", escaped(&variant.name), variant.standing());
        text.extend(variant.because.iter().map(|sentence| format!("  - {}\n", prose(sentence))));
    }
    // An indented block cannot be closed by anything in a single line.
    let command = crate::print::text::one_line(&shareable_command(&decision.next));
    text + &format!("\nNext, to {}:\n\n    {command}\n\n", prose(&decision.next_because))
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

fn escaped(text: &str) -> String {
    escape_markdown(&without_local_paths(text))
}
