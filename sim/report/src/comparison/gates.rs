//! The scenario's limits, and whether each variant keeps them.

use prelaunch_results::{GateResult, GateVerdict};
use prelaunch_words::figures::count;
use prelaunch_words::glossary::{Glossary, scope};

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

pub fn gates(gates: &[GateResult], glossary: Glossary) -> Section {
    let table = Block::table(&["Verdict", "Limit", "Found"], 3, gates.iter().map(|gate| row(gate, glossary)));
    let intro = "A gate passes only when its whole 95% interval keeps the limit. A limit such as “at most 0” passes \
                 when the thing happened in no run. Undecided is no pass.";
    Section::new("Gates", intro, Vec::from_iter((!gates.is_empty()).then_some(table)))
}

fn row(gate: &GateResult, glossary: Glossary) -> [Cell; 3] {
    let term = glossary.term(gate.metric);
    let (demand, found) = (gate.demand(term.unit), gate.found(term.unit));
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
        format!("{found}{advice}").into(),
    ]
}
