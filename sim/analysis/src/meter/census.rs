//! What the open vaults hold at one moment.

use std::iter::zip;

use prelaunch_core::{Level, Metric, Slider, Time, TokenSet, VaultId};
use prelaunch_market::World;

use super::groups::Groups;
use super::mean::Mean;
use super::overlap::mean_overlap;

/// Each vault is valued once, as if it alone sold, for every scope that needs it.
pub struct Census {
    /// By group.
    pub samples: Vec<Sample>,
    /// The share of each open vault's value that is in tokens, if that was asked for.
    pub deployed: Vec<(VaultId, f64)>,
}

/// One moment's averages over a group's vaults, or those of many moments.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    all: Holdings,
    /// By slider, then by level.
    levels: [[Holdings; 5]; 5],
    overlap: Mean,
}

#[derive(Clone, Copy, Debug, Default)]
struct Holdings {
    deployment: Mean,
    tokens: Mean,
}

impl Census {
    pub fn take(world: &World, time: Time, groups: &Groups, by_vault: bool) -> Self {
        // A dry run for each position would cost far more than the run, so a user's hook is known only by its fees here.
        let pools = world.pools_at(time);
        let mut each = Vec::new();
        let mut samples = vec![Sample::default(); groups.len()];
        let mut sets: Vec<Vec<TokenSet>> = vec![Vec::new(); groups.len()];
        for (vault, account) in world.accounts().filter(|(_, account)| account.status.is_open()) {
            let deployed = account.token_value(|token, tokens| pools[token.index()].sale_value(tokens));
            let held = account.held();
            let value = account.eth + deployed;
            let mut own = Holdings::default();
            own.deployment.extend((!value.is_zero()).then(|| deployed.to_f64() / value.to_f64()));
            each.extend(own.deployment.get().filter(|_| by_vault).map(|share| (vault, share)));
            own.tokens.extend((!held.is_empty()).then(|| held.len() as f64));
            for group in groups.of(account.cohort) {
                let sample = &mut samples[group];
                sample.all.pool(own);
                zip(&mut sample.levels, account.sliders.0)
                    .for_each(|(all, level)| all[level.index()].pool(own));
                sets[group].extend((!held.is_empty()).then_some(held));
            }
        }
        zip(&mut samples, sets).for_each(|(sample, sets)| sample.overlap.extend(mean_overlap(sets)));
        Self { samples, deployed: each }
    }
}

impl Sample {
    pub fn push(&mut self, moment: &Self) {
        self.all.push(&moment.all);
        zip(self.levels.as_flattened_mut(), moment.levels.as_flattened())
            .for_each(|(all, one)| all.push(one));
        self.overlap += moment.overlap;
    }

    pub fn metrics(&self) -> impl Iterator<Item = (Metric, Option<f64>)> + use<> {
        self.all.metrics().into_iter().chain([(Metric::HoldingsOverlap, self.overlap.get())])
    }

    pub fn level_metrics(&self, slider: Slider, level: Level) -> [(Metric, Option<f64>); 2] {
        self.levels[slider as usize][level.index()].metrics()
    }
}

impl Holdings {
    fn pool(&mut self, other: Self) {
        self.deployment += other.deployment;
        self.tokens += other.tokens;
    }

    /// Each moment's deployment has the same weight, however many vaults were open.
    fn push(&mut self, moment: &Self) {
        self.deployment.extend(moment.deployment.get());
        self.tokens += moment.tokens;
    }

    fn metrics(&self) -> [(Metric, Option<f64>); 2] {
        [(Metric::CapitalDeployment, self.deployment.get()), (Metric::TokensHeld, self.tokens.get())]
    }
}
