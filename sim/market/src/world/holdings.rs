//! The tokens that each group of vaults has, kept as totals so that valuing one vault need not visit the others.

use std::collections::BTreeMap;
use std::iter::once;
use std::ops::Range;

use prelaunch_core::{TokenId, Tokens, VaultId, Wei};
use prelaunch_scenario::Scenario;

use super::UnpaidHarvest;

/// Vaults that are valued as if they sold together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sellers {
    Market,
    /// By its position in the scenario.
    Cohort(u16),
}

#[derive(Clone, Debug)]
pub(super) struct Holdings {
    /// The whole market, then each cohort.
    groups: Vec<GroupHoldings>,
    pub presales: BTreeMap<VaultId, Lots>,
    /// What owners took with them when they closed their vaults.
    pub kept: BTreeMap<VaultId, Lots>,
}

/// Each list is by token. A harvested token stays in them until it is paid for.
#[derive(Clone, Debug)]
pub(super) struct GroupHoldings {
    pub vaults: Range<VaultId>,
    unclosed: u32,
    pub in_vaults: Vec<Tokens>,
    pub kept: Vec<Tokens>,
    pub presale: Vec<Tokens>,
    /// Once its last vault has closed: what each owner's tokens would have fetched then.
    pub sold: Option<BTreeMap<VaultId, Wei>>,
}

/// One owner's tokens.
#[derive(Clone, Debug, Default)]
pub(super) struct Lots {
    pub tokens: Vec<(TokenId, Tokens)>,
    /// What the vault's `Account` counted them at, which is as if it alone sold.
    pub alone: Wei,
}

impl Holdings {
    pub fn new(scenario: &Scenario) -> Self {
        let none = vec![Tokens::ZERO; scenario.market.tokens.len()];
        let group = |vaults: Range<u32>| GroupHoldings {
            vaults: VaultId(vaults.start)..VaultId(vaults.end),
            unclosed: vaults.end - vaults.start,
            in_vaults: none.clone(),
            kept: none.clone(),
            presale: none.clone(),
            sold: None,
        };
        let cohorts = scenario.cohorts.iter().scan(0, |next, cohort| {
            *next += cohort.vaults;
            Some(*next - cohort.vaults..*next)
        });
        Self {
            groups: once(0..scenario.vault_count()).chain(cohorts).map(group).collect(),
            presales: BTreeMap::new(),
            kept: BTreeMap::new(),
        }
    }

    #[inline]
    pub fn group(&self, sellers: Sellers) -> &GroupHoldings {
        &self.groups[sellers.index()]
    }

    /// One vault's balance went from `before` to `after`.
    pub fn change(&mut self, cohort: u16, token: TokenId, before: Tokens, after: Tokens) {
        for sellers in Sellers::with(cohort) {
            let total = &mut self.groups[sellers.index()].in_vaults[token.index()];
            *total = *total + after - before;
        }
    }

    pub fn presale(&mut self, vault: VaultId, cohort: u16, token: TokenId, tokens: Tokens, alone: Wei) {
        let lots = self.presales.entry(vault).or_default();
        lots.add(token, tokens);
        lots.alone += alone;
        for sellers in Sellers::with(cohort) {
            self.groups[sellers.index()].presale[token.index()] += tokens;
        }
    }

    /// Gives the groups whose last vault this was.
    pub fn close(&mut self, vault: VaultId, cohort: u16, lots: Lots) -> Vec<Sellers> {
        let mut ended = Vec::new();
        for sellers in Sellers::with(cohort) {
            let group = &mut self.groups[sellers.index()];
            lots.tokens.iter().for_each(|&(token, tokens)| group.kept[token.index()] += tokens);
            group.unclosed -= 1;
            ended.extend((group.unclosed == 0).then_some(sellers));
        }
        self.kept.extend((!lots.tokens.is_empty()).then_some((vault, lots)));
        ended
    }

    pub fn sell(&mut self, sellers: Sellers, proceeds: BTreeMap<VaultId, Wei>) {
        self.groups[sellers.index()].sold = Some(proceeds);
    }

    /// Owners who have left are outside holders, and a harvest pays them like any other.
    pub fn pay_leavers(&mut self, harvest: &UnpaidHarvest, cohort_of: impl Fn(VaultId) -> u16) {
        for (&vault, lots) in &mut self.kept {
            let Some(at) = lots.tokens.iter().position(|&(token, _)| token == harvest.source) else {
                continue;
            };
            let (_, held) = lots.tokens.swap_remove(at);
            let paid = harvest.bought_for(held);
            lots.add(harvest.target, paid);
            for sellers in Sellers::with(cohort_of(vault)) {
                let kept = &mut self.groups[sellers.index()].kept;
                kept[harvest.source.index()] -= held;
                kept[harvest.target.index()] += paid;
            }
        }
    }
}

impl Sellers {
    /// Both of the groups that a cohort's vaults are in.
    fn with(cohort: u16) -> [Self; 2] {
        [Self::Market, Self::Cohort(cohort)]
    }

    #[inline]
    fn index(self) -> usize {
        match self {
            Self::Market => 0,
            Self::Cohort(cohort) => 1 + usize::from(cohort),
        }
    }
}

impl Lots {
    fn add(&mut self, token: TokenId, tokens: Tokens) {
        match self.tokens.iter_mut().find(|(held, _)| *held == token) {
            Some((_, balance)) => *balance += tokens,
            None => self.tokens.push((token, tokens)),
        }
    }
}
