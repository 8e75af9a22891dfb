//! A hook's reverts in words.

use std::sync::LazyLock;

use alloy_dyn_abi::{DynSolValue, JsonAbiExt};
use alloy_json_abi::{Error, JsonAbi};
use alloy_primitives::{hex, keccak256};
use alloy_sol_types::{Panic, Revert, SolError};
use prelaunch_contracts::abi::IPoolManager::WrappedError;
use revm::context::result::{EVMError, ExecutionResult, HaltReason, InvalidTransaction};

use super::{KEY, UsersHook, flags};
use crate::evm::machine::Outcome;
use crate::evm::{Encoder, Transaction};
use crate::{ChainError, HookError, Op};

const LONGEST_NAME: usize = 100;
const LONGEST_TEXT: usize = 1000;
const NO_REASON: &str = "no reason given";
const TOO_LARGE: &str = "its code is larger than the EVM allows";

/// What the PoolManager and our contracts raise because of a hook, with the likely cause.
const KNOWN: [(&str, &str); 15] = [
    (
        "CurrencyNotSettled()",
        "The hook took or gave money that it did not account for. Do its flags lack a ReturnDelta?",
    ),
    (
        "InvalidHookResponse()",
        "A callback returned the wrong data. Do the flags name only callbacks that the hook has?",
    ),
    ("HookNotImplemented()", "The flags name a callback that the hook does not have"),
    ("HookAddressNotValid(address)", "A hook with no flags needs `market.pool_fee = \"dynamic\"`"),
    ("NotDynamicFee()", "Set `market.pool_fee = \"dynamic\"`"),
    (
        "UnauthorizedDynamicLPFeeUpdate()",
        "To let the hook set the pool's fee, set `market.pool_fee = \"dynamic\"`",
    ),
    ("PoolNotInitialized()", "A call that needs the pool must have `at = \"after_launch\"`"),
    (
        "WrongPrice(uint160 opened,uint160 wanted)",
        "The hook opened the pool at another price than the scenario's. Pass it \"$sqrt_price\" or \"$tick\", which follow the pool's order of currencies. If it negates that tick itself, set `sorts_first`",
    ),
    ("WrongValue()", "The hook charges for liquidity more ETH than `pool_eth` leaves"),
    (
        "NativeTransferFailed()",
        "The hook sent ETH that the PoolManager does not hold yet, or to an account that refuses it",
    ),
    ("InsufficientBalance()", ""),
    ("PoolAlreadyInitialized()", ""),
    ("HookDeltaExceedsSwapAmount()", ""),
    ("LPFeeTooLarge(uint24)", ""),
    ("AlreadyUnlocked()", ""),
];

impl UsersHook {
    pub(in crate::evm) fn error(&self, outcome: &Outcome) -> HookError {
        match outcome {
            // A call that runs out leaves each of its callers a 64th.
            Ok(result)
                if result.tx_gas_used() > Transaction::GAS_LIMIT / 10 * 9 && !is_too_large(outcome) =>
            {
                HookError::plain(HookError::OUT_OF_GAS)
            }
            Ok(ExecutionResult::Revert { output, .. }) => self.decode(output),
            _ if is_too_large(outcome) => HookError::plain(TOO_LARGE),
            Ok(other) => HookError::plain(&other.to_string()),
            Err(error) => HookError::plain(&error.to_string()),
        }
    }

    /// Of a transaction of the genesis.
    pub(in crate::evm) fn fault(
        &self,
        sent: &Transaction,
        outcome: &Outcome,
        encoder: &Encoder,
    ) -> ChainError {
        let (error, key) = (self.error(outcome), sent.key.as_deref().unwrap_or(KEY));
        if key == KEY && flags::refuses_its_address(outcome) {
            return flags::wanted_flags(&encoder.genesis)
                .map_or_else(|error| error, |wanted| self.wrong_flags(wanted));
        }
        let (what, advice) = match (key, error.name.as_str()) {
            (_, TOO_LARGE) => {
                (format!("`{key}`"), "The limit is 24,576 bytes. Compile with the optimiser on")
            }
            (KEY, _) => (
                "the hook's constructor".to_owned(),
                "Check `market.hook.args`, and `flags` if it tests its own address",
            ),
            _ => (format!("`{key}`, which \"$deployer\" sends from {},", self.deployer), cause(&error)),
        };
        ChainError::Hook(sentences(&format!("{what} failed: {error}"), advice))
    }

    fn decode(&self, data: &[u8]) -> HookError {
        static OTHERS: LazyLock<Vec<Error>> = LazyLock::new(|| {
            KNOWN.iter().map(|(signature, _)| Error::parse(signature).expect("it is valid")).collect()
        });
        if let Ok(wrapped) = WrappedError::abi_decode(data) {
            return match self.decode(&wrapped.reason) {
                inner if inner.name != NO_REASON => inner,
                _ => match callback(wrapped.selector.as_slice()) {
                    Some(callback) => HookError::plain(&format!("{NO_REASON} in {callback}")),
                    None => self.decode(&wrapped.details),
                },
            };
        }
        let declared = self.abis.iter().flat_map(JsonAbi::errors).chain(OTHERS.iter());
        let mut fitting = declared.filter(|error| data.starts_with(error.selector().as_slice()));
        let (name, text) = if let Ok(Revert { reason }) = Revert::abi_decode(data) {
            (reason.clone(), reason)
        } else if let Ok(panic) = Panic::abi_decode(data) {
            (panic.to_string(), panic.to_string())
        } else if let Some((error, values)) =
            fitting.find_map(|it| Some((it, it.abi_decode_input(&data[4..]).ok()?)))
        {
            let named = error.inputs.iter().zip(&values).map(|(input, value)| match input.name.as_str() {
                "" => written(value),
                name => format!("{name}: {}", written(value)),
            });
            (error.name.clone(), format!("{}({})", error.name, Vec::from_iter(named).join(", ")))
        } else if let Some(selector) = data.get(..4) {
            (
                hex::encode_prefixed(selector),
                format!("{}, which is not in its ABI", hex::encode_prefixed(data)),
            )
        } else {
            Default::default()
        };
        match (tidy(&name, LONGEST_NAME), tidy(&text, LONGEST_TEXT)) {
            (name, _) if name.is_empty() => HookError::plain(NO_REASON),
            (name, text) => HookError { name, text },
        }
    }
}

impl Encoder {
    /// Of an operation that the market cannot go on without.
    pub(in crate::evm) fn hook_fault(&self, op: &Op, sent: &Transaction, error: &HookError) -> ChainError {
        let symbol = |token: prelaunch_core::TokenId| &self.genesis.tokens[token.index()].symbol;
        let (what, advice) = match (*op, &sent.key) {
            (Op::Launch { token }, Some(key)) => {
                (format!("`{key}` failed at the launch of {}", symbol(token)), "")
            }
            (Op::Launch { token }, None) => (
                format!("the hook refused to let {}'s pool open and take liquidity", symbol(token)),
                "\"$treasury\" does both. A call in `market.hook.setup` can allow it that, or open the pool with the scenario's `pool_fee`, `tick_spacing` and `pair`",
            ),
            (Op::Harvest { source, .. }, _) => (
                format!("the hook refused to let a harvest pull {}'s liquidity", symbol(source)),
                "Allow \"$treasury\" that in `market.hook.setup`, or set `harvest.at = []`",
            ),
            _ => (format!("the hook refused {op:?}"), ""),
        };
        let advice = Some(cause(error)).filter(|cause| !cause.is_empty()).unwrap_or(advice);
        ChainError::Hook(sentences(&format!("{what}: {error}"), advice))
    }
}

impl HookError {
    /// Whether it comes of flags or wiring that do not fit the hook, and not of a rule that the hook means to have.
    pub fn is_a_fault(&self) -> bool {
        cause(self).contains("flags")
    }

    /// With its likely cause, where that is known.
    pub fn explained(&self) -> String {
        sentences(&self.text, cause(self))
    }
}

fn cause(error: &HookError) -> &'static str {
    let known = KNOWN.iter().find(|(signature, _)| signature.split('(').next() == Some(&error.name));
    match error.name.strip_prefix(NO_REASON) {
        Some(place) if !place.is_empty() => {
            "Was it given \"$pool_manager\", and all the set-up that it needs? If it has no such callback, correct `market.hook.flags`"
        }
        _ => known.map_or("", |(_, cause)| cause),
    }
}

fn sentences(first: &str, second: &str) -> String {
    if second.is_empty() { first.to_owned() } else { format!("{first}. {second}") }
}

fn is_too_large(outcome: &Outcome) -> bool {
    matches!(
        outcome,
        Ok(ExecutionResult::Halt { reason: HaltReason::CreateContractSizeLimit, .. })
            | Err(EVMError::Transaction(InvalidTransaction::CreateInitCodeSizeLimit))
    )
}

/// The name of the one with this selector.
fn callback(selector: &[u8]) -> Option<&'static str> {
    const LIQUIDITY: &str = "(int24,int24,int256,bytes32)";
    const SWAP: &str = "(bool,int256,uint160)";
    let callbacks = [
        ("beforeInitialize", "uint160", ""),
        ("afterInitialize", "uint160", ",int24"),
        ("beforeAddLiquidity", LIQUIDITY, ",bytes"),
        ("afterAddLiquidity", LIQUIDITY, ",int256,int256,bytes"),
        ("beforeRemoveLiquidity", LIQUIDITY, ",bytes"),
        ("afterRemoveLiquidity", LIQUIDITY, ",int256,int256,bytes"),
        ("beforeSwap", SWAP, ",bytes"),
        ("afterSwap", SWAP, ",int256,bytes"),
    ];
    let is_it = |(name, third, rest): &(&str, &str, &str)| {
        keccak256(format!("{name}(address,(address,address,uint24,int24,address),{third}{rest})"))
            .starts_with(selector)
    };
    callbacks.into_iter().find(is_it).map(|(name, ..)| name)
}

fn written(value: &DynSolValue) -> String {
    match value {
        DynSolValue::Bool(value) => value.to_string(),
        DynSolValue::Int(value, _) => value.to_string(),
        DynSolValue::Uint(value, _) => value.to_string(),
        DynSolValue::Address(value) => value.to_string(),
        DynSolValue::String(text) => format!("{text:?}"),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) | DynSolValue::Tuple(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(written)).join(", "))
        }
        bytes => hex::encode_prefixed(bytes.abi_encode_packed()),
    }
}

/// It reaches terminals and prompts, so it is one short line.
fn tidy(text: &str, longest: usize) -> String {
    let line: String = text.chars().take(longest).map(|c| if c.is_control() { ' ' } else { c }).collect();
    line.trim().to_owned()
}
