//! The owners' texts, and groups of them, whose behaviour a variant changed most.

use prelaunch_analysis::{StrategyChange, StrategyResult};
use prelaunch_results::Comparison;
use prelaunch_words::figures::{count, number, shortened};
use prelaunch_words::glossary::Glossary;

use crate::page::{Badge, Block, Cell, Section, Tone};

const OPEN_ROWS: usize = 12;
const MOST_ROWS: usize = 500;
const MOST_TEXT_CHARS: usize = 300;

pub fn strategies(comparison: &Comparison) -> Section {
    let mut blocks = listed("Group", &comparison.changed(&comparison.strategy_groups), comparison);
    blocks.extend(listed("Text", &comparison.changed(&comparison.strategies), comparison));
    let intro = (!blocks.is_empty()).then_some(
        "What each variant changed most for the vaults of each group and each owner's text, the largest change first. \
         Among many texts some differ by luck. A change stands out if luck does not explain it.",
    );
    blocks.extend(comparison.about_texts().map(|note| Block::Note(note.to_owned())));
    Section::new("Owners' strategies", intro.unwrap_or_default(), blocks)
}

fn listed(kind: &str, rows: &[(&StrategyResult, StrategyChange)], comparison: &Comparison) -> Vec<Block> {
    let cells = |(row, change): &(&StrategyResult, StrategyChange)| -> [Cell; 6] {
        let term = Glossary(&comparison.definitions).term(change.metric);
        let name = row.text.as_ref().or(row.group.as_ref()).map_or("", String::as_str);
        let badge = if change.stands_out {
            Badge::new("stands out", Tone::Firm)
        } else {
            Badge::new("may be luck", Tone::Open)
        };
        [
            shortened(name, MOST_TEXT_CHARS).into(),
            row.variant.as_str().into(),
            term.title().into(),
            badge.into(),
            term.unit.values([change.baseline, change.variant].map(Some)).join("\u{a0}→\u{a0}").into(),
            number(row.vaults).into(),
        ]
    };
    let table = |rows: &[_]| {
        Block::table(&[kind, "Variant", "Metric", "Change", "From, to", "Vaults"], 4, rows.iter().map(cells))
    };
    let (open, rest) = rows.split_at(rows.len().min(OPEN_ROWS));
    let folded = &rest[..rest.len().min(MOST_ROWS)];
    let mut blocks = Vec::from_iter((!open.is_empty()).then(|| table(open)));
    blocks.extend(
        (!folded.is_empty()).then(|| Block::fold(format!("The next {}", folded.len()), vec![table(folded)])),
    );
    let more = count(rest.len() - folded.len(), "more row");
    blocks.extend((folded.len() < rest.len()).then(|| Block::Note(format!("`comparison.json` has {more}."))));
    blocks
}
