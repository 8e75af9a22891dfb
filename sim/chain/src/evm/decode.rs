//! From what the EVM did to a receipt or a refusal.

use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::{SolError, SolEvent, SolInterface, SolValue};
use prelaunch_contracts::abi::IErrors::IErrorsErrors as Error;
use prelaunch_contracts::abi::IMemecoin::Transfer;
use prelaunch_contracts::abi::IPoolManager::{PriceLimitAlreadyExceeded, Swap, WrappedError};
use prelaunch_core::{Fill, Share, Side, TokenId, Tokens, Wei};
use prelaunch_pool::Fees;
use revm::context::result::{EVMError, ExecutionResult, InvalidTransaction};

use super::accounts::POOL_MANAGER;
use super::machine::Outcome;
use super::{Encoder, Transaction};
use crate::{HookError, Op, Receipt, Refusal};

pub(super) enum Ended {
    /// With the pool's fee in pips, for a swap.
    Well(Receipt, u32),
    Refused(Refusal),
    ByHook(HookError),
}

/// `None` for an outcome that no operation should have.
pub(super) fn ended(op: &Op, sent: &Transaction, outcome: &Outcome, encoder: &Encoder) -> Option<Ended> {
    let refused = match outcome {
        Ok(ExecutionResult::Success { output, logs, .. }) => {
            return well(op, sent, output.data(), logs, encoder);
        }
        // A user's error may have the name of one of ours.
        Ok(ExecutionResult::Revert { output, .. }) => {
            let is_users =
                sent.key.is_some() || encoder.hook.is_some() && output.starts_with(&WrappedError::SELECTOR);
            refusal(output).filter(|_| !is_users)
        }
        Err(EVMError::Transaction(InvalidTransaction::LackOfFundForMaxFee { .. })) => {
            Some(Refusal::InsufficientBalance)
        }
        _ => None,
    };
    refused.map(Ended::Refused).or_else(|| Some(Ended::ByHook(encoder.hook.as_ref()?.error(outcome))))
}

/// Of any token.
pub(super) fn recipients(outcome: &Outcome) -> impl Iterator<Item = Address> {
    let logs = outcome.iter().flat_map(ExecutionResult::logs);
    logs.filter_map(|log| match log.topics() {
        &[Transfer::SIGNATURE_HASH, _, to] => Some(Address::from_word(to)),
        _ => None,
    })
}

fn well(op: &Op, sent: &Transaction, output: &[u8], logs: &[Log], encoder: &Encoder) -> Option<Ended> {
    let amount = || u128::try_from(U256::abi_decode(output).ok()?).ok();
    let swapped = |side, amount_in| swapped(side, [amount_in, amount()?], sent.to?, logs, encoder);
    let receipt = match *op {
        Op::Swap { order, .. } => return swapped(order.side, order.amount_in),
        Op::Buyback { eth } => return swapped(Side::Buy, eth.0),
        Op::Harvest { .. } => Receipt::Harvested(Wei(amount()?)),
        Op::Payout { .. } | Op::OutsidePayout => Receipt::Paid(Tokens(amount()?)),
        _ => Receipt::Done,
    };
    Some(Ended::Well(receipt, 0))
}

/// The hook's fee is the gap between what the trader saw and what the pool logged. Tokens count at the swap's own price.
fn swapped(
    side: Side,
    [paid, got]: [u128; 2],
    router: Address,
    logs: &[Log],
    encoder: &Encoder,
) -> Option<Ended> {
    let is_swap =
        |log: &&Log| log.address == POOL_MANAGER && log.topics().first() == Some(&Swap::SIGNATURE_HASH);
    let mut swaps = logs.iter().filter(is_swap).filter_map(|log| Swap::decode_log_data(&log.data).ok());
    let swap = swaps.find(|swap| swap.sender == router)?;
    // A hook may go on to swap for itself.
    let last_price = swaps.filter(|later| later.id == swap.id).last().unwrap_or(swap.clone()).sqrtPriceX96;
    let token: TokenId = encoder.token_of_pool(swap.id)?;
    let price_after = encoder.orient(token, U256::from(last_price));
    let pooled = [swap.amount0, swap.amount1].map(i128::unsigned_abs);
    let [pool_eth, pool_tokens] = if encoder.is_mirrored(token) { [pooled[1], pooled[0]] } else { pooled };

    let (eth, tokens) = if side == Side::Buy { (paid, got) } else { (got, paid) };
    let pips = swap.fee.to();
    let pool_fee = Fees::beside(pips, Share::ZERO).pool_fee(side, pool_eth);
    let before_fee = if side == Side::Buy { pool_eth - pool_fee.0 } else { pool_eth + pool_fee.0 };
    let in_eth = |tokens: u128| match pool_tokens.min(pool_eth) {
        0 => (tokens as f64 * price_after.eth_per_token()) as u128,
        _ => (U256::from(tokens) * U256::from(before_fee) / U256::from(pool_tokens)).saturating_to(),
    };
    let (more_eth, more_tokens) =
        (eth.cast_signed() - pool_eth.cast_signed(), tokens.cast_signed() - pool_tokens.cast_signed());
    let kept =
        more_eth - more_tokens.signum() * in_eth(more_tokens.unsigned_abs()).min(1 << 126).cast_signed();
    let hook_fee = Wei(u128::try_from(if side == Side::Buy { kept } else { -kept }).unwrap_or(0));
    let fill = Fill { eth: Wei(eth), tokens: Tokens(tokens), hook_fee, pool_fee, price_after };
    Some(Ended::Well(Receipt::Swapped(fill), pips))
}

pub(super) fn refusal(output: &[u8]) -> Option<Refusal> {
    if let Ok(from_hook) = WrappedError::abi_decode(output) {
        return refusal(&from_hook.reason);
    }
    // An earlier swap ended on the very last price of the range.
    if output.starts_with(&PriceLimitAlreadyExceeded::SELECTOR) {
        return Some(Refusal::Slippage);
    }
    Some(match Error::abi_decode(output).ok()? {
        Error::Unauthorized(_) => Refusal::Unauthorized,
        Error::VaultExists(_) => Refusal::VaultExists,
        Error::NotOpen(_) => Refusal::NotOpen,
        Error::BadLimits(_) => Refusal::BadLimits,
        Error::Paused(_) => Refusal::Paused,
        Error::NotTradable(_) => Refusal::NotTradable,
        Error::InsufficientBalance(_) => Refusal::InsufficientBalance,
        Error::MaxTrade(_) => Refusal::MaxTrade,
        Error::Slippage(_) => Refusal::Slippage,
        Error::AlreadyLaunched(_) => Refusal::AlreadyLaunched,
        Error::SameToken(_) => Refusal::SameToken,
        Error::HarvestOpen(_) => Refusal::HarvestOpen,
        Error::NoHarvest(_) => Refusal::NoHarvest,
        Error::PayoutsBegun(_) => Refusal::PayoutsBegun,
        Error::NoClaim(_) => Refusal::NoClaim,
        Error::UnpaidClaim(_) => Refusal::UnpaidClaim,
        Error::InsufficientAllowance(_)
        | Error::WrongValue(_)
        | Error::TransferFailed(_)
        | Error::WrongPrice(_)
        | Error::Quoted(_)
        | Error::ExactOutput(_) => {
            return None;
        }
    })
}
