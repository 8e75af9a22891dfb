//! A check as people read it, and the wording that its other formats share.

use std::collections::BTreeMap;

use prelaunch_runner::{Check, CheckCase, MovedMetric};

use crate::print::gate_finding;
use crate::print::text::{escape_controls, number};

/// The rest are in the JSON.
const MOST_MOVED: usize = 12;

pub fn render(check: &Check) -> String {
    let mut lines = Vec::new();
    for scenario in &check.scenarios {
        lines.push(scenario.scenario.display().to_string());
        lines.extend(scenario.warnings.iter().map(|warning| format!("  {:<10} {warning}", "warning")));
        lines.extend(scenario.decision.iter().map(|it| format!("\n{}\n", crate::print::decision(it))));
        lines.extend(scenario.notes.iter().map(|note| format!("  {note}")));
        for case in &scenario.cases {
            lines.push(format!("  {:<10} {}", case.outcome, title(case)));
            lines.extend(detail(case).lines().map(|line| format!("  {:<10} {line}", "")));
        }
        lines.push(String::new());
    }
    escape_controls(&format!("{}\n{}.", lines.join("\n"), verdict(check)))
}

/// Such as `prelaunch check did not pass: 3 pass, 1 undecided`.
pub fn verdict(check: &Check) -> String {
    let mut counts = BTreeMap::new();
    check.cases().for_each(|case| *counts.entry(case.outcome).or_insert(0) += 1);
    let counts: Vec<String> = counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
    format!("prelaunch check {}: {}", if check.passed { "passed" } else { "did not pass" }, counts.join(", "))
}

pub fn title(case: &CheckCase) -> String {
    format!("{} {}", case.kind, case.name).trim_end().to_owned()
}

/// It may have several lines.
pub fn detail(case: &CheckCase) -> String {
    let mut lines = vec![case.gate.as_ref().map_or_else(|| case.detail.clone(), gate_finding)];
    lines.extend(case.moved.iter().take(MOST_MOVED).map(moved));
    if case.moved.len() > MOST_MOVED {
        lines.push(format!("and {} more metrics moved", case.moved.len() - MOST_MOVED));
    }
    lines.join("\n")
}

fn moved(moved: &MovedMetric) -> String {
    let values = [moved.baseline, moved.now];
    let mut shown = values.map(|value| value.map_or("null".to_owned(), |value| number(Some(value))));
    if shown[0] == shown[1] {
        shown = values.map(|value| value.unwrap_or_default().to_string());
    }
    format!("{} moved from {} to {}", moved.metric, shown[0], shown[1])
}
