//! Which flags a hook wants, found by asking it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use alloy_primitives::Address;
use alloy_sol_types::{SolCall, SolError};
use prelaunch_contracts::abi::IPoolManager::HookAddressNotValid;
use prelaunch_contracts::abi::getHookPermissionsCall;
use prelaunch_core::Time;
use prelaunch_pool::hook::Flags;
use revm::context::result::ExecutionResult;

use super::{KEY, UsersHook};
use crate::evm::machine::{self, Outcome};
use crate::evm::state::{Draft, State};
use crate::evm::{Encoder, Transaction, accounts};
use crate::{ChainError, Genesis};

pub(super) fn of(address: Address) -> Flags {
    Flags(u16::from_be_bytes([address[18], address[19]]) & Flags::ALL)
}

/// A hook can be asked only once it exists, and most refuse to be constructed at an address with other flags. So each
/// set of flags is tried in turn. Any other fault is left for the real deployment to report.
pub(in crate::evm) fn wanted_flags(genesis: &Genesis) -> Result<Flags, ChainError> {
    /// By the hash of the hook's code and its arguments, since the search can take a second.
    static KNOWN: Mutex<BTreeMap<String, Flags>> = Mutex::new(BTreeMap::new());
    let plan = genesis.hook.as_ref().expect("there is a hook");
    let name = format!("{} {:?}", plan.artefact.code.hash, plan.args);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&flags) = known.get(&name) {
        return Ok(flags);
    }
    let encoder = Encoder::with_flags(genesis, Flags(0))?;
    let (mut state, mut deployment) = (machine::first_state(&encoder), encoder.deployment().into_iter());
    let construction = deployment
        .find(|sent| sent.key.as_deref() == Some(KEY) || machine::transact(&mut state, sent).is_err());
    let mut construction = construction.expect("the hook is deployed");
    let mut tried = vec![false; usize::from(Flags::ALL) + 1];
    for from in accounts::deployers(u8::MAX) {
        let (address, flags) = (from.create(0), of(from.create(0)));
        if !std::mem::replace(&mut tried[usize::from(flags.0)], true) && flags.lacking().is_none() {
            (construction.from, state.draft) = (from, Some(Draft::on(Time::NEVER)));
            if !refuses_its_address(&machine::transact(&mut state, &construction)) {
                let Some(wanted) = ask(&mut state, address) else { return Ok(flags) };
                known.insert(name, wanted);
                return Ok(wanted);
            }
        }
        if !tried.contains(&false) {
            break;
        }
    }
    Err(ChainError::Hook(
        "the hook's constructor refuses an address with any flags that Uniswap allows".into(),
    ))
}

pub(super) fn refuses_its_address(outcome: &Outcome) -> bool {
    matches!(outcome, Ok(ExecutionResult::Revert { output, .. }) if output.starts_with(&HookAddressNotValid::SELECTOR))
}

/// It leaves no draft.
fn ask(state: &mut State, hook: Address) -> Option<Flags> {
    state.draft.get_or_insert_with(|| Draft::on(Time::NEVER));
    let outcome =
        machine::transact(state, &Transaction::call(accounts::ADMIN, hook, &getHookPermissionsCall {}));
    state.draft = None;
    let output = outcome.ok().filter(ExecutionResult::is_success)?.into_output()?;
    let permissions = getHookPermissionsCall::abi_decode_returns(&output).ok()?;
    Some(Flags(permissions.into_iter().fold(0, |flags, on| flags << 1 | u16::from(on))))
}

impl UsersHook {
    pub(in crate::evm) fn check_flags(&self, state: &mut State) -> Result<(), ChainError> {
        match ask(state, self.address) {
            Some(wanted) if wanted != self.flags => Err(self.wrong_flags(wanted)),
            None if self.plan.flags.is_none() => Err(ChainError::Hook(format!(
                "the hook's getHookPermissions() does not give Uniswap's 14 permissions. Set `{KEY}.flags`"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn wrong_flags(&self, wanted: Flags) -> ChainError {
        ChainError::Hook(format!(
            "`{KEY}.flags` is {}, but the hook needs {wanted} ({}). Set that, or remove the key",
            self.flags,
            Vec::from_iter(wanted.names()).join(", ")
        ))
    }
}
