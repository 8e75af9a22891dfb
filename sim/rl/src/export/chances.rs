//! How likely each action was, found by letting the run's surrogates decide again.

use prelaunch_agents::Surrogate;
use prelaunch_agents::surrogate::{Distribution, features, logistic};
use prelaunch_core::{Decision, Outcome, Stream};
use prelaunch_drive::policies;
use prelaunch_engine::Policy;
use prelaunch_market::{Shown, World};

use super::walk::Pass;

pub(super) struct Chances {
    /// Of the tool and the token that were chosen.
    pub taken: f64,
    pub all: Distribution,
}

pub(super) struct Surrogates<'a> {
    pass: &'a Pass<'a>,
    /// By cohort.
    policies: Vec<Policy>,
    by_vault: Vec<Option<Surrogate>>,
}

impl<'a> Surrogates<'a> {
    pub fn new(pass: &'a Pass<'a>) -> Self {
        Self {
            pass,
            policies: policies(&pass.setup),
            by_vault: pass.run.scenario.vaults().map(|_| None).collect(),
        }
    }

    /// Show it every decision, since a stand-in that follows rules remembers.
    ///
    /// `None` unless it `is_wanted`, a surrogate made it, and this build's surrogate would make it too.
    pub fn follow(&mut self, decision: &Decision, world: &World, is_wanted: bool) -> Option<Chances> {
        let (vault, scenario) = (decision.vault, &self.pass.run.scenario);
        let Policy::Surrogate(profiles) = &self.policies[usize::from(world.account(vault).cohort)] else {
            return None;
        };
        if !is_wanted && profiles.iter().all(|profile| profile.rules.is_none()) {
            return None;
        }
        let surrogate = self.by_vault[vault.index()].get_or_insert_with(|| {
            let (cohort, index) = self.pass.cohort(vault);
            let stream = |purpose| Stream::new(scenario.seed, purpose, &cohort.name, index);
            Surrogate::new(stream, scenario.decision_stream, scenario.market.tokens.len())
        });
        let (profile, seen) = (&profiles[self.pass.wording(decision)], world.observe(vault, decision.number));
        if let Some(rules) = &profile.rules {
            let shown = Shown::live(world, vault, seen);
            let all = is_wanted.then(|| surrogate.distribution_by(rules, &shown));
            let (action, taken) = surrogate.follow(rules, &shown);
            if matches!(decision.outcome, Outcome::Rejected(_) | Outcome::Reverted(..)) {
                surrogate.remember_failure();
            }
            return Some(Chances { taken, all: all.filter(|_| action == decision.action)? });
        }
        if !is_wanted || surrogate.decide(profile, &seen) != decision.action {
            return None;
        }
        let trades = surrogate.trade_probability(profile, &seen);
        let taken = decision.action.trade().map_or(1.0 - trades, |trade| {
            let impossible =
                profile.impossible.map_or(0.0, |weights| logistic(weights.score(&features::act(&seen))));
            let mut choices = surrogate.choices(profile, &seen).into_iter();
            let choice = choices.find(|&(side, token, _)| (side, Some(token)) == (trade.side, trade.token));
            trades * choice.map_or(impossible, |(.., chance)| (1.0 - impossible) * chance)
        });
        Some(Chances { taken, all: surrogate.distribution(profile, &seen) })
    }
}
