//! A scenario's own metrics and labels, compiled, and what one decision adds to each.

mod check;
mod formula;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use prelaunch_core::{Action, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{Cohort, CustomKind, CustomMetric, Expression, Scenario, ScenarioError};
use regex::Regex;

use self::formula::{Formula, Scope};
use super::Vars;

/// Beside `Scenario::custom`. Clones share them.
#[derive(Clone, Default)]
pub struct CustomMetrics(Arc<[Compiled]>);

/// A decision, as a custom metric sees it.
#[derive(Clone, Copy)]
pub struct Scored<'a> {
    pub action: &'a Action,
    pub words: Option<&'a Words>,
    /// Absent for a reply that met no market, as in a probe.
    pub outcome: Option<&'static str>,
    pub by_model: bool,
    /// It may be absent where [`CustomMetrics::needs_state`] says so.
    pub seen: Option<Seen<'a>>,
}

/// What the vault saw at the poll.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub snapshot: &'a Snapshot,
    pub cohort: &'a Cohort,
    /// The position of the cohort's wording that the vault had.
    pub wording: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    /// The decision does not count toward this metric.
    Out,
    Value(f64),
    /// It counts, and the label's judge must be asked.
    Ask,
}

struct Compiled {
    of: Option<Formula>,
    rule: Rule,
    /// Only a model writes notes, and a stand-in's silence must not count as a note without the words.
    reads_notes: bool,
    reads_outcome: bool,
    /// For a stand-in's decision to observe, if that is the same in every state. Most decisions are such.
    when_idle: Option<Score>,
}

enum Rule {
    Share(Formula),
    Mean(Formula),
    Matches(Regex),
    Ask,
}

impl CustomMetrics {
    pub fn compile(scenario: &Scenario) -> Result<Self, ScenarioError> {
        Ok(Self(scenario.custom.iter().map(Compiled::new).collect::<Result<_, _>>()?))
    }

    /// Also refuses, with its line, an expression that would mislead. A stored run must open without this.
    pub fn checked(scenario: &Scenario) -> Result<Self, ScenarioError> {
        let compiled = Self::compile(scenario)?;
        check::check(&compiled.0, scenario).map(|()| compiled)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a decision needs its poll's snapshot. An idle one is a stand-in's decision to observe.
    pub fn needs_state(&self, is_idle: bool) -> bool {
        self.0.iter().any(|compiled| match is_idle {
            true => compiled.when_idle.is_none(),
            false => matches!(compiled.rule, Rule::Ask) || compiled.formulas().any(Formula::reads_state),
        })
    }

    /// Whether the metric at this position can be told from a reply alone.
    pub fn needs_outcome(&self, at: usize) -> bool {
        self.0[at].reads_outcome
    }

    /// One for each metric.
    pub fn scores(&self, decision: Scored<'_>) -> impl Iterator<Item = Score> {
        let is_idle = *decision.action == Action::Observe && !decision.by_model && decision.outcome.is_some();
        let mut scope = None;
        self.0.iter().map(move |compiled| {
            compiled.when_idle.filter(|_| is_idle).unwrap_or_else(|| {
                let reads = |name: &str| self.0.iter().flat_map(Compiled::formulas).any(|it| it.reads(name));
                compiled.score(decision, scope.get_or_insert_with(|| Scope::new(decision, reads)))
            })
        })
    }
}

impl Compiled {
    fn new(custom: &CustomMetric) -> Result<Self, ScenarioError> {
        let rule = match &custom.kind {
            CustomKind::Share(expression) => Rule::Share(Formula::new(expression)?),
            CustomKind::Mean(expression) => Rule::Mean(Formula::new(expression)?),
            CustomKind::Matches(written) => Rule::Matches(pattern(written)?),
            CustomKind::Ask { .. } => Rule::Ask,
        };
        let of = custom.of.as_ref().map(Formula::new).transpose()?;
        let mut compiled = Self { of, rule, reads_notes: false, reads_outcome: false, when_idle: None };
        let [content, outcome] =
            ["content", "outcome"].map(|name| compiled.formulas().any(|it| it.reads(name)));
        (compiled.reads_notes, compiled.reads_outcome) = (content || custom.is_label(), outcome);
        let idle = Scored {
            action: &Action::Observe,
            words: None,
            outcome: Some("observed"),
            by_model: false,
            seen: None,
        };
        let scope = Scope::new(idle, |_| false);
        compiled.when_idle = Some(compiled.score(idle, &scope)).filter(|_| !scope.lacked_state());
        Ok(compiled)
    }

    fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let own =
            if let Rule::Share(formula) | Rule::Mean(formula) = &self.rule { Some(formula) } else { None };
        self.of.iter().chain(own)
    }

    fn score(&self, decision: Scored<'_>, scope: &Scope) -> Score {
        let is_out = matches!(decision.action, Action::Invalid(_))
            || self.reads_notes && !decision.by_model
            || self.reads_outcome && decision.outcome.is_none()
            || self.of.as_ref().is_some_and(|of| !of.holds(scope));
        match &self.rule {
            _ if is_out => Score::Out,
            Rule::Share(formula) => Score::Value(formula.holds(scope).into()),
            Rule::Mean(formula) => formula.number(scope).map_or(Score::Out, Score::Value),
            Rule::Matches(pattern) => Score::Value(pattern.is_match(decision.content()).into()),
            Rule::Ask => Score::Ask,
        }
    }
}

impl Score {
    /// `None` until a judge has answered, too.
    pub fn value(self) -> Option<f64> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl<'a> Scored<'a> {
    /// Every variable that an expression sees, but for the prompt's that `wanted` leaves out.
    pub fn variables(self, wanted: impl Fn(&str) -> bool) -> serde_json::Value {
        formula::variables(self, wanted)
    }

    fn content(self) -> &'a str {
        self.words.and_then(|words| words.content.as_deref()).unwrap_or_default()
    }
}

impl Seen<'_> {
    /// The prompt's variables that `wanted` picks.
    fn variables(self, wanted: impl Fn(&str) -> bool) -> serde_json::Value {
        let wording = self.cohort.agent.model_agent().and_then(|agent| agent.wordings().nth(self.wording));
        let none = Vars::new();
        super::some_context(self.snapshot, self.cohort.memory, wording.map_or(&none, |it| &it.vars), wanted)
    }
}

fn pattern(written: &Expression) -> Result<Regex, ScenarioError> {
    if written.text.contains('\u{8}') {
        return Err(
            written.error("holds a backspace", "for `\\b` to mean the edge of a word, use single quotes")
        );
    }
    Regex::new(&written.text).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        written.error(
            format!("is no regular expression: {cause}"),
            "put `\\` before a sign that is meant as itself",
        )
    })
}
