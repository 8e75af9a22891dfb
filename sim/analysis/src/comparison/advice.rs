//! What to do next about a row that is invalid or inconclusive.

use prelaunch_scenario::limits;
use prelaunch_stats::{ALPHA, IntervalEstimate, has_spread, paired_differences, pairs_needed};

use super::{Effect, Family, Support};

/// More seeds than anybody would run.
const TOO_MANY_SEEDS: u32 = 10_000;
/// How far beyond the critical value, in standard errors, an effect must lie to be found 80% of the time.
const POWER_MARGIN: f64 = 0.9;

pub fn missing_runs(variant: &str, missing: usize, seeds: usize) -> String {
    format!("`{variant}` lacks {missing} of its {seeds} runs; repeat the command to finish them")
}

pub fn invalid_replies(variant: &str, cohort: &str, invalid: u64, all: u64, limit: f64) -> String {
    let percent = |share: f64| libm::round(share * 1e4) / 100.0;
    format!(
        "in `{variant}`, {invalid} of {all} replies in cohort `{cohort}` were invalid ({}%, and the limit is {}%); \
         `prelaunch trace` shows why",
        percent(invalid as f64 / all as f64),
        percent(limit),
    )
}

/// `tests` is the number of p-values in the row's family.
pub fn to_settle(
    effect: &Effect,
    estimate: Option<IntervalEstimate>,
    tests: usize,
    support: Support,
) -> String {
    let seeds = effect.pairs.len();
    let Some(differences) = paired_differences(&effect.pairs) else {
        let nulls = effect.pairs.iter().filter(|pair| pair.contains(&None)).count();
        return format!(
            "it has no value in {nulls} of {seeds} pairs; every run needs enough of what this metric counts"
        );
    };
    // Holm asks this much of a family's smallest p-value, and less of the others.
    let alpha = ALPHA / tests as f64;
    match (support, estimate) {
        (Support::WeakFit(why), _) => why.to_owned(),
        (_, None) => {
            "an interval needs at least 2 seeds; 10 find an effect as large as its spread".to_owned()
        }
        (_, Some(estimate)) if !has_spread(&differences) => unanimous(effect, estimate.value, alpha),
        (Support::Fit { replies }, Some(estimate)) => more_replies(effect, estimate, replies),
        (Support::Seeds, Some(estimate)) => {
            more_seeds(effect, estimate.value / (estimate.standard_error * (seeds as f64).sqrt()), alpha)
        }
    }
}

/// Every seed gave this difference.
fn unanimous(effect: &Effect, difference: f64, alpha: f64) -> String {
    let seeds = effect.pairs.len();
    if difference == 0.0 {
        return format!(
            "it was the same on all {seeds} seeds, which can miss a rare difference; {}",
            set_margin(effect)
        );
    }
    // The sign test's p-value halves with each seed.
    let needed = (libm::floor(1.0 - libm::log2(alpha)) as usize + 1).max(seeds + 1);
    format!(
        "all {seeds} seeds gave the same difference, which can be luck; {needed} or more that agree would settle it{}",
        or_primary(effect)
    )
}

/// `size` is the mean of the differences over their standard deviation.
fn more_seeds(effect: &Effect, size: f64, alpha: f64) -> String {
    match pairs_needed(size, alpha).filter(|&needed| needed <= TOO_MANY_SEEDS) {
        Some(needed) => {
            let needed = (needed as usize).max(effect.pairs.len() + 1);
            format!(
                "about {needed} seeds would find a difference of this size 80% of the time{}",
                or_primary(effect)
            )
        }
        None => format!("the difference is too small to find; {}", set_margin(effect)),
    }
}

/// A fit's error falls with the root of its replies.
fn more_replies(effect: &Effect, estimate: IntervalEstimate, replies: usize) -> String {
    let detectable = estimate.interval[1] - estimate.value + POWER_MARGIN * estimate.standard_error;
    let (needed, most) =
        (replies as f64 * (detectable / estimate.value).powi(2).max(1.5), *limits::SAMPLES.end());
    if needed > f64::from(most) {
        return format!(
            "a difference this small needs over {most} replies for each prompt; {}",
            set_margin(effect)
        );
    }
    let step = libm::pow(10.0, libm::floor(libm::log10(needed)) - 1.0);
    let needed = libm::ceil(needed / step) * step;
    format!(
        "about {needed:.0} replies for each prompt, in place of {replies}, would settle a difference of this size; more \
         seeds would not"
    )
}

fn or_primary(effect: &Effect) -> &'static str {
    if effect.family == Family::Primary { "" } else { "; fewer as the primary metric" }
}

fn set_margin(effect: &Effect) -> String {
    format!("set `experiment.margin.{}` to test for equivalence", effect.metric)
}
