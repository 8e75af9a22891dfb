//! From a comparison's gates and effects to what may be shipped, in sentences that need no statistics.

mod next;
mod signs;

use prelaunch_analysis::{Effect, WHOLE_MARKET};
use prelaunch_core::Metric;
use prelaunch_project::Project;
use prelaunch_results::{
    Comparison, Decision, DecisionStatus, Estimate, GateResult, GateVerdict, VariantDecision,
};
use prelaunch_stats::Verdict;
use prelaunch_words::figures::{Unit, count, typed};
use prelaunch_words::glossary::{Glossary, capitalised};

/// `fault` is why a variant's runs cannot be trusted, if any cannot.
pub(crate) fn decide(comparison: &Comparison, project: &Project, fault: Option<&str>) -> Decision {
    let is_judged = |name: &&str| {
        *name != comparison.baseline || comparison.gates.iter().any(|gate| gate.variant == *name)
    };
    let names = project.setups.iter().map(|setup| setup.variant.as_str()).filter(is_judged);
    let mut variants = Vec::from_iter(names.map(|name| of_variant(name, comparison, project)));
    variants
        .iter_mut()
        .flat_map(|variant| &mut variant.because)
        .for_each(|sentence| *sentence = typed(sentence));
    let next = next::command(comparison, project, &variants, fault);
    Decision::new(typed(&summary(comparison, &variants)), variants, next)
}

fn of_variant(name: &str, comparison: &Comparison, project: &Project) -> VariantDecision {
    let gates = Vec::from_iter(comparison.gates.iter().filter(|gate| gate.variant == name));
    let with = |verdict| gates.iter().filter(move |gate| gate.verdict == verdict);
    let invalid = own_effects(comparison, name).find(|effect| effect.verdict == Verdict::Invalid);
    let status = match () {
        () if with(GateVerdict::Fail).next().is_some() => DecisionStatus::Blocked,
        () if invalid.is_some() || with(GateVerdict::Undecided).next().is_some() => {
            DecisionStatus::NotCleared
        }
        () if gates.is_empty() => DecisionStatus::NoGates,
        () => DecisionStatus::Cleared,
    };
    let mut decision = VariantDecision::new(name, status);
    if let Some(effect) = invalid {
        decision
            .because
            .push(format!("Its runs cannot be used: {}.", effect.advice.as_deref().unwrap_or_default()));
        return decision;
    }
    let open = with(GateVerdict::Fail).chain(with(GateVerdict::Undecided));
    let shown =
        Vec::from_iter(open.chain(with(GateVerdict::Pass).filter(|_| status == DecisionStatus::Cleared)));
    decision.because.extend(shown.into_iter().map(|gate| gate_sentence(gate, comparison)));
    let signs = signs::of_variant(name, comparison);
    if status == DecisionStatus::NoGates {
        let primary = own_effects(comparison, name).find(|effect| effect.metric == comparison.primary);
        let primary = primary.filter(|_| signs.iter().all(|(metric, _)| *metric != comparison.primary));
        decision.because.extend(primary.map(|effect| primary_sentence(effect, comparison)));
    }
    for (metric, sentence) in signs {
        decision.warning_signs.push(metric);
        decision.because.push(sentence);
    }
    let profit = own_effects(comparison, name).find(|effect| effect.metric == Metric::OwnerProfitEth);
    let cost = |effect: &Effect| {
        Some(Estimate::new(
            0.0 - effect.difference?,
            effect.interval.map(|[low, high]| [0.0 - high, 0.0 - low]),
        ))
    };
    decision.cost_eth = profit.and_then(cost);
    decision.because.extend(decision.cost_eth.map(|cost| cost_sentence(cost, name, comparison, project)));
    decision
}

/// In the experiment's own scope.
fn own_effects<'a>(comparison: &'a Comparison, name: &'a str) -> impl Iterator<Item = &'a Effect> {
    comparison
        .results
        .iter()
        .filter(move |row| row.variant == name && row.cohort.is_none() && row.window.is_none())
}

/// Such as `paralysis in pilot during harvests`. The experiment's own cohort goes without saying.
fn subject(metric: Metric, cohort: Option<&str>, window: Option<&str>, comparison: &Comparison) -> String {
    let place = match cohort {
        _ if cohort == comparison.cohort.as_deref() => String::new(),
        None | Some(WHOLE_MARKET) => " in the whole market".to_owned(),
        Some(cohort) => format!(" in `{cohort}`"),
    };
    format!("`{metric}`{place}{}", window.map(|window| format!(" during `{window}`")).unwrap_or_default())
}

fn gate_sentence(gate: &GateResult, comparison: &Comparison) -> String {
    let unit = Glossary(&comparison.definitions).term(gate.metric).unit;
    let what = subject(gate.metric, gate.cohort.as_deref(), gate.window.as_deref(), comparison);
    let verb = if gate.bound.is_on_change() { "changed by" } else { "was" };
    let found = gate.estimate.map(|_| format!(": it {verb} {}", gate.found(unit))).unwrap_or_default();
    let advice = gate.advice.as_ref().map(|advice| format!(" {}.", capitalised(advice))).unwrap_or_default();
    let standing = match gate.verdict {
        GateVerdict::Pass => "It keeps",
        GateVerdict::Fail => "It breaks",
        _ => "It is not yet shown to keep",
    };
    format!("{standing} the gate that {what} {}{found}.{advice}", gate.demand(unit))
}

fn primary_sentence(effect: &Effect, comparison: &Comparison) -> String {
    let (metric, unit) = (effect.metric, Glossary(&comparison.definitions).term(effect.metric).unit);
    let [before, after] = unit.values([effect.baseline_mean, effect.variant_mean]);
    match effect.verdict {
        Verdict::Higher | Verdict::Lower => {
            format!("`{metric}` is {}: {after} against {before}.", effect.verdict)
        }
        Verdict::Identical => format!("`{metric}` was the same in every run."),
        Verdict::Equivalent => format!("`{metric}` stays within its margin: {after} against {before}."),
        _ => format!("These runs do not settle whether `{metric}` changes: {after} against {before}."),
    }
}

fn cost_sentence(cost: Estimate, name: &str, comparison: &Comparison, project: &Project) -> String {
    let eth =
        |amount: f64| format!("{} {}", Unit::Eth.gap(amount), if amount > 0.0 { "less" } else { "more" });
    let deposited = own_effects(comparison, name).find(|effect| effect.metric == Metric::DepositedEth);
    let deposited = deposited.and_then(|effect| effect.variant_mean);
    let stake = deposited.map(|eth| format!(" on {} deposited", Unit::Eth.value(eth))).unwrap_or_default();
    let (baseline, duration) = (&comparison.baseline, project.setups[0].scenario.duration);
    let amount = match cost.interval {
        None | Some([0.0, 0.0]) if cost.mean == 0.0 => {
            return format!("Owners end with as much ETH as with `{baseline}`.");
        }
        Some([low, high]) if low > 0.0 || high < 0.0 => {
            let mut ends = [low.abs(), high.abs()];
            ends.sort_by(f64::total_cmp);
            format!("{} ({})", eth(cost.mean), Unit::Eth.range(ends))
        }
        Some([low, high]) => format!("anything from {} to {}", eth(high), eth(low)),
        None => format!("{}, which may be luck,", eth(cost.mean)),
    };
    format!("Owners end with {amount} than with `{baseline}`, in {duration}{stake}.")
}

fn summary(comparison: &Comparison, variants: &[VariantDecision]) -> String {
    let with = |status| Vec::from_iter(variants.iter().filter(|variant| variant.status == status));
    let (baseline, mut cleared) = (&comparison.baseline, with(DecisionStatus::Cleared));
    cleared.retain(|variant| variant.name != *baseline || variants.len() == 1);
    let clean = Vec::from_iter(cleared.iter().copied().filter(|variant| variant.warning_signs.is_empty()));
    let has_signs = variants.iter().any(|variant| !variant.warning_signs.is_empty());
    let is_open = !with(DecisionStatus::NotCleared).is_empty();
    match (&clean[..], &cleared[..]) {
        ([only], _) => format!("`{}` can ship: it keeps every gate.", only.name),
        ([_, _, ..], _) => format!("{} keep every gate. {}", listed(&clean), preference(comparison, &clean)),
        ([], [only]) => {
            format!("`{}` keeps every gate, but look at its warning sign before you ship it.", only.name)
        }
        ([], [_, ..]) => {
            format!("{} keep every gate, but look at the warning signs before you ship.", listed(&cleared))
        }
        _ if is_open => "Nothing is cleared to ship yet.".to_owned(),
        _ if variants.iter().any(|it| it.name == *baseline && it.status == DecisionStatus::Blocked) => {
            format!("Nothing is cleared to ship, and `{baseline}` itself breaks a gate.")
        }
        _ if !with(DecisionStatus::Blocked).is_empty() => {
            format!("Nothing is cleared to ship: stay with `{baseline}`.")
        }
        _ if has_signs => "No gate says what may ship, and there are warning signs.".to_owned(),
        _ => "No gate says what may ship, so nothing is cleared or blocked.".to_owned(),
    }
}

/// Which of several variants is best on the primary metric, if the runs tell.
fn preference(comparison: &Comparison, among: &[&VariantDecision]) -> String {
    let wanted = if Glossary(&comparison.definitions).higher_is_better(comparison.primary) {
        Verdict::Higher
    } else {
        Verdict::Lower
    };
    let beats = |one: &str, other: &str| {
        let mut pairs =
            comparison.between_variants.iter().filter(|pair| pair.effect.metric == comparison.primary);
        pairs.any(|pair| match (pair.effect.verdict, [&*pair.baseline, &*pair.effect.variant]) {
            (verdict, names) if names == [other, one] => verdict == wanted,
            (verdict @ (Verdict::Higher | Verdict::Lower), names) => {
                names == [one, other] && verdict != wanted
            }
            _ => false,
        })
    };
    let is_best = |one: &&&VariantDecision| {
        among.iter().all(|other| other.name == one.name || beats(&one.name, &other.name))
    };
    match among.iter().find(is_best) {
        Some(best) => format!("`{}` is the best of them on `{}`.", best.name, comparison.primary),
        None => format!(
            "These {} do not show which is best on `{}`.",
            count(comparison.runs.len(), "run"),
            comparison.primary
        ),
    }
}

fn listed(variants: &[&VariantDecision]) -> String {
    let names = Vec::from_iter(variants.iter().map(|variant| format!("`{}`", variant.name)));
    names.split_last().map(|(last, others)| format!("{} and {last}", others.join(", "))).unwrap_or_default()
}
