//! The runs behind the main effects, seed by seed.

use std::iter::zip;

use prelaunch_analysis::{Effect, Family};
use prelaunch_results::Comparison;
use prelaunch_words::glossary::Glossary;

use super::own_effects;
use crate::chart::{Axis, Ink, Plot};
use crate::page::{Block, Section};

/// More lines than this are a solid block, and only add to the file.
const MOST_SEEDS: usize = 100;

pub fn pairs(comparison: &Comparison) -> Section {
    let mut blocks = Vec::new();
    let variants = own_effects(comparison);
    for (name, effects) in &variants {
        let main: Vec<&Effect> =
            effects.iter().copied().filter(|effect| effect.family != Family::Exploratory).collect();
        blocks.extend(
            (variants.len() > 1).then(|| Block::Heading(format!("{name} against {}", comparison.baseline))),
        );
        blocks.push(Block::Multiples(main.iter().map(|effect| slopes(effect, comparison)).collect()));
        blocks.extend(main.first().map(|primary| table(primary, comparison)));
    }
    let leaning = if comparison.fits.is_empty() {
        "Lines that all lean one way show a steady effect."
    } else {
        "All rest on the same replies, so they can all lean one way by chance: go by the interval."
    };
    let mut intro = format!("Each line joins the two runs of one seed. {leaning}");
    if comparison.seeds.len() > MOST_SEEDS {
        intro += &format!(" Only the first {MOST_SEEDS} seeds are drawn.");
    }
    Section::new("Seed by seed", intro, blocks)
}

fn slopes(effect: &Effect, comparison: &Comparison) -> Plot {
    let term = Glossary(&comparison.definitions).term(effect.metric);
    let whole = || effect.pairs.iter().filter_map(|&[before, after]| before.zip(after));
    let (higher, lower) = (whole().filter(|(a, b)| b > a).count(), whole().filter(|(a, b)| b < a).count());
    let caption = format!("{higher} up, {lower} down");
    let x = Axis::categories("", [comparison.baseline.clone(), effect.variant.clone()].into_iter());
    let y = Axis::of(term, effect.pairs.iter().flatten().flatten().copied());
    let mut plot = Plot::new(term.title(), x, y).captioned(caption);
    for (seed, pair) in zip(&comparison.seeds, &effect.pairs).take(MOST_SEEDS) {
        if let [Some(before), Some(after)] = *pair {
            plot.hair(Ink::Grey, [(0.0, before), (1.0, after)]);
        }
        for ((at, ink), value) in zip([(0.0, Ink::Grey), (1.0, Ink::Blue)], *pair) {
            if let Some(value) = value {
                plot.dot(ink, at, value, format!("Seed {seed}: {}", term.unit.value(value)));
            }
        }
    }
    plot
}

fn table(effect: &Effect, comparison: &Comparison) -> Block {
    let term = Glossary(&comparison.definitions).term(effect.metric);
    let rows = zip(&comparison.seeds, &effect.pairs).take(MOST_SEEDS).map(|(seed, &[before, after])| {
        let difference = before.zip(after).map(|(before, after)| after - before);
        let [before, after] = term.unit.values([before, after]);
        [seed.to_string(), before, after, term.unit.difference(difference)]
    });
    let table = Block::table(&["Seed", &comparison.baseline, &effect.variant, "Difference"], 1, rows);
    Block::fold(format!("{} on each seed", term.title()), vec![table])
}
