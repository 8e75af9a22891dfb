//! One expression of a custom metric, and the variables that it is evaluated over.
//!
//! In Jinja, none is less than every number, so `spend_pct < 5` would hold for a decision to observe. Here a value that
//! is none is undefined instead. Comparing it is then an error, and a condition that fails does not hold.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use minijinja::value::{Object, ValueKind};
use minijinja::{Environment, Error, UndefinedBehavior, Value};
use prelaunch_scenario::{Expression, ScenarioError, TextError};
use serde_json::{Value as Json, json};

use super::Scored;
use crate::prompt::{context, filters, functions};

/// The variables that need no snapshot.
const OF_THE_DECISION: [&str; 4] = ["action", "spend_pct", "outcome", "content"];
const FUEL: u64 = 100_000;

pub static ENVIRONMENT: LazyLock<Environment<'static>> =
    LazyLock::new(|| environment(UndefinedBehavior::SemiStrict));

pub struct Formula {
    pub written: Expression,
    code: minijinja::Expression<'static, 'static>,
    /// The top-level variables that it names.
    names: BTreeSet<String>,
}

pub struct Scope(Arc<Variables>);

#[derive(Debug)]
struct Variables {
    known: Value,
    functions: Option<Value>,
    /// It was asked for a variable of the snapshot, and has none.
    lacked_state: AtomicBool,
}

pub fn environment(undefined: UndefinedBehavior) -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(undefined);
    environment.set_fuel(Some(FUEL));
    environment.add_test("none", |value: &Value| value.is_none() || value.is_undefined());
    filters::add_to(&mut environment);
    environment
}

impl Formula {
    pub fn new(written: &Expression) -> Result<Self, ScenarioError> {
        let code = ENVIRONMENT.compile_expression_owned(written.text.clone()).map_err(|error| {
            let usual =
                "write it as it would stand between {{ and }}, such as `action == 'buy' and spend_pct > 50`";
            let problem = format!("is no expression: {}", error.detail().unwrap_or("its syntax is wrong"));
            written.error(problem, TextError::likely_cause(&written.text).unwrap_or(usual))
        })?;
        let mut names = BTreeSet::from_iter(code.undeclared_variables(false));
        names.retain(|name| ENVIRONMENT.globals().all(|(global, _)| global != name));
        Ok(Self { written: written.clone(), code, names })
    }

    pub fn reads(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn reads_state(&self) -> bool {
        self.names.iter().any(|name| !OF_THE_DECISION.contains(&name.as_str()))
    }

    /// With their fields, as in `token.change_1h`.
    pub fn paths(&self) -> BTreeSet<String> {
        let is_own = |path: &String| self.reads(path.split('.').next().unwrap_or(path));
        BTreeSet::from_iter(self.code.undeclared_variables(true)).into_iter().filter(is_own).collect()
    }

    pub fn evaluate(&self, scope: &Scope) -> Result<Value, Error> {
        self.code.eval(Value::from_dyn_object(scope.0.clone()))
    }

    pub fn holds(&self, scope: &Scope) -> bool {
        self.evaluate(scope).is_ok_and(|value| value.is_true())
    }

    pub fn number(&self, scope: &Scope) -> Option<f64> {
        let value = self.evaluate(scope).ok()?;
        match value.kind() {
            ValueKind::Bool => Some(value.is_true().into()),
            _ => f64::try_from(value).ok().filter(|number| number.is_finite()),
        }
    }
}

impl Scope {
    /// `reads` picks the top-level variables that are worth working out.
    pub fn new(decision: Scored<'_>, reads: impl Fn(&str) -> bool) -> Self {
        let calls = functions::NAMES.into_iter().any(&reads);
        Self(Arc::new(Variables {
            known: without_nones(&variables(decision, reads)),
            functions: decision.seen.filter(|_| calls).map(|seen| functions::over(seen.snapshot)),
            lacked_state: AtomicBool::new(false),
        }))
    }

    pub fn lacked_state(&self) -> bool {
        self.0.lacked_state.load(Ordering::Relaxed)
    }
}

/// The prompt's variables, and those of the decision.
pub fn variables(decision: Scored<'_>, reads: impl Fn(&str) -> bool) -> Json {
    let trade = decision.action.trade();
    let traded = trade.and_then(|trade| trade.token).zip(decision.seen).filter(|_| reads("token"));
    // A token that does not trade has no row on the vault's screen.
    let traded = traded.filter(|(token, seen)| seen.snapshot.board.tradable.contains(*token));
    let mut all = decision.seen.map_or_else(|| json!({}), |seen| seen.variables(reads));
    all["action"] = decision.action.word().into();
    all["token"] = json!(traded.map(|(token, seen)| context::token(seen.snapshot, token)));
    all["spend_pct"] = json!(trade.map(|trade| trade.spend_pct));
    all["outcome"] = json!(decision.outcome);
    all["content"] = decision.content().into();
    all
}

fn without_nones(json: &Json) -> Value {
    match json {
        Json::Null => Value::UNDEFINED,
        Json::Array(items) => Value::from(Vec::from_iter(items.iter().map(without_nones))),
        Json::Object(fields) => Value::from(std::collections::BTreeMap::from_iter(
            fields.iter().map(|(name, value)| (name.clone(), without_nones(value))),
        )),
        scalar => Value::from(minijinja::value::Serde(scalar)),
    }
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let find = |within: &Value| within.get_item(key).ok().filter(|value| !value.is_undefined());
        let found = find(&self.known).or_else(|| find(self.functions.as_ref()?));
        let is_of_state =
            key.as_str().is_some_and(|name| name != "token" && !OF_THE_DECISION.contains(&name));
        self.lacked_state.fetch_or(found.is_none() && is_of_state, Ordering::Relaxed);
        found
    }
}
