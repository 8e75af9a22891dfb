//! The sets of vaults that are measured: the whole market, then each cohort.

use std::ops::Range;

use prelaunch_market::Sellers;
use prelaunch_scenario::Scenario;

/// A sole cohort is the whole market, and shares its group.
#[derive(Clone, Debug)]
pub struct Groups(Vec<Group>);

#[derive(Clone, Debug)]
pub struct Group {
    /// The cohort's, and empty for the whole market.
    pub name: String,
    pub cohorts: Range<usize>,
    pub vaults: Range<usize>,
    pub sellers: Sellers,
}

impl Groups {
    pub const MARKET: usize = 0;

    pub fn new(scenario: &Scenario) -> Self {
        let (cohorts, vaults) = (0..scenario.cohorts.len(), 0..scenario.vault_count() as usize);
        let mut groups = vec![Group { name: String::new(), cohorts, vaults, sellers: Sellers::Market }];
        if scenario.cohorts.len() > 1 {
            let mut first = 0;
            for (at, cohort) in scenario.cohorts.iter().enumerate() {
                let vaults = first..first + cohort.vaults as usize;
                first = vaults.end;
                let sellers = Sellers::Cohort(at as u16);
                groups.push(Group { name: cohort.name.clone(), cohorts: at..at + 1, vaults, sellers });
            }
        }
        Self(groups)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Group> {
        self.0.iter()
    }

    /// The group that holds this cohort and no other.
    pub fn own(&self, cohort: usize) -> usize {
        if self.len() > 1 { cohort + 1 } else { Self::MARKET }
    }

    /// Every group that holds this cohort.
    pub fn of(&self, cohort: u16) -> impl Iterator<Item = usize> + use<> {
        [Self::MARKET, self.own(cohort.into())].into_iter().take(self.len())
    }
}
