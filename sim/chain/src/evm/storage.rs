//! Balances, read and written straight in the contracts' storage. A call would cost far more.

use alloy_primitives::{Address, B256, U256, keccak256};
use prelaunch_core::{Share, Side, TokenId, Tokens, VaultId, Wei};

use super::Evm;
use super::accounts::{ADMIN, HARVESTER, OUTSIDE, OWNER, POOL_MANAGER, TREASURY, VAULTS};
use crate::{EthBooks, TokenBooks};

/// `Vaults.vaults`, whose entries begin with their ETH.
const VAULTS_SLOT: u8 = 0;
/// `Vaults.holdings`.
const HOLDINGS_SLOT: u8 = 1;
/// `Memecoin.balanceOf`.
const BALANCES_SLOT: u8 = 0;
/// The PoolManager's ERC-6909 `balanceOf`, by holder and then by currency.
const CLAIMS_SLOT: u8 = 4;

impl Evm {
    pub(crate) fn vault_eth(&self, vault: VaultId) -> Wei {
        Wei(self.entry(VAULTS, VAULTS_SLOT, &[vault_key(vault)]))
    }

    pub(crate) fn vault_tokens(&self, vault: VaultId, token: TokenId) -> Tokens {
        Tokens(self.entry(VAULTS, HOLDINGS_SLOT, &[vault_key(vault), self.encoder.token(token).into_word()]))
    }

    pub(crate) fn eth_books(&self) -> EthBooks {
        let eth = |holder| Wei(self.state.account(holder).map_or(0, |info| info.balance.to()));
        let hook_fees = Wei(self.entry(POOL_MANAGER, CLAIMS_SLOT, &[ADMIN.into_word(), B256::ZERO]));
        EthBooks {
            vaults: eth(VAULTS),
            pools: eth(POOL_MANAGER) - hook_fees,
            hook_fees,
            harvester: eth(HARVESTER),
            owners: eth(OWNER),
            admin: eth(ADMIN),
            others: Wei(self.state.all_eth())
                - [VAULTS, POOL_MANAGER, HARVESTER, OWNER, ADMIN].map(eth).into_iter().sum(),
        }
    }

    pub(crate) fn token_books(&self, token: TokenId) -> TokenBooks {
        let token = self.encoder.token(token);
        let held = |holder: Address| Tokens(self.entry(token, BALANCES_SLOT, &[holder.into_word()]));
        let is_other =
            |holder: &Address| ![VAULTS, POOL_MANAGER, OUTSIDE, HARVESTER, TREASURY].contains(holder);
        TokenBooks {
            vaults: held(VAULTS),
            pools: held(POOL_MANAGER),
            outside: held(OUTSIDE),
            harvester: held(HARVESTER),
            locked: held(TREASURY),
            others: self.holders.iter().copied().filter(is_other).map(held).sum(),
        }
    }

    /// For a dry run: opens a vault without limits, which has just what such a swap pays.
    pub(super) fn conjure(&mut self, vault: VaultId, side: Side, token: TokenId, amount: u128) {
        let (token, amount) = (self.encoder.token(token), U256::from(amount));
        let (all, record) = (U256::from(Share::ALL.0), slot(VAULTS_SLOT, &[vault_key(vault)]));
        // After its owner come its largest trade, its slippage and its status.
        self.state.set_slot((VAULTS, record + U256::ONE), all << 160 | all << 192 | U256::ONE << 224);
        if side == Side::Buy {
            self.state.set_slot((VAULTS, record), amount);
            let mut info = self.state.account(VAULTS).expect("it was deployed").clone();
            info.balance = info.balance.max(amount);
            self.state.set_account(VAULTS, info);
        } else {
            self.state
                .set_slot((VAULTS, slot(HOLDINGS_SLOT, &[vault_key(vault), token.into_word()])), amount);
            let balance = (token, slot(BALANCES_SLOT, &[VAULTS.into_word()]));
            self.state.set_slot(balance, self.state.slot(balance).max(amount));
        }
    }

    fn entry(&self, contract: Address, mapping: u8, keys: &[B256]) -> u128 {
        self.state.slot((contract, slot(mapping, keys))).to()
    }
}

/// Of an entry in a Solidity mapping, with one key for each level.
fn slot(mapping: u8, keys: &[B256]) -> U256 {
    keys.iter()
        .fold(B256::with_last_byte(mapping), |slot, key| keccak256([key.0, slot.0].as_flattened()))
        .into()
}

fn vault_key(vault: VaultId) -> B256 {
    U256::from(vault.0).into()
}
