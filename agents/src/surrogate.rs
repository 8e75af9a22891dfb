//! The stochastic choice model: act or observe; which side and token; how much.
//!
//! It sees an [`Observation`] and a [`Profile`], which holds weights or fitted [`crate::rules`]. It never sees a prompt.

mod distribution;
pub mod features;
mod overrides;
mod profile;

use prelaunch_core::{Action, Draws, Purpose, Side, Stream, TokenId, Trade, Uniforms, VaultId};
use prelaunch_market::{Observation, Shown, World};

use crate::rules::{Follower, Recent, Rules};
pub use distribution::Distribution;
use features::{Candidate, ChoiceFeature};
pub use profile::{FitSource, Profile, ProfileError, SizeNoise, Taste, Weights};

/// The smallest and largest shares short of everything, in percent.
const PART_RANGE: (f64, f64) = (0.01, 99.0);

/// What is one surrogate vault's own: its random streams and its taste.
#[derive(Clone, Debug)]
pub struct Surrogate {
    /// Standard normal, and scaled by the profile's [`Taste`].
    activity: f64,
    act_draws: Uniforms,
    choice_draws: Stream,
    momentum: f64,
    size: f64,
    tokens: Box<[f64]>,
    /// Made when it first follows rules, so that other vaults stay small.
    follower: Option<Box<Follower>>,
}

impl Surrogate {
    /// `stream` gives this vault's stream for a purpose.
    pub fn new(stream: impl Fn(Purpose) -> Stream, decision_stream: u64, tokens: usize) -> Self {
        let mut taste = stream(Purpose::Taste).at(0);
        Self {
            activity: taste.normal(),
            momentum: taste.normal(),
            size: taste.normal(),
            tokens: (0..tokens).map(|_| taste.normal()).collect(),
            act_draws: stream(Purpose::Act).branch(decision_stream).uniforms(),
            choice_draws: stream(Purpose::Choice).branch(decision_stream),
            follower: None,
        }
    }

    /// By whichever the profile holds. `seen` is the world's observation for this vault.
    #[inline]
    pub fn act(
        &mut self,
        profile: &Profile,
        seen: &Observation<'_>,
        world: &World,
        vault: VaultId,
    ) -> Action {
        match &profile.rules {
            Some(rules) => self.follow(rules, &Shown::live(world, vault, *seen)).0,
            None => self.decide(profile, seen),
        }
    }

    /// The decision, which it then remembers, and the chance of its tool and token.
    pub fn follow(&mut self, rules: &Rules, shown: &Shown<'_>) -> (Action, f64) {
        let follower = self.follower.get_or_insert_with(|| Box::new(Follower::new(self.choice_draws)));
        follower.decide(rules, shown, self.act_draws.at(shown.seen.number))
    }

    /// Its last trade was rejected or reverted.
    pub fn remember_failure(&mut self) {
        self.follower.iter_mut().for_each(|follower| follower.recent.fail());
    }

    /// What it remembers, if it has followed rules.
    pub fn recent(&self) -> Option<&Recent> {
        self.follower.as_ref().map(|follower| &follower.recent)
    }

    /// By the profile's weights.
    #[inline]
    pub fn decide(&mut self, profile: &Profile, seen: &Observation<'_>) -> Action {
        if self.act_draws.at(seen.number) < self.trade_probability(profile, seen) {
            Action::Trade(self.trade(profile, seen))
        } else {
            Action::Observe
        }
    }

    #[inline]
    pub fn trade_probability(&self, profile: &Profile, seen: &Observation<'_>) -> f64 {
        if !seen.has_means() {
            return 0.0;
        }
        let score = profile.act.score(&features::act(seen));
        logistic(score + profile.taste.activity * self.activity)
    }

    /// Each trade that the vault has the means for, with its probability given that it trades.
    pub fn choices(&self, profile: &Profile, seen: &Observation<'_>) -> Vec<(Side, TokenId, f64)> {
        let score = |candidate: &Candidate| {
            let momentum = candidate.features[ChoiceFeature::BuyChange1h as usize]
                - candidate.features[ChoiceFeature::SellChange1h as usize];
            let liking = if candidate.side == Side::Buy { self.tokens[candidate.token.index()] } else { 0.0 };
            let taste = profile.taste.momentum * self.momentum * momentum + profile.taste.token * liking;
            candidate.offset + profile.choice.score(&candidate.features) + taste
        };
        let mut choices = Vec::with_capacity(seen.buyable.len() + seen.sellable.len());
        features::for_each_candidate(seen, |candidate| {
            choices.push((candidate.side, candidate.token, score(candidate)))
        });
        let highest = choices.iter().map(|choice| choice.2).fold(f64::NEG_INFINITY, f64::max);
        choices.iter_mut().for_each(|choice| choice.2 = libm::exp(choice.2 - highest));
        let total: f64 = choices.iter().map(|choice| choice.2).sum();
        choices.iter_mut().for_each(|choice| choice.2 /= total);
        choices
    }

    fn trade(&self, profile: &Profile, seen: &Observation<'_>) -> Trade {
        let mut draws = self.choice_draws.at(seen.number);
        if profile
            .impossible
            .is_some_and(|weights| draws.chance(logistic(weights.score(&features::act(seen)))))
        {
            return impossible_trade(seen);
        }
        let choices = self.choices(profile, seen);
        let weights: Vec<f64> = choices.iter().map(|choice| choice.2).collect();
        let (side, token, _) = choices[draws.weighted(&weights)];
        Trade::new(side, token, self.spend_pct(profile, seen, side, token, &mut draws))
    }

    fn spend_pct(
        &self,
        profile: &Profile,
        seen: &Observation<'_>,
        side: Side,
        token: TokenId,
        draws: &mut Draws,
    ) -> f64 {
        let takes_rules_size = draws.chance(profile.size.follows_rule);
        if let Some(call) = seen.duty.call.filter(|call| takes_rules_size && call.is_for(side, token)) {
            return call.spend_pct;
        }
        let features = features::size(seen, side, token);
        let taste = profile.taste.size * self.size;
        if draws.chance(logistic(profile.all_in.score(&features) + taste)) {
            return 100.0;
        }
        let spread = if side == Side::Buy { profile.size.buy_spread } else { profile.size.sell_spread };
        let share = logistic(profile.part.score(&features) + taste + spread * draws.normal());
        (libm::round(share * 1e4) / 100.0).clamp(PART_RANGE.0, PART_RANGE.1)
    }
}

/// A sale of a token that the vault lacks.
pub(crate) fn impossible_trade(seen: &Observation<'_>) -> Trade {
    let token = seen.board.tradable.without(seen.account.held()).iter().next();
    Trade { side: Side::Sell, token, spend_pct: 100.0, amount: None }
}

#[inline]
pub fn logistic(score: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-score))
}
