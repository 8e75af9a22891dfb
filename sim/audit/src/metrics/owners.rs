//! What each owner has put in, has taken out and could still get.

use std::collections::BTreeMap;
use std::ops::Range;

use prelaunch_core::{Event, EventKind, OwnerAct, Side, Time, TokenId};
use prelaunch_scenario::Scenario;

use crate::ledger::{Ledger, Status};
use crate::pool::part;

type Bag = BTreeMap<TokenId, u128>;

pub struct Owners {
    /// By vault.
    owners: Vec<Owner>,
    /// The groups that sell together for the market's metrics, and those for the cohorts'. Each list has every
    /// vault once, in order.
    scopes: [Vec<Group>; 2],
    each_alone: bool,
}

#[derive(Clone, Default)]
struct Owner {
    deposited: u128,
    withdrawn: u128,
    presale: Bag,
    /// From its closed vault.
    took: Bag,
}

struct Group {
    vaults: Range<usize>,
    closed: usize,
    /// What each one's tokens fetched when the last of them closed.
    sold: Option<Vec<u128>>,
}

/// In wei.
#[derive(Clone, Copy, Default)]
pub struct Balance {
    pub put_in: u128,
    pub taken_out: u128,
    pub value: u128,
    pub closed: bool,
}

impl Owners {
    /// `each_alone` is the rule of earlier releases, in which every vault is a group by itself.
    pub fn new(scenario: &Scenario, each_alone: bool) -> Self {
        let count = scenario.vault_count() as usize;
        let groups = |sizes: Vec<usize>| {
            let (mut groups, mut next) = (Vec::new(), 0);
            for size in if each_alone { vec![1; count] } else { sizes } {
                groups.push(Group { vaults: next..next + size, closed: 0, sold: None });
                next += size;
            }
            groups
        };
        let cohorts = scenario.cohorts.iter().map(|cohort| cohort.vaults as usize).collect();
        Self { owners: vec![Owner::default(); count], scopes: [vec![count], cohorts].map(groups), each_alone }
    }

    /// `ledger` is as it was before the event.
    pub fn record(&mut self, event: &Event, ledger: &Ledger) {
        match event.kind {
            EventKind::Owner { vault, act } => {
                let (owner, account) = (&mut self.owners[vault.index()], ledger.account(vault).now());
                match act {
                    OwnerAct::Open { deposit, .. } | OwnerAct::Deposit(deposit) => {
                        owner.deposited += deposit.0
                    }
                    OwnerAct::Presale { token, tokens } => {
                        *owner.presale.entry(token).or_default() += tokens.0
                    }
                    OwnerAct::Withdraw(eth) => owner.withdrawn += eth.0,
                    OwnerAct::Close => {
                        owner.withdrawn += account.eth;
                        // A payout that it closes without is lost.
                        owner.took = account.tokens.clone();
                        owner.took.retain(|&token, _| ledger.coin(token).harvested == Time::NEVER);
                    }
                    _ => {}
                }
            }
            EventKind::OutsidePayout { .. } => {
                let harvest = ledger.open_harvest().expect("the EVM refuses a payout without a harvest");
                for Owner { took, .. } in &mut self.owners {
                    if let Some(amount) = took.remove(&harvest.source) {
                        *took.entry(harvest.target).or_default() +=
                            share(harvest.bought, amount, harvest.held);
                    }
                }
            }
            _ => {}
        }
    }

    /// A group sells when its last vault closes. `ledger` has recorded the event.
    pub fn follow(&mut self, event: &Event, ledger: &Ledger) {
        let EventKind::Owner { vault, act: OwnerAct::Close } = event.kind else { return };
        for scope in 0..self.scopes.len() {
            let at = self.scopes[scope].partition_point(|group| group.vaults.end <= vault.index());
            self.scopes[scope][at].closed += 1;
            let Group { vaults, closed, .. } = &self.scopes[scope][at];
            if *closed == vaults.len() {
                self.scopes[scope][at].sold = Some(self.sell(vaults.clone(), ledger, event.time));
            }
        }
    }

    /// By vault: in the whole market's scope, and in its cohort's.
    pub fn balances(&self, ledger: &Ledger, time: Time) -> [Vec<Balance>; 2] {
        let of_group = |group: &Group| {
            let presales: Vec<Bag> =
                self.owners[group.vaults.clone()].iter().map(|it| it.presale.clone()).collect();
            let paid = divide(&presales, |token, all| ledger.sale_value(token, all, presales.len(), None));
            let fetched = group.sold.clone().unwrap_or_else(|| self.sell(group.vaults.clone(), ledger, time));
            let balance = |(at, vault): (usize, usize)| {
                let (owner, account) = (&self.owners[vault], ledger.vaults[vault].account.now());
                Balance {
                    put_in: owner.deposited + paid[at],
                    taken_out: owner.withdrawn,
                    value: account.eth + fetched[at],
                    closed: account.status == Status::Closed,
                }
            };
            group.vaults.clone().enumerate().map(balance).collect::<Vec<_>>()
        };
        self.scopes.each_ref().map(|groups| groups.iter().flat_map(of_group).collect())
    }

    /// What each of these owners would get for its tokens and its claim, if they all sold now.
    fn sell(&self, vaults: Range<usize>, ledger: &Ledger, time: Time) -> Vec<u128> {
        let bag = |vault: usize| match ledger.vaults[vault].account.now() {
            account if account.status == Status::Closed => self.owners[vault].took.clone(),
            account => account.tokens.clone(),
        };
        let mut bags: Vec<Bag> = vaults.map(bag).collect();
        let sellers = bags.len();
        let fetches = |token, all| ledger.sale_value(token, all, sellers, Some(time));
        let Some(harvest) = ledger.open_harvest() else { return divide(&bags, fetches) };

        let claims: Vec<u128> = bags.iter_mut().map(|bag| bag.remove(&harvest.source).unwrap_or(0)).collect();
        let (target, unspent) = (harvest.target, harvest.eth - harvest.spent);
        let owed = |whole: u128, claim: u128| share(whole, claim, harvest.held);
        let in_target = |bag: &Bag| bag.get(&target).copied().unwrap_or(0);
        if let ([bag], [claim]) = (&bags[..], &claims[..]) {
            let in_pool = ledger.coin(target).pool.now().reserve(Side::Buy);
            let most = if self.each_alone {
                u128::MAX
            } else {
                unspent + in_pool.saturating_sub(fetches(target, in_target(bag)))
            };
            return vec![
                divide(&bags, fetches)[0] + owed(harvest.eth - harvest.lost_to_bots, *claim).min(most),
            ];
        }
        let all = bags.iter().map(in_target).sum::<u128>() + owed(harvest.bought, claims.iter().sum());
        let proceeds = fetches(target, all);
        let others = divide(&bags, |token, all| if token == target { 0 } else { fetches(token, all) });
        let total = |at: usize| {
            let lots = [in_target(&bags[at]), owed(harvest.bought, claims[at])];
            others[at]
                + owed(unspent, claims[at])
                + lots.map(|lot| share(proceeds, lot, all)).iter().sum::<u128>()
        };
        (0..bags.len()).map(total).collect()
    }
}

/// Sells each token of all the bags at once, and gives each bag's share.
fn divide(bags: &[Bag], fetches: impl Fn(TokenId, u128) -> u128) -> Vec<u128> {
    let mut all = Bag::new();
    bags.iter().flatten().for_each(|(&token, amount)| *all.entry(token).or_default() += amount);
    let proceeds: Bag = all.iter().map(|(&token, &amount)| (token, fetches(token, amount))).collect();
    let of_bag =
        |bag: &Bag| bag.iter().map(|(token, &amount)| share(proceeds[token], amount, all[token])).sum();
    bags.iter().map(of_bag).collect()
}

fn share(whole: u128, amount: u128, all: u128) -> u128 {
    if amount == 0 { 0 } else { part(whole, amount, all) }
}
