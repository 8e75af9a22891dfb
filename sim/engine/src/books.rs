//! Conservation of ETH and tokens: what the events add up to, against the chain's own balances.

use prelaunch_chain::{Chain, EthBooks};
use prelaunch_core::{BotAct, Decision, Event, EventKind, Outcome, OwnerAct, TokenId, Tokens, Wei};
use prelaunch_market::{Account, World};

use crate::bug::{Broken, agree};

/// The running sums that the world does not keep.
#[derive(Clone, Debug, Default)]
pub(crate) struct Books {
    deposited: Wei,
    withdrawn: Wei,
    hook_fees: Wei,
    harvester: Wei,
}

impl Books {
    /// `world` is as it was before the event.
    #[inline]
    pub fn record(&mut self, event: &Event, world: &World) {
        match event.kind {
            EventKind::Decision(Decision { outcome: Outcome::Settled(_, ref fill), .. })
            | EventKind::Bot { act: BotAct::Trade { ref fill, .. }, .. } => self.hook_fees += fill.hook_fee,
            EventKind::Owner {
                act: OwnerAct::Open { deposit: eth, .. } | OwnerAct::Deposit(eth), ..
            }
            | EventKind::Bot { act: BotAct::Open(eth), .. } => self.deposited += eth,
            EventKind::Owner { act: OwnerAct::Withdraw(eth), .. }
            | EventKind::Gas { eth, .. }
            | EventKind::Bot { act: BotAct::Gas(eth), .. } => self.withdrawn += eth,
            EventKind::Owner { act: OwnerAct::Close, vault } => self.withdrawn += world.account(vault).eth,
            EventKind::Harvest { eth, .. } => self.harvester += eth,
            EventKind::Buyback { fill: Some(ref fill), .. } => {
                self.harvester -= fill.eth;
                self.hook_fees += fill.hook_fee;
            }
            _ => {}
        }
    }

    pub fn check_totals(&self, world: &World, chain: &Chain) -> Result<(), Broken> {
        let market = &world.scenario().market;
        let mut eth: Wei = world.scenario().bot_ids().map(|bot| world.purse(bot).eth).sum();
        let mut tokens = Vec::from_iter(market.ids().map(|token| world.held_by_bots(token)));
        for (_, account) in world.accounts() {
            eth += account.eth;
            holdings(account).for_each(|(token, balance)| tokens[token.index()] += balance);
        }
        let books = chain.eth_books();
        agree("all ETH", EthBooks::TOTAL, books.total())?;
        agree("the vaults' ETH", eth, books.vaults)?;
        agree("the owners' ETH", EthBooks::OWNERS_START + self.withdrawn - self.deposited, books.owners)?;
        // A user's hook may send its fees anywhere.
        if market.hook.is_none() {
            agree("the hook's fees", self.hook_fees, books.hook_fees)?;
        }
        agree("the harvester's ETH", self.harvester, books.harvester)?;
        for token in market.ids() {
            let (books, symbol) = (chain.token_books(token), &market.token(token).symbol);
            let unpaid = world.unpaid_harvest().filter(|harvest| harvest.target == token);
            agree(format_args!("all {symbol}"), market.token(token).supply, books.total())?;
            agree(format_args!("the vaults' {symbol}"), tokens[token.index()], books.vaults)?;
            agree(format_args!("the outside holders' {symbol}"), world.outside_tokens(token), books.outside)?;
            let bought = unpaid.map_or(Tokens::ZERO, |harvest| harvest.bought);
            agree(format_args!("the harvester's {symbol}"), bought, books.harvester)?;
        }
        Ok(())
    }

    /// With the totals equal, a balance that the chain has and the world lacks would show in another's.
    pub fn check_each_vault(world: &World, chain: &Chain) -> Result<(), Broken> {
        for (vault, account) in world.accounts() {
            agree(format_args!("the ETH of {vault:?}"), account.eth, chain.vault_eth(vault))?;
            for (token, balance) in holdings(account) {
                agree(format_args!("{token:?} of {vault:?}"), balance, chain.vault_tokens(vault, token))?;
            }
        }
        for bot in world.scenario().bot_ids() {
            let (purse, account) = (world.purse(bot), bot.account());
            agree(format_args!("the ETH of {bot:?}"), purse.eth, chain.vault_eth(account))?;
            for token in world.scenario().market.ids() {
                agree(
                    format_args!("{token:?} of {bot:?}"),
                    purse.balance(token),
                    chain.vault_tokens(account, token),
                )?;
            }
        }
        Ok(())
    }
}

/// The chain keeps a harvested balance until it is paid for.
fn holdings(account: &Account) -> impl Iterator<Item = (TokenId, Tokens)> {
    let positions = account.positions.iter().map(|position| (position.token, position.balance));
    positions.chain(account.claim.map(|claim| (claim.source, claim.tokens)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use prelaunch_chain::{Backend, Op};
    use prelaunch_core::{Time, VaultId};
    use prelaunch_scenario::Scenario;

    use super::*;
    use crate::{Bug, Engine, Host, Policy, Poll};

    struct Nobody;

    impl Host for Nobody {
        fn event(&mut self, _: &Event, _: &World) {}

        fn poll(&mut self, _: Poll, _: &World) {}
    }

    /// Carries out `ops` on the chain at 30 minutes, with no event to tell of them.
    fn behind_the_books(backend: Backend, ops: &[Op]) -> Bug {
        let text =
            "duration = '90m'\nseed = 41\nmarket.tokens = ['A']\ncohort.v = { vaults = 2, agent = 'script' }";
        let scenario = Arc::new(Scenario::parse(text).unwrap());
        let mut engine = Engine::new(scenario, vec![Policy::Script([].into())], backend).unwrap();
        engine.advance(&mut Nobody, Time(1800)).unwrap();
        ops.iter().for_each(|op| _ = engine.execute(op).unwrap());
        engine.advance(&mut Nobody, Time::NEVER).unwrap_err()
    }

    #[test]
    fn one_wei_out_of_place_stops_the_run_and_names_the_seed() {
        let (vault, eth) = (VaultId(0), Wei(1));
        let gift = Op::Presale { vault, token: TokenId(0), tokens: Tokens(1) };
        let moved = [Op::Withdraw { vault, eth }, Op::Deposit { vault: VaultId(1), eth }];
        let cases: [(&[Op], &str, u32); 3] = [
            (&moved[..1], "the vaults' ETH", 3600),
            (&[gift], "the vaults' A", 3600),
            (&moved, "the ETH of VaultId(0)", 5400),
        ];
        for &backend in Backend::ALL {
            for (ops, what, time) in cases {
                let bug = behind_the_books(backend, ops);
                assert!(bug.what.starts_with(what) && bug.to_string().contains("seed 41"), "{bug}");
                assert_eq!(bug.time, Time(time));
            }
        }
    }
}
