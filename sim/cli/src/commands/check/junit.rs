//! A check as JUnit XML: a suite for each scenario, and a test for each case.

use prelaunch_runner::{CaseOutcome, Check, CheckCase, ScenarioCheck};

use super::text::{detail, title};
use crate::print::text::escape_controls;

const FAILURE: &str = "failure";
const ERROR: &str = "error";
const SKIPPED: &str = "skipped";

pub fn render(check: &Check) -> String {
    let suites: String = check.scenarios.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"prelaunch check\" {}>\n{suites}</testsuites>\n",
        counts(&check.cases().collect::<Vec<_>>())
    )
}

fn suite(scenario: &ScenarioCheck) -> String {
    let name = escaped(&scenario.scenario.display().to_string());
    let tests: String = scenario.cases.iter().map(|case| test(case, &name)).collect();
    let warnings = scenario.warnings.iter().map(|warning| format!("warning: {warning}"));
    let notes: Vec<String> = warnings.chain(scenario.notes.iter().cloned()).collect();
    format!(
        "  <testsuite name=\"{name}\" {}>\n{tests}    <system-out>{}</system-out>\n  </testsuite>\n",
        counts(&scenario.cases.iter().collect::<Vec<_>>()),
        escaped(&notes.join("\n"))
    )
}

fn test(case: &CheckCase, suite: &str) -> String {
    let detail = escaped(&detail(case));
    let body = match element(case) {
        Some(element) => {
            let message = detail.lines().next().unwrap_or_default();
            format!("<{element} message=\"{}: {message}\">{detail}</{element}>", case.outcome)
        }
        None => format!("<system-out>{detail}</system-out>"),
    };
    format!(
        "    <testcase classname=\"{suite}\" name=\"{}\">\n      {body}\n    </testcase>\n",
        escaped(&title(case))
    )
}

fn element(case: &CheckCase) -> Option<&'static str> {
    match case.outcome {
        CaseOutcome::Error | CaseOutcome::BadInput => Some(ERROR),
        CaseOutcome::Skipped => Some(SKIPPED),
        outcome => outcome.stands_in_the_way().then_some(FAILURE),
    }
}

fn counts(cases: &[&CheckCase]) -> String {
    let [failures, errors, skipped] =
        [FAILURE, ERROR, SKIPPED].map(|name| cases.iter().filter(|case| element(case) == Some(name)).count());
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"", cases.len())
}

/// XML has no way to write most control characters, nor these two.
fn escaped(text: &str) -> String {
    let text = escape_controls(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
