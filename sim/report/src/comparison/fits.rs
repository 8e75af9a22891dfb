//! What fitted agents rest on: the model's own replies, and how well each fit follows them.

use prelaunch_fit::{Difference, Gain, Measure};
use prelaunch_results::{Comparison, FitSummary};

use crate::evidence::ABOUT_REFITS;
use crate::figures::{NO_VALUE, Unit, grouped};
use crate::page::{Block, Section};
use crate::probe::differences;

pub fn fits(comparison: &Comparison) -> Section {
    let mut blocks = Vec::new();
    if !comparison.fits.is_empty() {
        blocks = differences::rows(&comparison.probe, &|row| {
            row.metric == Measure::Paralysis || is_seen_label(row)
        });
        let header = ["Prompt", "Model", "Replies", "Whether to trade", "What", "How much"];
        blocks.extend([
            Block::Heading("How much each fit explains".to_owned()),
            Block::table(&header, 2, comparison.fits.iter().map(score)),
            Block::Note(format!(
                "On vaults that it was not fitted to. 0% is no better than guessing the base rate, and 100% is a \
                 perfect prediction. {ABOUT_REFITS}"
            )),
        ]);
    }
    let intro = "The agents were fitted to these replies, asked at the same frozen decision points under each prompt. No \
                 fit stands between them and these rows, so trust a market effect less where the two disagree.";
    Section::new("The model's own replies", intro, blocks)
}

fn is_seen_label(row: &Difference) -> bool {
    prelaunch_core::Label::from_name(row.metric.name()).is_some() && differences::occurs(row)
}

fn score(fit: &FitSummary) -> [String; 6] {
    let explained = |gain: Option<Gain>| {
        gain.map_or(NO_VALUE.to_owned(), |gain| Unit::Share.tick((gain.explained * 100.0).round() / 100.0))
    };
    let [act, choice, size] = [fit.score.act, fit.score.choice, fit.score.size].map(explained);
    [fit.name.clone(), fit.model.clone(), grouped(fit.rates.replies as u64), act, choice, size]
}
