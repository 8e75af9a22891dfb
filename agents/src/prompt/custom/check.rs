//! Finds an expression's faults before any model is called, by trying it on made-up decisions.

use minijinja::value::{Serde, ValueKind, merge_maps};
use minijinja::{ErrorKind, UndefinedBehavior, Value};
use prelaunch_core::{Action, Side, TokenId, Trade, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{Cohort, Memory, Scenario, ScenarioError, suggestion};
use serde_json::Value as Json;

use super::formula::{Formula, Scope, environment, variables};
use super::{Compiled, Rule, Scored, Seen};
use crate::pattern::pattern;
use crate::prompt::check::WHOLE_MEMORY;
use crate::prompt::{functions, hint, synthetic};

const CHOICES: [(&str, &[&str]); 2] =
    [("action", &["buy", "sell", "observe"]), ("outcome", &["observed", "settled", "rejected", "reverted"])];

pub(super) fn check(all: &[Compiled], scenario: &Scenario) -> Result<(), ScenarioError> {
    if all.is_empty() {
        return Ok(());
    }
    // A model's cohort has every variable that any other has.
    let mut cohorts = scenario.cohorts.iter();
    let cohort = cohorts.find(|cohort| cohort.agent.model_agent().is_some()).unwrap_or(&scenario.cohorts[0]);
    let cohort = Cohort { memory: Memory { length: 200, ..WHOLE_MEMORY }, ..cohort.clone() };
    let (fullest, others) = (synthetic::fullest(scenario, &cohort), synthetic::snapshots(scenario, &cohort));
    let (actions, words) = (actions(), Words { content: Some("A note.".to_owned()), ..Words::default() });
    let at = |snapshot| Vec::from_iter(made_up(&actions, &words, snapshot, &cohort));
    let (full, any) = (at(&fullest), Vec::from_iter(others.iter().flat_map(at)));
    let mut known = variables(full[0], |_| true);
    let wordings = scenario.cohorts.iter().flat_map(|it| it.agent.model_agent()).flat_map(|it| it.wordings());
    known["vars"] = Json::Object(wordings.flat_map(|wording| wording.vars.clone()).collect());
    for compiled in all {
        for formula in compiled.formulas() {
            check_names(formula, &known)?;
            check_choices(formula)?;
            let is_mean = matches!(&compiled.rule, Rule::Mean(own) if std::ptr::eq(own, formula));
            check_values(formula, is_mean, &full)?;
            let of = compiled.of.as_ref().filter(|of| !std::ptr::eq(*of, formula));
            check_nones(formula, of, &any)?;
        }
    }
    Ok(())
}

/// The first is a trade.
fn actions() -> Vec<(Action, &'static str)> {
    let trade = |side| Action::Trade(Trade::new(side, TokenId(0), 50.0));
    let trades =
        [Side::Buy, Side::Sell].map(|side| ["settled", "rejected"].map(|outcome| (trade(side), outcome)));
    trades.into_iter().flatten().chain([(Action::Observe, "observed")]).collect()
}

/// Those that the vault could make.
fn made_up<'a>(
    actions: &'a [(Action, &'static str)],
    words: &'a Words,
    snapshot: &'a Snapshot,
    cohort: &'a Cohort,
) -> impl Iterator<Item = Scored<'a>> {
    let possible =
        actions.iter().filter(|(action, _)| action.trade().is_none() || !snapshot.board.tradable.is_empty());
    possible.map(move |(action, outcome)| Scored {
        action,
        words: Some(words),
        outcome: Some(outcome),
        by_model: true,
        seen: Some(Seen { snapshot, cohort, wording: 0 }),
    })
}

fn check_names(formula: &Formula, known: &Json) -> Result<(), ScenarioError> {
    let text = &formula.written.text;
    for path in formula.paths() {
        let is_called =
            text.match_indices(&path).any(|(at, _)| text[at + path.len()..].trim_start().starts_with('('));
        let path = path.rsplit_once('.').filter(|_| is_called).map_or(&*path, |(owner, _)| owner);
        let parts = Vec::from_iter(path.split('.'));
        let is_optional = parts[0] == "vars" && pattern!(r"\b(?:default|(?:un)?defined)\b").is_match(text);
        if hint::descend(&parts, known).0 < parts.len() && !functions::NAMES.contains(&path) && !is_optional {
            let quoted = CHOICES.iter().any(|(_, choices)| choices.contains(&path));
            let help = if quoted {
                format!("did you mean `'{path}'`, in quotes?")
            } else {
                hint::undefined(path, known)
            };
            return Err(formula.written.error(format!("reads `{path}`, which is undefined"), help));
        }
    }
    // A filter's name in quotes, as in `selectattr('chnge_1h')`, and a field after an index are in no path.
    let fields = pattern!(r#"[\])]\.(\w+)\b(?:[^(]|$)|(?:attr\(|attribute\s*=)\s*['"](\w+)['"]"#);
    let mut named = fields.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    let is_field =
        |name: &str| hint::field_names(known).contains(&name) || functions::QUOTE_FIELDS.contains(&name);
    named.find(|name| !is_field(name.as_str()) && !formula.reads("vars")).map_or(Ok(()), |name| {
        let help = suggestion(name.as_str(), hint::field_names(known));
        Err(formula.written.error(format!("reads `{}`, which is no field", name.as_str()), help))
    })
}

/// A comparison with a word that `action` or `outcome` can never be would silently count nothing.
fn check_choices(formula: &Formula) -> Result<(), ScenarioError> {
    let compared = pattern!(
        r#"(?:^|[^.\w])(action|outcome)\s*(?:[=!]=\s*(['"][^'"]*['"])|(?:not\s+)?in\s*([\[(][^\])]*))"#
    );
    for found in compared.captures_iter(&formula.written.text) {
        let (_, [name, listed]) = found.extract();
        let choices = CHOICES.iter().find(|(own, _)| *own == name).map_or(&[][..], |(_, choices)| choices);
        if let Some(word) = listed.split(['\'', '"']).skip(1).step_by(2).find(|word| !choices.contains(word))
        {
            let problem = format!("compares `{name}` with '{word}', which it never is");
            return Err(formula.written.error(problem, suggestion(word, choices.iter().copied())));
        }
    }
    Ok(())
}

/// In `decisions`, only an observation has a variable that is none.
fn check_values(formula: &Formula, is_mean: bool, decisions: &[Scored<'_>]) -> Result<(), ScenarioError> {
    let fault = |problem: &str, help: &str| Err(formula.written.error(problem, help));
    for &decision in decisions {
        match formula.evaluate(&Scope::new(decision, |name| formula.reads(name))).map(|value| value.kind()) {
            Err(error) if error.kind() == ErrorKind::UndefinedError || decision.action.trade().is_none() => {}
            // The made-up market has no volume, so it may divide by zero where a real one would not.
            Err(error) if error.detail().is_some_and(|detail| detail.contains("unable to calculate")) => {}
            Err(error) => {
                let cause = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
                return fault(
                    &format!("fails: {cause}"),
                    "`prelaunch trace --json --state` shows the variables",
                );
            }
            Ok(ValueKind::Number) if !is_mean => {
                return fault("is a number, and not a condition", "compare it with something, or use `mean`");
            }
            Ok(ValueKind::String | ValueKind::Seq | ValueKind::Map | ValueKind::Iterable) if is_mean => {
                return fault("is not a number", "for how often something holds, use `share`");
            }
            Ok(_) => {}
        }
    }
    Ok(())
}

/// A condition that compares none does not hold. That is what its author means, unless the comparison is negated or is
/// one of several alternatives.
fn check_nones(
    formula: &Formula,
    of: Option<&Formula>,
    decisions: &[Scored<'_>],
) -> Result<(), ScenarioError> {
    let text = &formula.written.text;
    if !pattern!(r"\b(?:or|else|[nN]one)\b|!=|\bnot\b").is_match(&text.replace("is not none", "")) {
        return Ok(());
    }
    let lenient = environment(UndefinedBehavior::Chainable);
    let Ok(as_in_jinja) = lenient.compile_expression(text) else { return Ok(()) };
    let is_misread = |&decision: &Scored<'_>| {
        let reads = |name: &str| of.into_iter().chain([formula]).any(|it| it.reads(name));
        let (scope, plain) = (Scope::new(decision, reads), Value::from(Serde(variables(decision, reads))));
        let plain =
            merge_maps([plain].into_iter().chain(decision.seen.map(|seen| functions::over(seen.snapshot))));
        of.is_none_or(|of| of.holds(&scope))
            && formula.evaluate(&scope).is_err()
            && as_in_jinja.eval(plain).is_ok_and(|value| value.is_true())
    };
    if decisions.iter().any(is_misread) {
        return Err(formula.written.error(
            "compares a value that is none at times, such as `token` in a decision to observe",
            "test for it first, as in `token and token.change_1h > 20` or `spend_pct is none`, or narrow `of`",
        ));
    }
    Ok(())
}
