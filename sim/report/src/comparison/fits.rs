//! What fitted agents rest on: the model's own replies, and how well each fit follows them.

use prelaunch_fit::{CheckStatus, FitCheck, Measure};
use prelaunch_results::{Comparison, FitSummary};
use prelaunch_stats::Verdict;
use prelaunch_words::figures::grouped;
use prelaunch_words::glossary::{Glossary, capitalised};
use prelaunch_words::scales::{ABOUT_FIT_SCORES, FIT_QUESTIONS, fit_scores};

use crate::evidence::ABOUT_REFITS;
use crate::page::{Block, Section};
use crate::probe::differences;

pub fn fits(comparison: &Comparison) -> Section {
    let (glossary, mut blocks) = (Glossary(&comparison.definitions), Vec::new());
    if !comparison.fits.is_empty() {
        blocks = differences::rows(&comparison.probe, glossary, &|row| {
            row.metric == Measure::Paralysis
                || row.metric.is_custom()
                || matches!(row.verdict, Verdict::Higher | Verdict::Lower)
                || glossary.label_named(row.metric.name()).is_some() && differences::occurs(row)
        });
        blocks.extend(scores(&comparison.fits));
    }
    blocks.extend(comparison.fit_check.iter().flat_map(check));
    let intro = "The agents were fitted to these replies, asked in the same vaults under each prompt. No \
                 fit stands between them and these rows, so trust a market effect less where the two disagree.";
    Section::new("The model's own replies", intro, blocks)
}

pub fn scores(fits: &[FitSummary]) -> [Block; 3] {
    let [when, which, size] = FIT_QUESTIONS.map(capitalised);
    let row = |fit: &FitSummary| {
        [fit.name.clone(), fit.model.clone(), grouped(fit.rates.replies as u64)]
            .into_iter()
            .chain(fit_scores(&fit.score))
    };
    [
        Block::Heading("How well each stand-in predicts its model".to_owned()),
        Block::table(&["Prompt", "Model", "Replies", &when, &which, &size], 6, fits.iter().map(row)),
        Block::Note(format!("{ABOUT_FIT_SCORES} {ABOUT_REFITS}")),
    ]
}

pub fn check(check: &FitCheck) -> Vec<Block> {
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
