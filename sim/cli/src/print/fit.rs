//! Fitted profiles, and how well each predicts its model.

use std::io::{self, Write};

use prelaunch_core::Label;
use prelaunch_runner::{
    CheckStatus, Comparison, Difference, Fit, FitCheck, FitSummary, Measure, Targets, Verdict,
};
use prelaunch_words::scales::{ABOUT_FIT_SCORES, FIT_QUESTIONS, fit_scores};

use super::habits::habits;
use super::probe::{differences, replies};
use super::text::{count, escape_controls, table, wrapped};

pub fn fit(fit: &Fit, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Replies from {}.\n\n{}", count(fit.vaults as u64, "vault"), scores(&fit.fits))?;
    fit.fit_check.iter().try_for_each(|result| check(result, out))?;
    // A fit that was stored before there were habits has no check either.
    let mut changes = fit.changes.iter().filter(|_| fit.fit_check.is_some());
    changes.try_for_each(|change| habits(&fit.habits, [&change.baseline, &change.variant], out))?;
    let files: Vec<String> =
        fit.profiles.values().map(|file| escape_controls(&file.display().to_string())).collect();
    writeln!(out, "\nProfiles: {}.", files.join(", "))
}

/// What a comparison's fitted agents rest on, and what the model itself did.
pub fn evidence(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let occurs = |row: &&Difference| row.baseline_mean > Some(0.0) || row.variant_mean > Some(0.0);
    let is_shown = |row: &&Difference| {
        row.metric == Measure::Paralysis
            || row.metric.is_custom()
            || matches!(row.verdict, Verdict::Higher | Verdict::Lower)
            || Label::from_name(row.metric.name()).is_some() && occurs(row)
    };
    for rows in comparison.probe.chunk_by(|a, b| a.variant == b.variant) {
        let (variant, baseline, points) =
            (&rows[0].variant, &rows[0].baseline, count(rows[0].points as u64, "paired poll"));
        comparison.fit_check.iter().try_for_each(|_| habits(&comparison.habits, [baseline, variant], out))?;
        writeln!(out, "\nThe model's own replies, {variant} against {baseline}, at {points}:\n")?;
        writeln!(out, "{}", differences(&rows.iter().filter(is_shown).cloned().collect::<Vec<_>>()))?;
    }
    if !comparison.fits.is_empty() {
        writeln!(out, "\n{}", scores(&comparison.fits))?;
    }
    comparison.fit_check.iter().try_for_each(|result| check(result, out))
}

pub(super) fn check(check: &FitCheck, out: &mut dyn Write) -> io::Result<()> {
    let verdict = match check.status {
        CheckStatus::Passed => {
            "The fit check passed: the stand-ins agree with replies that they were not fitted to."
        }
        CheckStatus::Failed => "The fit check failed:",
        _ => "The fits were not checked:",
    };
    writeln!(out, "\n{verdict}")?;
    check.findings.iter().try_for_each(|finding| writeln!(out, " - {}", escape_controls(finding)))
}

fn scores(fits: &[FitSummary]) -> String {
    let rows = fits.iter().map(|fit| {
        let soft =
            if fit.score.targets == Targets::LogProbabilities { ", with log-probabilities" } else { "" };
        let source = format!("{} of {}{soft}", replies(fit.rates.replies), fit.model);
        [fit.name.clone(), source].into_iter().chain(fit_scores(&fit.score)).collect()
    });
    let table = table(&[&["prompt", "fitted to"], &FIT_QUESTIONS[..]].concat(), 5, rows);
    escape_controls(&format!(
        "How well each stand-in predicts its model:\n\n{table}\n\n{}",
        wrapped(ABOUT_FIT_SCORES, "", "")
    ))
}
