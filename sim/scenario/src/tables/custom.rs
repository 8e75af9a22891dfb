//! `[metric.NAME]` and `[label.NAME]`: what the user wants measured, beside the built-in metrics.

use std::fmt::{self, Display};

use prelaunch_core::{CustomName, Metric};
use serde_json::Value as Json;

use crate::error::Result;
use crate::keys::{Keys, Kind, Table, filled_text, keys, switch, text};
use crate::read::Item;
use crate::source::Origin;
use crate::{Scenario, ScenarioError, limits, suggestion};

#[derive(Clone, Debug, PartialEq)]
pub struct CustomMetric {
    pub metric: Metric,
    /// Which valid decisions count.
    pub of: Option<Expression>,
    pub kind: CustomKind,
    pub higher_is_better: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CustomKind {
    Share(Expression),
    Mean(Expression),
    /// A label by a regular expression.
    Matches(Expression),
    /// A label by a model, which is a key of `Scenario::models`.
    Ask {
        question: String,
        judge: String,
    },
}

/// An expression or a pattern. Another crate compiles it, so it keeps its place for that crate's messages.
#[derive(Clone)]
pub struct Expression {
    pub text: String,
    key: String,
    origin: Origin,
}

keys! {
    static METRIC: MetricKeys for CustomMetric = {
        /// Which valid decisions count.
        of: Option<Expression> = expression().optional().unset("all") => |custom| custom.of.clone();
        /// The metric is the share of those decisions for which this holds.
        share: Option<Expression> = expression().optional() => |custom| match &custom.kind {
            CustomKind::Share(expression) => Some(expression.clone()),
            _ => None,
        };
        /// The metric is the mean of this number over those decisions.
        mean: Option<Expression> = expression().optional() => |custom| match &custom.kind {
            CustomKind::Mean(expression) => Some(expression.clone()),
            _ => None,
        };
        /// Whether you want more of it. A sweep then ranks the highest first, and a rise is no warning sign.
        higher_is_better: bool = switch().or(false).omit_default() => |custom| custom.higher_is_better;
    };
}

keys! {
    static LABEL: LabelKeys for CustomMetric = {
        /// Which of a model's valid replies count.
        of: Option<Expression> = expression().optional().unset("all") => |custom| custom.of.clone();
        /// A reply gets the label if its note matches this anywhere.
        matches: Option<Expression> = expression().called("a regular expression").optional()
            => |custom| match &custom.kind {
                CustomKind::Matches(pattern) => Some(pattern.clone()),
                _ => None,
            };
        /// A reply gets the label if the judge answers yes to this question about it.
        ask: Option<String> = filled_text().then(short_enough).optional()
            => |custom| Some(custom.question()?.0.to_owned());
        /// With `ask`: the `[model.NAME]` that answers. It costs one call for each reply.
        judge: Option<String> = text().called("a model's name").optional()
            => |custom| Some(custom.question()?.1.to_owned());
        /// As for a metric.
        higher_is_better: bool = switch().or(false).omit_default() => |custom| custom.higher_is_better;
    };
}

impl CustomMetric {
    pub fn is_label(&self) -> bool {
        matches!(self.kind, CustomKind::Matches(_) | CustomKind::Ask { .. })
    }

    /// What is asked, and the name of the model that answers.
    pub fn question(&self) -> Option<(&str, &str)> {
        if let CustomKind::Ask { question, judge } = &self.kind { Some((question, judge)) } else { None }
    }
}

impl Expression {
    pub(super) fn at(item: &Item, text: String) -> Self {
        Self { text, key: item.path.clone(), origin: item.node.origin.clone() }
    }

    /// `problem` finishes a sentence that starts with the key.
    pub fn error(&self, problem: impl Display, help: impl Into<String>) -> ScenarioError {
        ScenarioError::new(format!("`{}` {problem}", self.key)).at(&self.origin).help(help)
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text)
    }
}

impl Scenario {
    /// The built-in metrics, then its own.
    pub fn metrics(&self) -> impl Iterator<Item = Metric> + Clone {
        Metric::ALL.iter().copied().chain(self.custom.iter().map(|custom| custom.metric))
    }

    /// In any letter case. The error is advice.
    pub fn metric_named(&self, name: &str) -> Result<Metric, String> {
        let found = self.metrics().find(|metric| metric.name().to_lowercase() == name.trim().to_lowercase());
        found.ok_or_else(|| suggestion(name, self.metrics().map(Metric::name)))
    }

    /// The names of the models that judge its labels.
    pub fn judges(&self) -> impl Iterator<Item = &str> {
        self.custom.iter().filter_map(|custom| Some(custom.question()?.1))
    }
}

/// In name order. `scenario` has its models.
pub(super) fn read_all(top: &Table, scenario: &Scenario) -> Result<Vec<CustomMetric>> {
    let mut all = top.item.section("metric").each_named(limits::CUSTOM_METRICS, |name, item| {
        let table = METRIC.open(item)?;
        let kind = match (table.read(&METRIC.share)?, table.read(&METRIC.mean)?) {
            (Some(share), None) => CustomKind::Share(share),
            (None, Some(mean)) => CustomKind::Mean(mean),
            _ => {
                return Err(table
                    .error(&["mean"], "needs either `share` or `mean`")
                    .help("for example `share = \"action == 'buy'\"`, or `mean = \"spend_pct\"`"));
            }
        };
        let (of, higher_is_better) = (table.read(&METRIC.of)?, table.read(&METRIC.higher_is_better)?);
        Ok(CustomMetric { metric: new_name(name, item, &[])?, of, kind, higher_is_better })
    })?;
    let labels = top.item.section("label").each_named(limits::CUSTOM_METRICS, |name, item| {
        let table = LABEL.open(item)?;
        let kind = label_kind(&table, scenario)?;
        if scenario.cohorts.iter().all(|cohort| cohort.agent.model_agent().is_none()) {
            item.warn("will have no value: only a model writes notes, and no cohort has one");
        }
        let (of, higher_is_better) = (table.read(&LABEL.of)?, table.read(&LABEL.higher_is_better)?);
        Ok(CustomMetric { metric: new_name(name, item, &all)?, of, kind, higher_is_better })
    })?;
    all.extend(labels);
    all.sort_by_key(|custom| custom.metric);
    Ok(all)
}

/// The table of metrics, or that of labels.
pub(super) fn write(scenario: &Scenario, labels: bool) -> Json {
    let keys: &Keys<CustomMetric> = if labels { &LABEL } else { &METRIC };
    let own = scenario.custom.iter().filter(|custom| custom.is_label() == labels);
    own.map(|custom| (custom.metric.name(), keys.write(custom, &[]))).collect()
}

fn label_kind(table: &Table, scenario: &Scenario) -> Result<CustomKind> {
    match (table.read(&LABEL.matches)?, table.read(&LABEL.ask)?) {
        (Some(pattern), None) => {
            table.refuse(&["judge"], "without `ask`").map(|()| CustomKind::Matches(pattern))
        }
        (None, Some(question)) => {
            let named = table.require("judge", "\"local\"")?;
            let judge = named.reference("model", scenario.models.keys().map(String::as_str))?;
            if scenario.models[&judge].program.is_some() {
                return Err(named
                    .error("is a program, which decides and cannot judge")
                    .help("name a model that has a `url`"));
            }
            Ok(CustomKind::Ask { question, judge })
        }
        _ => Err(table.error(&["ask"], "needs either `matches` or `ask`").help(
            "for example `matches = \"(?i)fomo\"`, or `ask = \"Is it copying others?\"` with a `judge`",
        )),
    }
}

fn new_name(name: &str, item: &Item, others: &[CustomMetric]) -> Result<Metric> {
    // Results count each scope's vaults under this name.
    let mut taken =
        Metric::ALL.iter().chain(others.iter().map(|it| &it.metric)).map(|it| it.name()).chain(["vaults"]);
    if taken.any(|taken| taken.to_lowercase() == name.to_lowercase()) {
        return Err(item.key_error("has a name that another metric has").help("choose another"));
    }
    CustomName::new(name).map(Metric::Custom).ok_or_else(|| {
        item.key_error("has a name that a metric cannot have").help(format!(
            "start with a letter, and use up to {} letters, digits, `_` and `-`",
            CustomName::LONGEST
        ))
    })
}

fn expression() -> Kind<Expression> {
    filled_text()
        .then(short_enough)
        .called("an expression")
        .map(|item, text| Ok(Expression::at(item, text)), |expression| expression.text.clone())
}

fn short_enough(item: &Item, text: String) -> Result<String> {
    item.within_bytes(text, limits::EXPRESSION_BYTES)
}
