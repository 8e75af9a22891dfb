//! The study's tables, and its targets.

use std::collections::BTreeSet;

use prelaunch_core::Metric;

use crate::experiment::{Case, Outcome, is_significant};

const BEYOND: &str = "beyond the rules";

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub case: &'a Case,
    pub outcome: &'a Outcome,
}

/// So many, out of so many.
#[derive(Clone, Copy)]
struct Share(usize, usize);

impl Share {
    fn of(cases: impl Iterator<Item = bool>) -> Self {
        cases.fold(Self(0, 0), |Self(some, all), holds| Self(some + usize::from(holds), all + 1))
    }

    fn percent(self) -> f64 {
        100.0 * self.0 as f64 / self.1 as f64
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.1 == 0 { write!(f, "-") } else { write!(f, "{:.0}% of {}", self.percent(), self.1) }
    }
}

/// Those that take a position mean the headline metric there.
impl Trial<'_> {
    pub fn covers(self, at: usize) -> bool {
        self.outcome.effects[at]
            .interval
            .is_some_and(|[low, high]| (low..=high).contains(&self.case.truths[at].effect))
    }

    /// `None` unless the model in every vault finds it.
    pub fn finds(self, at: usize) -> Option<bool> {
        let (effect, truth) = (&self.outcome.effects[at], self.case.truths[at]);
        truth.is_found.then(|| {
            is_significant(effect) && effect.difference.is_some_and(|seen| seen * truth.effect > 0.0)
        })
    }

    pub fn names_it(self) -> bool {
        self.outcome
            .habits
            .first()
            .is_some_and(|first| self.case.planted.iter().any(|habit| habit.is_named_by(first)))
    }

    fn can_be_sound(self) -> bool {
        self.case.models[1].habits.iter().all(|habit| habit.kind() != BEYOND)
    }
}

/// Covered or flagged, covered, found, named first, and flagged, each on the primary metric.
fn shares(trials: &[Trial<'_>]) -> [Share; 5] {
    let each = || trials.iter().map(|&trial| (trial, trial.case.primary_at()));
    [
        Share::of(each().map(|(trial, at)| trial.covers(at) || trial.outcome.failed_check())),
        Share::of(each().map(|(trial, at)| trial.covers(at))),
        Share::of(each().filter_map(|(trial, at)| trial.finds(at))),
        Share::of(
            each().filter(|&(trial, at)| trial.finds(at) == Some(true)).map(|(trial, _)| trial.names_it()),
        ),
        Share::of(each().map(|(trial, _)| trial.outcome.failed_check())),
    ]
}

/// Prints the tables, and gives the targets that were missed.
pub fn report(planted: &[Trial<'_>], equal: &[Trial<'_>]) -> Vec<String> {
    println!(
        "| Habit | Covered, or the check failed | Covered | Found | Named first | The check failed |\n|---|---|---|---|---|---|"
    );
    let kind = |trial: &Trial<'_>| {
        if trial.case.planted.len() > 1 { "two at once" } else { trial.case.planted[0].kind() }
    };
    let print = |name: &str, trials: &[Trial<'_>]| {
        println!("| {name} | {} |", shares(trials).map(|share| share.to_string()).join(" | "))
    };
    for name in BTreeSet::from_iter(planted.iter().map(kind)) {
        print(name, &Vec::from_iter(planted.iter().copied().filter(|trial| kind(trial) == name)));
    }
    for (name, share_draws) in [("all with draws of their own", false), ("all with shared draws", true)] {
        print(
            name,
            &Vec::from_iter(planted.iter().copied().filter(|trial| trial.case.share_draws == share_draws)),
        );
    }
    print("all", planted);

    println!(
        "\n| Metric | True effect | Error | Half-width | Error of the model in every vault | Covered, or the check failed | Found | False alarms |\n|---|---|---|---|---|---|---|---|"
    );
    for (at, metric) in Metric::HEADLINE.iter().enumerate() {
        let typical = |value: &dyn Fn(&Trial<'_>) -> Option<f64>| {
            let squares =
                planted.iter().filter_map(value).filter(|value| value.is_finite()).map(|value| value * value);
            prelaunch_stats::mean(squares).unwrap_or(f64::NAN).sqrt()
        };
        println!(
            "| `{metric}` | {:.3} | {:.3} | {:.3} | {:.3} | {} | {} | {} |",
            typical(&|trial| Some(trial.case.truths[at].effect)),
            typical(&|trial| Some(trial.outcome.effects[at].difference? - trial.case.truths[at].effect)),
            typical(&|trial| trial.outcome.effects[at].interval.map(|[low, high]| (high - low) / 2.0)),
            typical(&|trial| Some(trial.case.truths[at].direct_error)),
            Share::of(planted.iter().map(|trial| trial.covers(at) || trial.outcome.failed_check())),
            Share::of(planted.iter().filter_map(|trial| trial.finds(at))),
            Share::of(equal.iter().map(|trial| is_significant(&trial.outcome.effects[at]))),
        );
    }

    let false_alarms =
        Share::of(equal.iter().map(|trial| is_significant(&trial.outcome.effects[trial.case.primary_at()])));
    let false_habits = Share::of(equal.iter().map(|trial| !trial.outcome.habits.is_empty()));
    let sound = planted.iter().chain(equal).filter(|trial| trial.can_be_sound());
    let false_failures = Share::of(sound.map(|trial| trial.outcome.failed_check()));
    println!("\nEqual prompts: called different in {false_alarms}, and given a habit in {false_habits}.");
    println!("Where rules can express every habit, the check failed in {false_failures}.\n");

    let [honest, _, found, named, _] = shares(planted);
    let at_least = [
        ("covered, or the check failed", honest, 90.0),
        ("found", found, 70.0),
        ("named first", named, 80.0),
    ];
    let at_most = [
        ("equal prompts called different", false_alarms, 7.0),
        ("sound fits that failed the check", false_failures, 10.0),
    ];
    let low = at_least.into_iter().filter(|(_, share, target)| share.percent() < *target);
    let high = at_most.into_iter().filter(|(_, share, target)| share.percent() > *target);
    low.chain(high)
        .map(|(name, share, target)| format!("{name}: {share}, against a target of {target}%"))
        .collect()
}
