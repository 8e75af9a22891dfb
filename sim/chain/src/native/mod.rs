//! The contracts' rules in plain Rust. Every operation makes all its checks before its first change.

mod coin;
mod harvest;
mod vaults;

use prelaunch_core::{Guards, Time, TokenId, Tokens, VaultId, Wei};

use self::coin::Coin;
use self::harvest::Harvest;
use self::vaults::{Vault, slot};
use crate::{ChainError, EthBooks, Genesis, Op, Receipt, Refusal, TokenBooks};

#[derive(Clone)]
pub(crate) struct Native {
    guards: Guards,
    coins: Vec<Coin>,
    vaults: Vec<Option<Vault>>,
    harvest: Option<Harvest>,
    harvester_eth: Wei,
    owners_eth: Wei,
    admin_eth: Wei,
}

impl Native {
    pub(crate) fn new(genesis: &Genesis) -> Result<Self, ChainError> {
        if genesis.hook.is_some() {
            return Err(ChainError::Genesis("only the EVM can run a user's hook".into()));
        }
        let pools = TokenId::all(genesis.tokens.len()).zip(genesis.pools().map_err(ChainError::Genesis)?);
        let mint = |(token, pool): (TokenId, _)| {
            Coin::mint(&genesis.tokens[token.index()], pool, genesis.fees(token))
        };
        Ok(Self {
            guards: genesis.guards,
            coins: pools.map(mint).collect(),
            vaults: Vec::new(),
            harvest: None,
            harvester_eth: Wei::ZERO,
            owners_eth: EthBooks::OWNERS_START,
            admin_eth: EthBooks::ADMIN_START,
        })
    }

    pub(crate) fn execute(&mut self, op: &Op, now: Time) -> Result<Receipt, Refusal> {
        match *op {
            Op::Launch { token } => self.admin_eth -= self.coins[token.index()].launch()?,
            Op::Open { vault, deposit, limits } => self.open(vault, deposit, limits)?,
            Op::Presale { vault, token, tokens } => self.presale(vault, token, tokens)?,
            Op::Deposit { vault, eth } => self.deposit(vault, eth)?,
            Op::Withdraw { vault, eth } => self.withdraw(vault, eth)?,
            Op::SetPaused { vault, paused } => self.set_paused(vault, paused)?,
            Op::Close { vault } => self.close(vault)?,
            Op::Swap { vault, order } => return self.swap(vault, &order, now).map(Receipt::Swapped),
            Op::Harvest { source, target } => return self.harvest(source, target).map(Receipt::Harvested),
            Op::Buyback { eth } => return self.buy_back(eth, now).map(Receipt::Swapped),
            Op::Payout { vault } => return self.pay_vault(vault).map(Receipt::Paid),
            Op::OutsidePayout => return self.pay_outside().map(Receipt::Paid),
        }
        Ok(Receipt::Done)
    }

    pub(crate) fn vault_eth(&self, vault: VaultId) -> Wei {
        self.vault(vault).map_or(Wei::ZERO, |vault| vault.eth)
    }

    pub(crate) fn vault_tokens(&self, vault: VaultId, token: TokenId) -> Tokens {
        self.vault(vault).map_or(Tokens::ZERO, |vault| vault.tokens[token.index()])
    }

    pub(crate) fn eth_books(&self) -> EthBooks {
        EthBooks {
            vaults: self.vaults.iter().flatten().map(|vault| vault.eth).sum(),
            pools: self.coins.iter().map(|coin| coin.pool_eth).sum(),
            hook_fees: self.coins.iter().map(|coin| coin.hook_fees).sum(),
            harvester: self.harvester_eth,
            owners: self.owners_eth,
            admin: self.admin_eth,
            others: Wei::ZERO,
        }
    }

    pub(crate) fn token_books(&self, token: TokenId) -> TokenBooks {
        let coin = &self.coins[token.index()];
        TokenBooks {
            vaults: self.vaults.iter().flatten().map(|vault| vault.tokens[token.index()]).sum(),
            pools: coin.pool_tokens,
            outside: coin.outside,
            harvester: coin.harvester,
            locked: coin.locked,
            others: Tokens::ZERO,
        }
    }

    fn vault(&self, vault: VaultId) -> Option<&Vault> {
        self.vaults.get(slot(vault))?.as_ref()
    }
}
