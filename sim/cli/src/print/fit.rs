//! Fitted profiles, and how well each predicts its model.

use std::io::{self, Write};

use prelaunch_core::Label;
use prelaunch_runner::{Difference, Fit, FitChange, FitSummary, Gain, Measure, Targets};

use super::probe::{differences, replies};
use super::text::{count, escape_controls, interval, number, p_value, signed, table};

/// Shown when no weight clearly differs.
const NEAREST_WEIGHTS: usize = 3;

pub fn fit(fit: &Fit, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Replies from {}.\n\n{}", count(fit.vaults as u64, "vault"), scores(&fit.fits))?;
    fit.changes.iter().try_for_each(|change| changes(change, out))?;
    let files: Vec<String> =
        fit.profiles.values().map(|file| escape_controls(&file.display().to_string())).collect();
    writeln!(out, "\nProfiles: {}.", files.join(", "))
}

/// What a comparison's fitted agents rest on, and what the model itself did.
pub fn evidence(fits: &[FitSummary], probed: &[Difference], out: &mut dyn Write) -> io::Result<()> {
    let occurs = |row: &&Difference| row.baseline_mean > Some(0.0) || row.variant_mean > Some(0.0);
    let is_shown = |row: &&Difference| {
        row.metric == Measure::Paralysis || Label::from_name(row.metric.name()).is_some() && occurs(row)
    };
    for rows in probed.chunk_by(|a, b| a.variant == b.variant) {
        let (variant, baseline, points) =
            (&rows[0].variant, &rows[0].baseline, count(rows[0].points as u64, "frozen point"));
        writeln!(out, "\nThe model's own replies, {variant} against {baseline}, at {points}:\n")?;
        writeln!(out, "{}", differences(&rows.iter().filter(is_shown).cloned().collect::<Vec<_>>()))?;
    }
    if fits.is_empty() { Ok(()) } else { writeln!(out, "\n{}", scores(fits)) }
}

fn changes(change: &FitChange, out: &mut dyn Write) -> io::Result<()> {
    let (differing, pair) = (
        change.weights.iter().filter(|weight| weight.differs).count(),
        escape_controls(&format!("{} and {}", change.variant, change.baseline)),
    );
    match differing {
        0 => writeln!(out, "\nNo weight clearly differs between {pair}. The nearest:\n")?,
        _ => writeln!(out, "\nWeights that differ between {pair}:\n")?,
    }
    let rows =
        change.weights.iter().take(if differing == 0 { NEAREST_WEIGHTS } else { differing }).map(|weight| {
            let [baseline, variant] = [weight.baseline, weight.variant].map(|value| signed(Some(value)));
            vec![
                weight.weight.clone(),
                baseline,
                variant,
                interval(Some(weight.interval)),
                p_value(Some(weight.p_adjusted)),
            ]
        });
    writeln!(
        out,
        "{}",
        escape_controls(&table(
            &["weight", &change.baseline, &change.variant, "95% interval of the change", "adjusted p"],
            1,
            rows
        ))
    )
}

fn scores(fits: &[FitSummary]) -> String {
    let explained = |gain: Option<Gain>| {
        gain.map_or_else(|| number(None), |gain| format!("{:.0}%", (100.0 * gain.explained).round() + 0.0))
    };
    let rows = fits.iter().map(|fit| {
        let soft =
            if fit.score.targets == Targets::LogProbabilities { ", with log-probabilities" } else { "" };
        let source = format!("{} of {}{soft}", replies(fit.rates.replies), fit.model);
        [fit.name.clone(), source]
            .into_iter()
            .chain([fit.score.act, fit.score.choice, fit.score.size].map(explained))
            .collect()
    });
    let table = table(&["prompt", "fitted to", "whether", "what", "how much"], 2, rows);
    escape_controls(&format!(
        "How much of the model's trading each fit explains, on held-out vaults, beyond the base rate:\n\n{table}"
    ))
}
