//! The EVM's accounts and storage, with their recent past and a draft of changes that can be thrown away.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::hash::Hash;

use alloy_primitives::map::AddressMap;
use alloy_primitives::{Address, B256, U256, keccak256};
use prelaunch_core::{Span, Time};
use revm::state::{Account, AccountInfo, Bytecode};
use revm::{Database, DatabaseCommit};
use rustc_hash::FxHashMap;

type Slot = (Address, U256);

#[derive(Clone, Default)]
pub(super) struct State {
    accounts: Table<Address, AccountInfo>,
    slots: Table<Slot, U256>,
    /// How long a value is remembered after it has changed.
    pub keep: Span,
    /// When the next change happens.
    pub now: Time,
    /// While there is one, it takes every change, and is read first.
    pub draft: Option<Draft>,
}

#[derive(Clone)]
pub(super) struct Draft {
    /// It builds on the state after this second.
    as_of: Time,
    accounts: FxHashMap<Address, AccountInfo>,
    slots: FxHashMap<Slot, U256>,
}

#[derive(Clone)]
struct Table<K, V> {
    now: FxHashMap<K, V>,
    /// Oldest first: each second in which the value changed, and what it was before.
    past: FxHashMap<K, VecDeque<(Time, V)>>,
}

impl Draft {
    pub fn on(as_of: Time) -> Self {
        Self { as_of, accounts: FxHashMap::default(), slots: FxHashMap::default() }
    }
}

impl State {
    pub fn account(&self, address: Address) -> Option<&AccountInfo> {
        match &self.draft {
            None => self.accounts.now.get(&address),
            Some(draft) => {
                draft.accounts.get(&address).or_else(|| self.accounts.as_of(&address, draft.as_of))
            }
        }
    }

    pub fn slot(&self, slot: Slot) -> U256 {
        let value = match &self.draft {
            None => self.slots.now.get(&slot),
            Some(draft) => draft.slots.get(&slot).or_else(|| self.slots.as_of(&slot, draft.as_of)),
        };
        value.copied().unwrap_or_default()
    }

    pub fn set_account(&mut self, address: Address, info: AccountInfo) {
        match &mut self.draft {
            None => self.accounts.set(address, info, self.now, self.keep),
            Some(draft) => _ = draft.accounts.insert(address, info),
        }
    }

    pub fn set_slot(&mut self, slot: Slot, value: U256) {
        match &mut self.draft {
            None => self.slots.set(slot, value, self.now, self.keep),
            Some(draft) => _ = draft.slots.insert(slot, value),
        }
    }

    pub fn accept(&mut self, draft: Draft) {
        draft.accounts.into_iter().for_each(|(address, info)| self.set_account(address, info));
        draft.slots.into_iter().for_each(|(slot, value)| self.set_slot(slot, value));
    }

    /// In every account together.
    pub fn all_eth(&self) -> u128 {
        self.accounts.now.values().map(|info| info.balance.to::<u128>()).sum()
    }
}

impl<K: Copy + Eq + Hash, V: Default> Table<K, V> {
    fn as_of(&self, key: &K, time: Time) -> Option<&V> {
        let past = (time != Time::NEVER).then(|| self.past.get(key)).flatten();
        let next_change =
            past.and_then(|past| past.get(past.partition_point(|&(changed, _)| changed <= time)));
        next_change.map(|(_, before)| before).or_else(|| self.now.get(key))
    }

    fn set(&mut self, key: K, value: V, now: Time, keep: Span) {
        let before = self.now.insert(key, value);
        if keep == Span::ZERO {
            return;
        }
        let past = self.past.entry(key).or_default();
        while past.pop_front_if(|(changed, _)| *changed < now.back(keep)).is_some() {}
        if past.back().is_none_or(|&(changed, _)| changed < now) {
            past.push_back((now, before.unwrap_or_default()));
        }
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { now: FxHashMap::default(), past: FxHashMap::default() }
    }
}

impl Database for State {
    type Error = Infallible;

    fn basic(&mut self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(self.account(address).cloned())
    }

    fn code_by_hash(&mut self, _: B256) -> Result<Bytecode, Infallible> {
        unreachable!("an account is kept with its code")
    }

    fn storage(&mut self, address: Address, index: U256) -> Result<U256, Infallible> {
        Ok(self.slot((address, index)))
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, Infallible> {
        Ok(keccak256(number.to_be_bytes()))
    }
}

impl DatabaseCommit for State {
    /// Since Cancun a contract can destroy itself only in the transaction that made it, which leaves nothing to keep.
    fn commit(&mut self, changes: AddressMap<Account>) {
        let kept =
            changes.into_iter().filter(|(_, account)| account.is_touched() && !account.is_selfdestructed());
        for (address, account) in kept {
            for (&index, slot) in account.changed_storage_slots() {
                self.set_slot((address, index), slot.present_value());
            }
            if self.account(address) != Some(&account.info) {
                self.set_account(address, account.info);
            }
        }
    }
}
