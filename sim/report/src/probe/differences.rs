//! Differences between a model's replies to two prompts at the same points.

use prelaunch_fit::{Difference, Measure};
use prelaunch_words::figures::count;
use prelaunch_words::glossary::Glossary;

use crate::contrast::Contrast;
use crate::page::Block;

pub fn findings(rows: &[Difference], glossary: Glossary) -> Vec<Block> {
    let paralysis = rows.iter().filter(|row| row.metric == Measure::Paralysis);
    paralysis.map(|row| Block::Finding(contrast(row, glossary).finding(None))).collect()
}

pub fn rows(rows: &[Difference], glossary: Glossary, is_shown: &dyn Fn(&Difference) -> bool) -> Vec<Block> {
    let pairs: Vec<&[Difference]> = rows.chunk_by(|a, b| a.variant == b.variant).collect();
    let shown = |rows: &&[Difference]| {
        Contrast::rows(
            rows.iter().filter(|row| is_shown(row)).map(|row| contrast(row, glossary)).collect(),
            pairs.len() > 1,
        )
    };
    pairs.iter().flat_map(shown).collect()
}

/// A row of zeros says nothing, unless it is the one that was asked about.
pub fn occurs(row: &Difference) -> bool {
    row.metric == Measure::Paralysis
        || row.metric.is_custom()
        || row.baseline_mean > Some(0.0)
        || row.variant_mean > Some(0.0)
}

fn contrast<'a>(row: &'a Difference, glossary: Glossary<'a>) -> Contrast<'a> {
    Contrast {
        term: glossary.measure(row.metric),
        names: [&row.baseline, &row.variant],
        means: [row.baseline_mean, row.variant_mean],
        difference: row.difference,
        interval: row.interval,
        verdict: row.verdict,
        family: (row.metric != Measure::Paralysis).then_some(prelaunch_analysis::Family::Exploratory),
        over: count(row.points, "paired point"),
        advice: None,
        is_warning_sign: false,
    }
}
