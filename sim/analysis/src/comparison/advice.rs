//! What to do next about a row that is invalid or inconclusive.

use prelaunch_scenario::limits;
use prelaunch_stats::{ALPHA, ErrorParts, pairs_needed};

use super::{Effect, Family, Row, Support};

/// More seeds than anybody would run.
const TOO_MANY_SEEDS: u32 = 10_000;
/// Beside more replies, it is no use to name more than this.
const MOST_FITTED_SEEDS: usize = 1000;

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
pub(super) fn to_settle(row: &Row, tests: usize) -> String {
    let (effect, seeds) = (&row.effect, row.effect.pairs.len());
    let nulls = effect.pairs.iter().filter(|pair| pair.contains(&None)).count();
    if nulls > 0 {
        return format!(
            "it has no value in {nulls} of {seeds} pairs; every run needs enough of what this metric counts"
        );
    }
    // Holm asks this much of a family's smallest p-value, and less of the others.
    let alpha = ALPHA / tests as f64;
    match (row.support, row.evidence.estimate) {
        (Support::WeakFit(why), _) => why.to_owned(),
        (Support::Fit { .. }, None) if seeds > 1 => {
            "it has no value in most runs of the refits, so the fit's error is unknown".to_owned()
        }
        (_, None) => {
            "an interval needs at least 2 seeds; 10 find an effect as large as its spread".to_owned()
        }
        (_, Some(estimate)) if row.is_unanimous => unanimous(effect, estimate.value, alpha),
        (support, Some(estimate)) => match (support, row.parts.filter(|parts| parts.fit > 0.0)) {
            (Support::Fit { replies }, Some(parts)) => {
                more_of_either(effect, estimate.value.abs(), parts, replies, alpha)
            }
            _ => {
                more_seeds(effect, estimate.value / (estimate.standard_error * (seeds as f64).sqrt()), alpha)
            }
        },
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

/// A fit's error falls with the root of its replies, and the market's with the root of the seeds.
fn more_of_either(effect: &Effect, size: f64, parts: ErrorParts, replies: usize, alpha: f64) -> String {
    let (seeds, most) = (parts.seeds, *limits::SAMPLES.end() as usize);
    let settles = |more_replies: usize, more_seeds: usize| {
        parts.with(more_replies as f64 / replies as f64, more_seeds).detectable(alpha) <= size
    };
    let by_replies = round_numbers(replies, most).find(|&more| settles(more, seeds));
    let by_seeds = round_numbers(seeds, MOST_FITTED_SEEDS).find(|&more| settles(replies, more));
    let by_both = || {
        let in_step = |more: usize| (seeds * more).div_ceil(replies).min(MOST_FITTED_SEEDS);
        let more = round_numbers(replies, most).find(|&more| settles(more, in_step(more)))?;
        Some((more, round_numbers(seeds, MOST_FITTED_SEEDS).find(|&count| settles(more, count))?))
    };
    let (more_replies, settle) = (
        |more| format!("about {more} replies for each prompt, in place of {replies},"),
        "settle a difference of this size",
    );
    match (by_replies, by_seeds) {
        (Some(more), Some(count)) => {
            format!("about {count} seeds would {settle}, and so would {more} replies for each prompt")
        }
        (Some(more), None) => format!("{} would {settle}; more seeds would not", more_replies(more)),
        (None, Some(count)) => format!("about {count} seeds would {settle}; more replies would not"),
        (None, None) => match by_both() {
            Some((more, count)) => {
                format!("{} together with {count} seeds would {settle}", more_replies(more))
            }
            None => format!(
                "the difference is too small to find with {most} replies for each prompt; {}",
                set_margin(effect)
            ),
        },
    }
}

/// The numbers of two digits and then zeros, from half as much again as `now` up to `most`.
fn round_numbers(now: usize, most: usize) -> impl Iterator<Item = usize> {
    let all =
        std::iter::successors(Some(10), |&number: &usize| Some(number + 10usize.pow(number.ilog10() - 1)));
    all.skip_while(move |&number| 2 * number < 3 * now).take_while(move |&number| number <= most)
}

fn or_primary(effect: &Effect) -> &'static str {
    if effect.family == Family::Primary { "" } else { "; fewer as the primary metric" }
}

fn set_margin(effect: &Effect) -> String {
    format!("set `experiment.margin.{}` to test for equivalence", effect.metric)
}
