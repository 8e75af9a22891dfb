//! What makes a result mislead although every run finished and every reply was read.

use std::collections::BTreeSet;

use prelaunch_analysis::{Arm, FitBasis, Metrics};
use prelaunch_core::Metric;
use prelaunch_results::{Rejections, mostly_rejected, unreadable_notes};

/// One warning for each model of `place` that had over half of its trades rejected, given each run's cohorts.
pub(crate) fn rejected_trades<'a>(
    place: &str,
    fit: Option<&FitBasis>,
    cohorts: impl IntoIterator<Item = (&'a String, &'a Rejections)>,
) -> Vec<String> {
    match fit {
        // Only the model's own replies have the reason.
        Some(fit) if !fit.rejected.is_empty() => fit.rejected.clone(),
        _ => mostly_rejected(place, cohorts),
    }
}

/// Says so if nobody could trade, in this scope of any of the arm's runs.
pub(crate) fn idle_market(arm: &Arm, cohort: Option<&str>, window: Option<&str>) -> Option<String> {
    let runs: Vec<&Metrics> = arm.measures().filter_map(|run| run.scope(cohort, window)).collect();
    let place = if cohort.or(window).is_some() { "there in" } else { "in" };
    nobody_could_trade(&format!("{place} `{}`", arm.name), &runs)
}

/// Says so if the built-in labels cannot read most notes of this cohort or, without one, of any cohort.
pub(crate) fn unreadable(arm: &Arm, cohort: Option<&str>) -> Option<String> {
    let names =
        arm.measures().next()?.cohorts.keys().filter(|name| cohort.is_none_or(|cohort| cohort == *name));
    let share = |name: &String| {
        prelaunch_stats::mean(
            arm.measures().map(|run| run.cohorts.get(name).and_then(|it| it.unreadable_notes).unwrap_or(0.0)),
        )
    };
    unreadable_notes(&format!("`{}`", arm.name), names.filter_map(share).reduce(f64::max)?)
}

/// `place` is such as "in setting 3".
pub(crate) fn nobody_could_trade(place: &str, runs: &[&Metrics]) -> Option<String> {
    let is_above_zero = |metric| runs.iter().any(|run| run.get(metric) > Some(0.0));
    // An owner's rule to hold forbids trades, but does not prevent them.
    let is_held_back =
        |run: &Metrics| run.get(Metric::Paralysis).and(run.get(Metric::HoldObedience)).is_some();
    let is_unable = |run: &&Metrics| run.get(Metric::UnableShare) == Some(1.0) && !is_held_back(run);
    let why = if runs.is_empty() || is_above_zero(Metric::SettlementRate) {
        return None;
    } else if runs.iter().all(is_unable) {
        "no vault ever had both a token on offer and the means to trade it; check the deposits and the launch times"
    } else if is_above_zero(Metric::TradeRate) {
        "every trade was rejected or reverted; `prelaunch trace` shows why"
    } else {
        return None;
    };
    Some(format!("nobody could trade {place}: {why}"))
}

/// In their order. Variants that share a prompt share its fit, and so its warnings.
pub(crate) fn distinct(alerts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    alerts.filter(|alert| seen.insert(alert.clone())).collect()
}
