//! What to do next about a row that is invalid or inconclusive.

use prelaunch_stats::{ALPHA, Spread, paired_differences, pairs_needed, standard_deviation};

use super::{Effect, Family};

/// More seeds than anybody would run.
const TOO_MANY_SEEDS: u32 = 10_000;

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
pub fn to_settle(effect: &Effect, tests: usize, spread: Spread) -> String {
    let seeds = effect.pairs.len();
    let nulls = effect.pairs.iter().filter(|pair| pair.contains(&None)).count();
    let deviation =
        paired_differences(&effect.pairs).and_then(|differences| standard_deviation(&differences));
    match (effect.difference.zip(deviation), spread) {
        _ if nulls > 0 => format!(
            "it has no value in {nulls} of {seeds} pairs; every run needs enough of what this metric counts"
        ),
        (None, _) => {
            "an interval needs at least 2 seeds; 10 find an effect as large as its spread".to_owned()
        }
        (Some(_), Spread::OverRefits) => {
            "fit on more replies: four times as many halve the interval, and more seeds do not".to_owned()
        }
        (Some((mean, deviation)), Spread::OverSeeds) => more_seeds(effect, mean / deviation, tests),
    }
}

/// `size` is the mean of the differences over their standard deviation.
fn more_seeds(effect: &Effect, size: f64, tests: usize) -> String {
    // Holm asks this much of a family's smallest p-value, and less of the others.
    let needed = pairs_needed(size, ALPHA / tests as f64);
    match needed.filter(|&needed| needed <= TOO_MANY_SEEDS) {
        Some(needed) => {
            let needed = (needed as usize).max(effect.pairs.len() + 1);
            let or_primary =
                if effect.family == Family::Primary { "" } else { "; fewer as the primary metric" };
            format!("about {needed} seeds would find a difference of this size 80% of the time{or_primary}")
        }
        None => format!(
            "the difference is too small to find; set `experiment.margin.{}` to test for equivalence",
            effect.metric
        ),
    }
}
