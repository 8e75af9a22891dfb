//! `check.json`: each thing that a check judged.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use prelaunch_core::named_enum;
use prelaunch_project::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use crate::{Decision, Document, GateResult, GateVerdict, VERSION};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    pub format: u32,
    /// Of the prelaunch that made it.
    pub version: String,
    /// No case stands in the way.
    pub passed: bool,
    /// Absent if nothing ran.
    pub folder: Option<PathBuf>,
    pub scenarios: Vec<ScenarioCheck>,
    /// Relative to `folder`, so that an export can tell if one is lost. Earlier releases did not list them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub reply_files: Option<Vec<PathBuf>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ScenarioCheck {
    pub scenario: PathBuf,
    /// What a reviewer should know that is no verdict.
    pub notes: Vec<String>,
    /// Those that undermine the result come first.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What its gates allow, if any was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    pub cases: Vec<CheckCase>,
}

/// One thing that was judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckCase {
    pub kind: CaseKind,
    pub name: String,
    pub outcome: CaseOutcome,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<GateResult>,
    /// Of an exact case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<MovedMetric>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MovedMetric {
    /// `NAME`, or `COHORT.NAME`.
    pub metric: String,
    pub baseline: Option<f64>,
    pub now: Option<f64>,
}

named_enum! {
    #[non_exhaustive]
    pub enum CaseKind {
        /// A variant's first seed against the baseline file.
        Exact = "exact",
        /// One limit of a `[[gate]]`.
        Gate = "gate",
        /// Whether a changed prompt was read and judged.
        Prompt = "prompt",
        /// Whether the scenario could be run at all.
        Run = "run",
    }
}

named_enum! {
    #[non_exhaustive]
    pub enum CaseOutcome {
        Pass = "pass",
        /// The baseline file was written.
        Updated = "updated",
        /// It does not apply, for the reason given.
        Skipped = "skipped",
        Fail = "fail",
        Undecided = "undecided",
        /// It could not finish, or its result is invalid.
        Error = "error",
        BadInput = "bad_input",
    }
}

impl CaseOutcome {
    pub fn stands_in_the_way(self) -> bool {
        !matches!(self, Self::Pass | Self::Updated | Self::Skipped)
    }
}

impl Check {
    #[doc(hidden)]
    pub fn new(scenarios: Vec<ScenarioCheck>, folder: Option<PathBuf>) -> Self {
        let mut check = Self {
            format: Self::FORMAT,
            version: VERSION.to_owned(),
            passed: false,
            folder,
            scenarios,
            reply_files: None,
        };
        let passed =
            check.cases().next().is_some() && !check.cases().any(|case| case.outcome.stands_in_the_way());
        check.passed = passed;
        check
    }

    /// One case for each scenario, none of which ran.
    #[doc(hidden)]
    pub fn of_cases(scenarios: &[PathBuf], cases: impl Iterator<Item = CheckCase>) -> Self {
        let each = |(path, case): (&PathBuf, CheckCase)| ScenarioCheck::new(path, Vec::new(), vec![case]);
        Self::new(scenarios.iter().zip(cases).map(each).collect(), None)
    }

    /// What to report while a check is under way, in case it is killed.
    pub fn unfinished(scenarios: &[PathBuf]) -> Self {
        let case = CheckCase::of_error(&Error::unfinished("the check was stopped before it finished"));
        Self::of_cases(scenarios, std::iter::repeat(case))
    }

    pub fn cases(&self) -> impl Iterator<Item = &CheckCase> {
        self.scenarios.iter().flat_map(|scenario| &scenario.cases)
    }

    /// What kept it from judging everything, if anything did. Bad input comes first.
    pub fn error(&self) -> Option<Error> {
        let first = |outcome| self.cases().find(|case| case.outcome == outcome).map(|case| &case.detail);
        first(CaseOutcome::BadInput)
            .map(Error::input)
            .or_else(|| first(CaseOutcome::Error).map(Error::unfinished))
    }
}

impl Document for Check {
    const FILE: &str = "check.json";
    const FORMAT: u32 = 1;

    fn is_complete(&self) -> bool {
        self.error().is_none()
    }
}

impl ScenarioCheck {
    #[doc(hidden)]
    pub fn new(scenario: &Path, notes: Vec<String>, cases: Vec<CheckCase>) -> Self {
        Self { scenario: scenario.to_owned(), notes, warnings: Vec::new(), decision: None, cases }
    }
}

impl MovedMetric {
    #[doc(hidden)]
    pub fn new(metric: &str, baseline: Option<f64>, now: Option<f64>) -> Self {
        Self { metric: metric.to_owned(), baseline, now }
    }
}

impl CheckCase {
    #[doc(hidden)]
    pub fn new(kind: CaseKind, name: &str, outcome: CaseOutcome, detail: impl Display) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            outcome,
            detail: detail.to_string(),
            gate: None,
            moved: Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn of_error(error: &Error) -> Self {
        let outcome =
            if error.kind() == ErrorKind::Input { CaseOutcome::BadInput } else { CaseOutcome::Error };
        Self::new(CaseKind::Run, "", outcome, error)
    }

    #[doc(hidden)]
    pub fn of_gate(gate: GateResult) -> Self {
        let outcome = match gate.verdict {
            GateVerdict::Pass => CaseOutcome::Pass,
            GateVerdict::Fail => CaseOutcome::Fail,
            GateVerdict::Undecided => CaseOutcome::Undecided,
        };
        let case =
            Self::new(CaseKind::Gate, &gate.title(), outcome, gate.advice.as_deref().unwrap_or_default());
        Self { gate: Some(gate), ..case }
    }
}
