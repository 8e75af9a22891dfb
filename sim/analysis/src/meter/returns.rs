//! What each vault of a group got back for what it had at stake, if the group sold together.

use std::iter::zip;
use std::ops::Range;

use prelaunch_core::{Metric, Time, VaultId, Wei};
use prelaunch_market::{Sellers, Status, World, Worth, to_eth};

use super::groups::Group;
use super::mean::ratio;

/// Summed over the spans of one period.
#[derive(Clone, Debug)]
pub struct Returns {
    sellers: Sellers,
    vaults: Range<usize>,
    stakes: Vec<Stake>,
    /// In wei. It includes the tokens of owners who left before a span, though their vaults have no return in it.
    profit: i128,
}

#[derive(Clone, Copy, Debug, Default)]
struct Stake {
    staked: Wei,
    returned: Wei,
    /// What had been put in and taken out when the span opened. `None` if the vault had closed by then.
    before: Option<(Wei, Wei)>,
}

impl Returns {
    pub fn new(group: &Group) -> Self {
        let stakes = vec![Stake::default(); group.vaults.len()];
        Self { sellers: group.sellers, vaults: group.vaults.clone(), stakes, profit: 0 }
    }

    pub fn open(&mut self, world: &World, time: Time) {
        let worths = self.worths(world, time);
        for (stake, (vault, worth)) in zip(&mut self.stakes, worths) {
            self.profit -= worth.profit();
            stake.before = None;
            if world.account(vault).status != Status::Closed {
                stake.staked += worth.value;
                stake.before = Some((worth.put_in, worth.taken_out));
            }
        }
    }

    pub fn close(&mut self, world: &World, time: Time) {
        let worths = self.worths(world, time);
        for (stake, (_, worth)) in zip(&mut self.stakes, worths) {
            self.profit += worth.profit();
            if let Some((put_in, taken_out)) = stake.before {
                stake.staked += worth.put_in - put_in;
                stake.returned += worth.value + (worth.taken_out - taken_out);
            }
        }
    }

    pub fn owner_profit(&self) -> (Metric, Option<f64>) {
        (Metric::OwnerProfitEth, Some(to_eth(self.profit)))
    }

    /// `vaults` are some or all of the group's.
    pub fn metrics(&self, vaults: impl Iterator<Item = usize>) -> [(Metric, Option<f64>); 2] {
        let (mut returns, mut profitable) = (Vec::new(), 0);
        let stakes = vaults.map(|vault| &self.stakes[vault - self.vaults.start]);
        for stake in stakes.filter(|stake| !stake.staked.is_zero()) {
            returns.push(stake.returned.to_f64() / stake.staked.to_f64());
            profitable += u64::from(stake.returned > stake.staked);
        }
        returns.sort_unstable_by(f64::total_cmp);
        let count = returns.len();
        let median = (count > 0).then(|| f64::midpoint(returns[(count - 1) / 2], returns[count / 2]));
        [(Metric::ProfitableShare, ratio(profitable, count as u64)), (Metric::MedianReturn, median)]
    }

    fn worths<'a>(&self, world: &'a World, time: Time) -> impl Iterator<Item = (VaultId, Worth)> + use<'a> {
        let sale = world.joint_sale(self.sellers).at(time);
        self.vaults.clone().map(|vault| VaultId(vault as u32)).map(move |vault| (vault, sale.worth(vault)))
    }
}
