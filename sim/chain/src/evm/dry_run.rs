//! Swaps that are thrown away, which is how a user's hook is asked for a quote.

use alloy_sol_types::SolError;
use prelaunch_contracts::abi::IErrors::Quoted;
use prelaunch_contracts::abi::IPoolManager::WrappedError;
use prelaunch_core::{Fill, Order, Side, Time, TokenId, VaultId};
use revm::context::result::ExecutionResult;

use super::decode::{self, Ended};
use super::state::Draft;
use super::{Evm, machine};
use crate::{HookError, Op, Receipt};

/// Between the agents' ids and the bots'.
const PHANTOM: VaultId = VaultId(1 << 31);

/// Each swap sees the ones before it, and reaches the hook just as a vault's would.
pub struct DryRun<'a> {
    evm: &'a mut Evm,
    /// Of the next swap.
    pub time: Time,
}

#[derive(Clone, Copy, Debug)]
pub struct Traded {
    pub fill: Fill,
    pub pool_pips: u32,
    pub gas: u64,
}

impl Evm {
    pub(crate) fn dry_run(&mut self, as_of: Time, time: Time) -> DryRun<'_> {
        self.state.draft = Some(Draft::on(as_of));
        DryRun { evm: self, time }
    }
}

impl DryRun<'_> {
    /// What [`Self::swap`] would fetch, in less time, and unseen by later swaps. The token must trade.
    pub fn quote(&mut self, token: TokenId, side: Side, amount_in: u128) -> Result<u128, Option<HookError>> {
        let Evm { state, encoder, .. } = &mut *self.evm;
        let outcome = machine::transact(state, &encoder.quote(token, side, amount_in, self.time));
        let output = outcome.as_ref().ok().and_then(ExecutionResult::output).map_or(&[][..], |output| output);
        if let Ok(quoted) = Quoted::abi_decode(output) {
            return Ok(quoted.amountOut.to());
        }
        let is_ours = decode::refusal(output).is_some() && !output.starts_with(&WrappedError::SELECTOR);
        Err(encoder.hook.as_ref().filter(|_| !is_ours).map(|hook| hook.error(&outcome)))
    }

    /// The error is `None` unless the hook is its cause: the token may not trade, or the swap fetch nothing.
    pub fn swap(&mut self, token: TokenId, side: Side, amount_in: u128) -> Result<Traded, Option<HookError>> {
        let op =
            Op::Swap { vault: PHANTOM, order: Order { side, token, amount_in, quoted_out: 0, cut: None } };
        let sent =
            self.evm.encoder.encode(&op, self.time).ok().and_then(|mut sent| sent.pop()).ok_or(None)?;
        self.evm.conjure(PHANTOM, side, token, amount_in);
        let outcome = machine::transact(&mut self.evm.state, &sent);
        match (decode::ended(&op, &sent, &outcome, &self.evm.encoder), outcome) {
            (Some(Ended::Well(Receipt::Swapped(fill), pool_pips)), Ok(result)) => {
                Ok(Traded { fill, pool_pips, gas: result.tx_gas_used() })
            }
            (Some(Ended::ByHook(error)), _) => Err(Some(error)),
            _ => Err(None),
        }
    }
}

impl Drop for DryRun<'_> {
    fn drop(&mut self) {
        self.evm.state.draft = None;
    }
}
