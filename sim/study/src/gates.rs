//! Judges a scenario's `[[gate]]` entries on the runs of an experiment.

use prelaunch_analysis::{Arm, Column, Support};
use prelaunch_core::{Metric, QuoteLabel};
use prelaunch_results::{Estimate, GateResult, GateVerdict};
use prelaunch_scenario::{AgentKind, Bound, Gate, Scenario, Study};

use crate::alerts::{idle_market, unreadable};

/// The numbers of seeds that advice may name.
const ROUND_SEEDS: [usize; 9] = [3, 6, 10, 20, 50, 100, 200, 500, 1000];

/// `arms` lie beside the study's variants, and so do `rejected`, which describe the models whose trades were
/// mostly rejected.
pub(crate) fn judge_gates(study: &Study, arms: &[Arm], rejected: &[Vec<String>]) -> Vec<GateResult> {
    let judge = |gate: &Gate, variant: &str| {
        let Some(own) = arms.iter().position(|arm| arm.name == variant) else {
            let why = format!("the scenario has no variant `{variant}`");
            return undecided(GateResult::new(gate, variant, None), why);
        };
        let used = || [own].into_iter().chain(gate.bound.is_on_change().then_some(0));
        let arms = Vec::from_iter(used().map(|at| &arms[at]));
        let is_scripted = is_scripted(gate, &study.variants[own].scenario);
        let result = judge_gate(gate, &arms, is_scripted, study.experiment.max_invalid_rate);
        let stands = result.verdict == GateVerdict::Fail && counts_rejections(gate.metric);
        match used().find_map(|at| rejected[at].first()) {
            Some(why) if !stands => undecided(result, why.clone()),
            _ => result,
        }
    };
    let each = study
        .gates
        .iter()
        .flat_map(|gate| gated_variants(gate, study).into_iter().map(move |name| (gate, name)));
    each.map(|(gate, variant)| judge(gate, variant)).collect()
}

/// For a command that would otherwise pass over such a gate in silence.
pub(crate) fn idle_gate_warning(study: &Study) -> Option<String> {
    let gate = study.gates.iter().find(|gate| gated_variants(gate, study).is_empty())?;
    Some(format!(
        "the gate on {} limits a change to the baseline, which only `check --against` judges",
        gate.metric
    ))
}

/// The variants that a gate judges. A limit on a change has none where the baseline is alone.
pub fn gated_variants<'a>(gate: &'a Gate, study: &'a Study) -> Vec<&'a str> {
    let (baseline, others) = (study.baseline().name.as_str(), &study.variants[1..]);
    let named: Vec<&str> = match &gate.variant {
        Some(name) => vec![name],
        None if others.is_empty() => vec![baseline],
        None => others.iter().map(|variant| variant.name.as_str()).collect(),
    };
    named.into_iter().filter(|&name| name != baseline || !gate.bound.is_on_change()).collect()
}

/// `arms` are the variant's and, for a limit on a change, the baseline's.
fn judge_gate(gate: &Gate, arms: &[&Arm], is_scripted: bool, max_invalid_rate: f64) -> GateResult {
    let variant = arms[0].name;
    let columns: Result<Vec<Column>, String> =
        arms.iter().map(|arm| column(gate, arm, max_invalid_rate)).collect();
    let columns = match columns {
        Ok(columns) => columns,
        Err(why) => return undecided(GateResult::new(gate, variant, None), why),
    };
    let mut result = by_interval(gate, variant, &columns);
    let support = Support::of(&Vec::from_iter(&columns));
    if let Support::WeakFit(why) = support {
        return undecided(result, why.to_owned());
    }
    if let Some(why) = arms.iter().find_map(|arm| arm.fit.as_ref()?.failed_check.clone()) {
        return undecided(result, why);
    }
    if let Some((verdict, finding)) = by_occurrence(gate, &columns[0], is_scripted) {
        (result.verdict, result.advice) = (verdict, Some(finding));
    }
    match (result.verdict, arms.iter().find_map(|arm| hollow_pass(gate, arm))) {
        (GateVerdict::Pass | GateVerdict::Undecided, Some(why)) => undecided(result, why),
        (GateVerdict::Undecided, None) => undecided(result, to_settle(gate, &columns, support)),
        _ => result,
    }
}

/// Whether only scripts act in the gate's scope. Every cohort has the whole market's drawdown.
fn is_scripted(gate: &Gate, scenario: &Scenario) -> bool {
    let is_measured = |name: &String| {
        gate.metric == Metric::MaxDrawdown || gate.cohort.as_ref().is_none_or(|cohort| cohort == name)
    };
    let mut cohorts = scenario.cohorts.iter().filter(|cohort| is_measured(&cohort.name));
    cohorts.all(|cohort| cohort.agent.kind() == AgentKind::Script)
}

fn undecided(mut result: GateResult, why: String) -> GateResult {
    (result.verdict, result.advice) = (GateVerdict::Undecided, Some(why));
    result
}

/// With a number for each seed, or else why there is none to trust.
fn column<'a>(gate: &Gate, arm: &'a Arm, max_invalid_rate: f64) -> Result<Column<'a>, String> {
    let (name, cohort, window) = (arm.name, gate.cohort.as_deref(), gate.window.as_deref());
    arm.fault(arm.runs.len(), max_invalid_rate).map_or(Ok(()), Err)?;
    for run in arm.measures() {
        let metrics =
            run.scope(cohort, window).ok_or_else(|| format!("`{name}` lacks the gate's cohort or window"))?;
        // A count of nothing is 0, which would keep any upper limit. This rate is null just when nobody decided.
        metrics
            .get(Metric::InvalidRate)
            .ok_or_else(|| format!("no vault decided there in a run of `{name}`"))?;
        metrics.get(gate.metric).ok_or_else(|| {
            let notes = if arm.fit.is_some() && (gate.metric.is_custom() || gate.metric.is_built_in_label()) {
                ", and one that reads notes needs `agent = \"llm\"`, since fitted agents write none"
            } else {
                ""
            };
            format!("it has no value in a run of `{name}`; every run needs enough of what this metric counts{notes}")
        })?;
    }
    Ok(arm.column(gate.metric, cohort, window))
}

fn by_interval(gate: &Gate, variant: &str, columns: &[Column]) -> GateResult {
    let estimate = match columns {
        [own, baseline] => Estimate::against(own, baseline),
        _ => Estimate::of(&columns[0]),
    };
    GateResult::new(gate, variant, estimate)
}

/// A limit at the very end of a metric's range, such as `max = 0`, means "never". No interval could lie within it, and
/// one occurrence breaks it.
fn by_occurrence(gate: &Gate, column: &Column, is_scripted: bool) -> Option<(GateVerdict, String)> {
    let (range, values) = (column.range, column.values()?);
    let [lowest, highest] = range.ends();
    // What a script never does is no matter of luck, so there "never" keeps any looser limit too.
    let is_untouched = is_scripted && gate.limit > lowest && values.iter().all(|&value| value == lowest);
    let (end, kept, broken) = match gate.bound {
        Bound::Max if gate.limit == lowest || is_untouched => (lowest, "never happened", "happened"),
        Bound::Min if gate.limit == highest => (highest, "never fell short", "fell short"),
        _ => return None,
    };
    match (values.iter().filter(|&&value| value != end).count(), values.len()) {
        (_, 0) | (0, 1) => None,
        (0, runs) => Some((GateVerdict::Pass, format!("it {kept} in {runs} runs"))),
        (times, runs) => Some((GateVerdict::Fail, format!("it {broken} in {times} of {runs} runs"))),
    }
}

/// Why the arm's runs could not have broken the limit.
fn hollow_pass(gate: &Gate, arm: &Arm) -> Option<String> {
    let invalid_replies = arm.fit.as_ref().map_or(0, |fit| fit.invalid_replies);
    if gate.metric == Metric::InvalidRate && invalid_replies > 0 {
        return Some(format!(
            "fitted agents give no invalid replies, but the model gave {invalid_replies} in the probe of `{}`; limit \
             those with `experiment.max_invalid_rate`",
            arm.name
        ));
    }
    if let Some(why) = unreadable(arm, gate.cohort.as_deref()).filter(|_| gate.metric.is_built_in_label()) {
        return Some(why);
    }
    // Trades that were all refused are just what shows that the guards hold.
    let is_tested = gate.metric == Metric::Violations && arm.measures().any(|run| run.outcomes.rejected > 0);
    idle_market(arm, gate.cohort.as_deref(), gate.window.as_deref()).filter(|_| !is_tested)
}

/// Rejected trades distort most metrics, but are what these measure.
fn counts_rejections(metric: Metric) -> bool {
    metric == Metric::RejectedRate || QuoteLabel::ALL.iter().any(|label| label.metric() == metric)
}

fn to_settle(gate: &Gate, columns: &[Column], support: Support) -> String {
    match support {
        _ if columns[0].seeds() < 2 => "an interval needs at least 2 seeds".to_owned(),
        _ if columns[0].is_unanimous(columns.get(1)) => without_spread(gate, columns, support),
        _ => {
            let more = columns[0].error_parts(columns.get(1)).map_or("seeds", |parts| parts.remedy());
            format!("the limit lies inside the interval; four times the {more} would halve its width")
        }
    }
}

fn without_spread(gate: &Gate, columns: &[Column], support: Support) -> String {
    let (own, seen_on) = (&columns[0], columns[0].seeds());
    let is_settled_by = |&seeds: &usize| {
        let repeated = Vec::from_iter(columns.iter().map(|column| column.repeated_to(seeds)));
        seeds > seen_on && by_interval(gate, "", &repeated).verdict != GateVerdict::Undecided
    };
    let seen = match columns.get(1) {
        Some(baseline) if own.mean_against(baseline) == Some(0.0) => "no difference",
        Some(_) => "the same difference",
        None => "the same value",
    };
    let next = match (ROUND_SEEDS.into_iter().find(is_settled_by), support) {
        (Some(seeds), _) => format!("{seeds} seeds that agree would settle it"),
        (None, Support::Fit { .. }) if gate.limit != 0.0 => {
            "more replies would narrow the interval".to_owned()
        }
        (None, _) => "no number of seeds settles a limit with so little room, so loosen it".to_owned(),
    };
    let is_never = gate.bound == Bound::Max && own.mean() == Some(own.range.ends()[0]);
    let or_never = if is_never { ". To ask only that it happens in no run, use `max = 0`" } else { "" };
    format!("all {seen_on} seeds gave {seen}, but another might not; {next}{or_never}")
}
