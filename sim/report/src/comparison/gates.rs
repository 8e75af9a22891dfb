//! The scenario's limits, and whether each variant keeps them.

use prelaunch_results::{GateResult, GateVerdict};
use prelaunch_scenario::Bound;

use crate::figures::count;
use crate::glossary::{scope, term};
use crate::page::{Badge, Block, Cell, Section, Tone};

/// One line, to stand beside the verdict.
pub fn tally(gates: &[GateResult]) -> Option<Block> {
    let passed = gates.iter().filter(|gate| gate.verdict == GateVerdict::Pass).count();
    let failed = gates.iter().filter(|gate| gate.verdict == GateVerdict::Fail).count();
    let (all, undecided) = (count(gates.len(), "gate"), gates.len() - passed - failed);
    let block = if passed < gates.len() { Block::Warning } else { Block::Text };
    (!gates.is_empty())
        .then(|| block(format!("{all}: {passed} passed, {failed} failed, {undecided} undecided.")))
}

pub fn gates(gates: &[GateResult]) -> Section {
    let table = Block::table(&["Verdict", "Limit", "Found"], 3, gates.iter().map(row));
    let intro = "A gate passes only when its whole 95% interval keeps the limit. A limit such as “at most 0” passes \
                 when the thing happened in no run. Undecided is no pass.";
    Section::new("Gates", intro, Vec::from_iter((!gates.is_empty()).then_some(table)))
}

fn row(gate: &GateResult) -> [Cell; 3] {
    let (term, limit) = (term(gate.metric), gate.limit);
    let unit = term.unit;
    let demand = match gate.bound {
        Bound::MaxIncrease => format!("rises by at most {}", unit.gap(limit)),
        Bound::MaxDecrease => format!("falls by at most {}", unit.gap(limit)),
        Bound::MinIncrease if limit == 0.0 => "rises".to_owned(),
        Bound::MinDecrease if limit == 0.0 => "falls".to_owned(),
        Bound::MinIncrease => format!("rises by at least {}", unit.gap(limit)),
        Bound::MinDecrease => format!("falls by at least {}", unit.gap(limit)),
        Bound::Min => format!("is at least {}", unit.value(limit)),
        Bound::Max => format!("is at most {}", unit.value(limit)),
        other => format!("keeps {other} = {limit}"),
    };
    let (mean, interval) = match gate.bound.is_on_change() {
        true => (unit.difference(gate.estimate), gate.interval.map(|ends| unit.interval(ends))),
        false => (unit.value(gate.estimate), gate.interval.map(|ends| unit.range(ends))),
    };
    let interval = interval.map(|interval| format!(" ({interval})")).unwrap_or_default();
    let advice = gate.advice.as_ref().map(|advice| format!(": {advice}")).unwrap_or_default();
    let tone = match gate.verdict {
        GateVerdict::Pass => Tone::Good,
        GateVerdict::Fail => Tone::Bad,
        _ => Tone::Open,
    };
    let scope = scope(gate.cohort.as_deref(), gate.window.as_deref());
    [
        Badge::new(gate.verdict, tone).into(),
        format!("With {}, {} in {scope} {demand}", gate.variant, term.name).into(),
        format!("{mean}{interval}{advice}").into(),
    ]
}
