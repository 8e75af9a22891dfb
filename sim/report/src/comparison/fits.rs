//! What fitted agents rest on: the model's own replies, and how well each fit follows them.

use prelaunch_fit::{CheckStatus, Difference, FitCheck, Gain, Measure};
use prelaunch_results::{Comparison, FitSummary};
use prelaunch_stats::Verdict;

use crate::evidence::ABOUT_REFITS;
use crate::figures::{NO_VALUE, Unit, grouped};
use crate::page::{Block, Section};
use crate::probe::differences;

pub fn fits(comparison: &Comparison) -> Section {
    let mut blocks = Vec::new();
    if !comparison.fits.is_empty() {
        blocks = differences::rows(&comparison.probe, &|row| {
            row.metric == Measure::Paralysis
                || matches!(row.verdict, Verdict::Higher | Verdict::Lower)
                || is_seen_label(row)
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
    blocks.extend(comparison.fit_check.iter().flat_map(check));
    let intro = "The agents were fitted to these replies, asked in the same vaults under each prompt. No \
                 fit stands between them and these rows, so trust a market effect less where the two disagree.";
    Section::new("The model's own replies", intro, blocks)
}

fn check(check: &FitCheck) -> Vec<Block> {
    let verdict = match check.status {
        CheckStatus::Passed => "It passed: the stand-ins agree with replies that they were not fitted to.",
        CheckStatus::Failed => "It failed, so the market's figures may be wrong and no gate is decided.",
        _ => "The fits could not be checked.",
    };
    let findings = (!check.findings.is_empty())
        .then(|| Block::table(&["Finding"], 1, check.findings.iter().map(|finding| [finding.clone()])));
    [Block::Heading("The fit check".to_owned()), Block::Text(verdict.to_owned())]
        .into_iter()
        .chain(findings)
        .collect()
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
