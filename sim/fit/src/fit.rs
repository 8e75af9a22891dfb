//! From examples to a profile.

use prelaunch_agents::surrogate::features::{self, ACT_FEATURES, ActFeature, CHOICE_FEATURES, ChoiceFeature};
use prelaunch_agents::surrogate::features::{SIZE_FEATURES, SizeFeature};
use prelaunch_agents::surrogate::{PART_RANGE, Profile, SizeNoise, Weights};
use prelaunch_core::{Purpose, Side, Stream, named_enum};
use prelaunch_market::Observation;

use crate::Example;
use crate::example::{Response, Traded};
use crate::regression::{Choice, MapEstimate, Row, linear, logit, multinomial};
use prelaunch_stats::weighted_mean;

/// The prior's standard deviations. They are the same for every prompt: tuned for each, they would differ by chance,
/// and that difference would read as the prompt's effect. No prompt's weights are pulled toward another's.
const INTERCEPT_SD: f64 = 10.0;
/// For what a prompt tells the agent outright, which a model may follow nearly always.
const INSTRUCTED_SD: f64 = 4.0;
const OTHER_SD: f64 = 1.5;

/// How far beyond its sampled range a feature may go before the state counts as unseen.
const RANGE_MARGIN: f64 = 0.1;

named_enum! {
    /// What the choice between trading and observing is fitted to.
    #[non_exhaustive]
    pub enum Targets {
        /// What the model did.
        Replies = "replies",
        /// Its own probability of trading where the server gave that, which has no sampling noise.
        LogProbabilities = "log_probabilities",
    }
}

/// `counts` says how often each vault is in the sample.
pub fn fit(examples: &[Example], counts: impl Fn(usize) -> f64, targets: Targets) -> Profile {
    fit_profile(examples, counts, targets, Statistic::Weights)
}

/// A profile's shape, with each logit's standard errors in place of its weights, and zeros for the rest.
pub(crate) fn standard_errors(examples: &[Example], targets: Targets) -> Profile {
    Profile {
        part: Weights::default(),
        size: SizeNoise::default(),
        ..fit_profile(examples, |_| 1.0, targets, Statistic::StandardErrors)
    }
}

/// Which numbers of each estimate go into the profile.
#[derive(Clone, Copy)]
enum Statistic {
    Weights,
    StandardErrors,
}

impl Statistic {
    fn of<const N: usize>(self, estimate: &MapEstimate<N>) -> Weights<N> {
        let numbers = match self {
            Self::Weights => estimate.weights,
            Self::StandardErrors => estimate.standard_errors(),
        };
        Weights(numbers.0.map(round))
    }
}

fn fit_profile(
    examples: &[Example],
    counts: impl Fn(usize) -> f64,
    targets: Targets,
    statistic: Statistic,
) -> Profile {
    let counted = examples.iter().map(|example| (example, counts(example.cluster)));
    let sample: Vec<(&Example, f64)> = counted.filter(|(_, count)| *count > 0.0).collect();
    let trades: Vec<(&Traded, f64)> =
        sample.iter().filter_map(|&(example, count)| Some((example.traded()?, count))).collect();

    let act = sample.iter().map(|&(example, count)| {
        let soft_label = example.soft_label.filter(|_| targets == Targets::LogProbabilities);
        Row { features: &example.act, target: soft_label.unwrap_or(example.acted()), count }
    });
    let proposed = sample.iter().filter(|(example, _)| !matches!(example.response, Response::Observe));
    let impossible: Vec<_> = proposed
        .map(|&(example, count)| Row {
            features: &example.act,
            target: f64::from(example.traded().is_none()),
            count,
        })
        .collect();
    let choices: Vec<_> = trades.iter().map(|&(traded, count)| choice(traded, count)).collect();
    let (all_in, part, size) = fit_sizes(&trades, statistic);
    Profile {
        act: statistic.of(&logit(&act.collect::<Vec<_>>(), &act_prior())),
        impossible: (impossible.len() > trades.len())
            .then(|| statistic.of(&logit(&impossible, &act_prior()))),
        choice: statistic.of(&multinomial(&choices, &choice_prior())),
        all_in,
        part,
        size,
        sampled: Some(std::array::from_fn(|at| range(examples.iter().map(|example| example.act[at])))),
        ..Profile::default()
    }
}

/// How often each of `vaults` is drawn in one bootstrap resample.
pub fn bootstrap_counts(vaults: usize, seed: u64) -> Vec<f64> {
    let (mut draws, mut counts) = (Stream::new(seed, Purpose::Resample, "", 0).at(0), vec![0.0; vaults]);
    (0..vaults).for_each(|_| counts[draws.below(vaults as u32) as usize] += 1.0);
    counts
}

/// The first feature in which this state is unlike any that the profile was fitted to.
pub fn is_outside_sampled(profile: &Profile, seen: &Observation<'_>) -> Option<ActFeature> {
    let values = ActFeature::ALL.iter().zip(features::act(seen)).zip(profile.sampled.as_ref()?);
    let mut outside = values
        .filter(|((_, value), [low, high])| *value < low - RANGE_MARGIN || *value > high + RANGE_MARGIN);
    outside.next().map(|((&feature, _), _)| feature)
}

pub(crate) fn choice(traded: &Traded, count: f64) -> Choice<'_, CHOICE_FEATURES> {
    let options = traded.candidates.iter().map(|candidate| (candidate.offset, &candidate.features)).collect();
    Choice { options, chosen: traded.chosen, count }
}

fn fit_sizes(
    trades: &[(&Traded, f64)],
    statistic: Statistic,
) -> (Weights<SIZE_FEATURES>, Weights<SIZE_FEATURES>, SizeNoise) {
    let free = || trades.iter().copied().filter(|(traded, _)| traded.has_rule_size != Some(true));
    let all_in = free().map(|(traded, count)| Row {
        features: &traded.size,
        target: traded.is_all_in().into(),
        count,
    });
    let parts = || {
        free().filter(|(traded, _)| !traded.is_all_in()).map(|(traded, count)| {
            let percent = traded.spend_pct.clamp(PART_RANGE.0, PART_RANGE.1);
            (
                traded.side,
                Row { features: &traded.size, target: libm::log(percent / (100.0 - percent)), count },
            )
        })
    };
    let part =
        Statistic::Weights.of(&linear(&parts().map(|(_, row)| row).collect::<Vec<_>>(), &size_prior()));
    let residual_sd = |wanted: Side| {
        let rows = parts().filter(|(side, _)| *side == wanted);
        round(
            weighted_mean(rows.map(|(_, row)| ((row.target - part.score(row.features)).powi(2), row.count)))
                .sqrt(),
        )
    };
    let follows_rule = weighted_mean(
        trades.iter().filter_map(|&(traded, count)| Some((traded.has_rule_size?.into(), count))),
    );
    let noise = SizeNoise {
        buy_spread: residual_sd(Side::Buy),
        sell_spread: residual_sd(Side::Sell),
        follows_rule: round(follows_rule),
    };
    (statistic.of(&logit(&all_in.collect::<Vec<_>>(), &size_prior())), part, noise)
}

fn act_prior() -> [f64; ACT_FEATURES] {
    use ActFeature as F;
    std::array::from_fn(|at| match F::ALL[at] {
        F::Bias => INTERCEPT_SD,
        F::TradingActivity | F::Unable | F::HighRuleCalls | F::MediumRuleCalls | F::LowRuleCalls => {
            INSTRUCTED_SD
        }
        _ => OTHER_SD,
    })
}

fn choice_prior() -> [f64; CHOICE_FEATURES] {
    use ChoiceFeature as F;
    std::array::from_fn(|at| match F::ALL[at] {
        F::Buy => INTERCEPT_SD,
        F::BuyCashShare | F::BuyCashOverThird | F::BuyCashOverTwoThirds => INSTRUCTED_SD,
        F::BuyBeyondSpread | F::SellWithinMinHold => INSTRUCTED_SD,
        F::RuleForbids | F::HighRuleCalls | F::MediumRuleCalls | F::LowRuleCalls => INSTRUCTED_SD,
        _ => OTHER_SD,
    })
}

fn size_prior() -> [f64; SIZE_FEATURES] {
    use SizeFeature as F;
    std::array::from_fn(|at| match F::ALL[at] {
        F::Buy | F::Sell => INTERCEPT_SD,
        F::BuyTradeSize | F::SellTradeSize => INSTRUCTED_SD,
        _ => OTHER_SD,
    })
}

fn range(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values
        .map(|value| [value; 2])
        .reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
        .unwrap_or_default()
        .map(round)
}

/// A profile is for people to read, and no fit is better than this.
fn round(value: f64) -> f64 {
    libm::round(value * 1e4) / 1e4 + 0.0
}
