//! How well a fit predicts the replies of vaults that it was not fitted to.

use prelaunch_agents::surrogate::{Profile, logistic};
use prelaunch_core::Side;
use serde::{Deserialize, Serialize};

use crate::example::Traded;
use crate::fit::choice;
use crate::regression::log_loss;
use crate::{Example, Targets, fit};

const FOLDS: usize = 5;

/// A part is absent when no held-out reply bears on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    /// Log-probabilities are used only where they predict held-out replies better.
    pub targets: Targets,
    /// Log loss of trading or observing, against the base rate.
    pub act: Option<Gain>,
    /// Log loss of the side and token, against the base rate of buying and an even choice of token.
    pub choice: Option<Gain>,
    /// Squared error of the share spent, against the mean for that side.
    pub size: Option<Gain>,
    /// The log loss of `act` with the targets that were not chosen, if there was a choice.
    pub act_loss_otherwise: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gain {
    pub replies: usize,
    /// Means, on held-out vaults.
    pub loss: f64,
    pub base_loss: f64,
    /// One less their ratio: 0 is no better than the base rate, and it can be negative.
    pub explained: f64,
}

impl Score {
    /// By five-fold cross-validation over vaults. Log-probabilities are tried only if `trusted`.
    #[doc(hidden)]
    pub fn of(examples: &[Example], trusted: bool) -> Self {
        let hard = Self::cross_validate(examples, Targets::Replies);
        if !trusted || !examples.iter().any(Example::is_soft) {
            return hard;
        }
        let soft = Self::cross_validate(examples, Targets::LogProbabilities);
        let loss = |score: &Self| score.act.map(|gain| gain.loss);
        let (better, other) = if loss(&soft) < loss(&hard) { (soft, hard) } else { (hard, soft) };
        Self { act_loss_otherwise: loss(&other), ..better }
    }

    fn cross_validate(examples: &[Example], targets: Targets) -> Self {
        let (mut act, mut side_and_token, mut size) = (Vec::new(), Vec::new(), Vec::new());
        for fold in 0..FOLDS {
            let (held_out, training): (Vec<&Example>, _) =
                examples.iter().partition(|example| example.cluster % FOLDS == fold);
            if held_out.is_empty() || training.is_empty() {
                continue;
            }
            let (profile, base) = (
                fit(examples, |cluster| f64::from(cluster % FOLDS != fold), targets),
                NullModel::of(&training),
            );
            for example in held_out {
                act.push(
                    [profile.act.score(&example.act), base.act].map(|score| log_loss(score, example.acted())),
                );
                if let Some(traded) = example.traded() {
                    let choice = choice(traded, 1.0);
                    side_and_token.push(
                        [profile.choice, base.profile.choice]
                            .map(|weights| -choice.log_probabilities(&weights)[traded.chosen]),
                    );
                    let predictions = [expected_share(&profile, traded), base.share[traded.side as usize]];
                    size.extend((traded.has_rule_size != Some(true)).then(|| {
                        predictions.map(|prediction| (prediction - traded.spend_pct / 100.0).powi(2))
                    }));
                }
            }
        }
        let [act, choice, size] = [act, side_and_token, size].map(|losses| Gain::of(&losses));
        Self { targets, act, choice, size, act_loss_otherwise: None }
    }
}

/// Whether the model traded about as often as its log-probabilities say: within two standard errors.
///
/// A server may report them before its penalties and cut-offs. A fit to them would then be precise, and wrong.
pub fn probabilities_agree(examples: &[Example]) -> bool {
    let soft = || examples.iter().filter_map(|example| Some((example.acted(), example.soft_label?)));
    let excess: f64 = soft().map(|(acted, probability)| acted - probability).sum();
    excess * excess <= 4.0 * soft().map(|(_, probability)| probability * (1.0 - probability)).sum::<f64>()
}

impl Gain {
    /// Each pair is the fit's loss and the base rate's.
    fn of(losses: &[[f64; 2]]) -> Option<Self> {
        let replies = Some(losses.len()).filter(|&replies| replies > 0)?;
        let [loss, base_loss] =
            [0, 1].map(|at| losses.iter().map(|pair| pair[at]).sum::<f64>() / replies as f64);
        // Where the base rate is never wrong, there is nothing to explain.
        Some(Self {
            replies,
            loss,
            base_loss,
            explained: if base_loss > 1e-9 { 1.0 - loss / base_loss } else { 0.0 },
        })
    }
}

/// The null model, which predicts without looking at the state.
struct NullModel {
    /// Log odds.
    act: f64,
    /// Only the weight of `buy` is set.
    profile: Profile,
    /// By side.
    share: [f64; 2],
}

impl NullModel {
    fn of(examples: &[&Example]) -> Self {
        let log_odds = |yes: usize, all: usize| libm::log((yes as f64 + 0.5) / ((all - yes) as f64 + 0.5));
        let trades = || examples.iter().filter_map(|example| example.traded());
        let has_both =
            |traded: &&Traded| traded.candidates.iter().any(|candidate| candidate.side != traded.side);
        let mut profile = Profile::default();
        profile.choice.0[prelaunch_agents::surrogate::features::ChoiceFeature::Buy as usize] = log_odds(
            trades().filter(has_both).filter(|traded| traded.side == Side::Buy).count(),
            trades().filter(has_both).count(),
        );
        let share = [Side::Buy, Side::Sell].map(|side| {
            let free = trades().filter(|traded| traded.side == side && traded.has_rule_size != Some(true));
            let shares: Vec<f64> = free.map(|traded| traded.spend_pct / 100.0).collect();
            if shares.is_empty() { 0.5 } else { shares.iter().sum::<f64>() / shares.len() as f64 }
        });
        Self {
            act: log_odds(examples.iter().filter(|example| example.acted() > 0.0).count(), examples.len()),
            profile,
            share,
        }
    }
}

fn expected_share(profile: &Profile, traded: &Traded) -> f64 {
    let spread = if traded.side == Side::Buy { profile.size.buy_spread } else { profile.size.sell_spread };
    // MacKay's approximation to the mean of a logit-normal.
    let part = logistic(
        profile.part.score(&traded.size) / (1.0 + std::f64::consts::PI * spread * spread / 8.0).sqrt(),
    );
    let all_in = logistic(profile.all_in.score(&traded.size));
    all_in + (1.0 - all_in) * part
}
