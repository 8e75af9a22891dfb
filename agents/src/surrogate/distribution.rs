//! The chance of every tool and token that a surrogate might choose.

use prelaunch_core::{Side, TokenId};
use prelaunch_market::{Observation, Shown};

use super::{Profile, Surrogate, features, impossible_trade, logistic};
use crate::rules::{Follower, Rules};

/// Observing, then buying each of the market's tokens, then selling each.
pub struct Distribution(pub Vec<f32>);

impl Distribution {
    /// `impossible` is the chance of a trade for which the vault lacks the means.
    pub(crate) fn new(
        seen: &Observation<'_>,
        observing: f64,
        impossible: f64,
        trades: impl IntoIterator<Item = (Side, TokenId, f64)>,
    ) -> Self {
        let tokens = seen.board.rows.len();
        let mut chances = vec![0.0; 1 + 2 * tokens];
        chances[0] = observing as f32;
        let impossible = impossible_trade(seen).token.map(|token| (Side::Sell, token, impossible));
        for (side, token, chance) in trades.into_iter().chain(impossible) {
            chances[1 + usize::from(side == Side::Sell) * tokens + token.index()] += chance as f32;
        }
        Self(chances)
    }
}

impl Surrogate {
    /// Of [`Surrogate::decide`].
    pub fn distribution(&self, profile: &Profile, seen: &Observation<'_>) -> Distribution {
        let trading = self.trade_probability(profile, seen);
        let impossible =
            profile.impossible.map_or(0.0, |weights| logistic(weights.score(&features::act(seen))));
        let choices = self.choices(profile, seen).into_iter();
        let trades =
            choices.map(|(side, token, chance)| (side, token, trading * (1.0 - impossible) * chance));
        Distribution::new(seen, 1.0 - trading, trading * impossible, trades)
    }

    /// Of the next [`Surrogate::follow`].
    pub fn distribution_by(&mut self, rules: &Rules, shown: &Shown<'_>) -> Distribution {
        self.follower
            .get_or_insert_with(|| Box::new(Follower::new(self.choice_draws)))
            .distribution(rules, shown)
    }
}
