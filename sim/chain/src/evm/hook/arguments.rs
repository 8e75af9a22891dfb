//! From a scenario's `args` to ABI-encoded arguments.

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::Param;
use alloy_primitives::keccak256;
use alloy_sol_types::SolValue;
use prelaunch_core::TokenId;
use prelaunch_pool::hook::{Placeholder, name_in};
use serde_json::{Value as Json, json};

use super::UsersHook;
use crate::evm::accounts::{HARVESTER, OPERATOR, POOL_MANAGER, TREASURY, VAULTS};
use crate::evm::{Block, Encoder};

/// What the placeholders stand for.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub encoder: &'a Encoder,
    pub hook: &'a UsersHook,
    /// The one that is being launched.
    pub token: Option<TokenId>,
}

impl Arguments<'_> {
    /// The error is a sentence without its capital.
    pub fn encode(&self, function: &str, inputs: &[Param], args: &Json) -> Result<Vec<u8>, String> {
        let signature = format!("`{function}({})`", listed(inputs));
        let Some(given) = in_order(inputs, args) else {
            return Err(match args.as_array() {
                Some(list) => {
                    format!("`args` must have {} for {signature}, and has {}", inputs.len(), list.len())
                }
                None => format!("a table of `args` must have just the names in {signature}, and has {args}"),
            });
        };
        let value = |(at, (input, arg)): (usize, (&Param, &Json))| {
            let kind = input.resolve().map_err(|error| error.to_string());
            let value = kind.and_then(|kind| self.value(&kind, &input.components, arg));
            let key =
                if args.is_array() { format!("args[{at}]") } else { format!("args.{}", bare(&input.name)) };
            value.map_err(|fault| format!("`{key}` does not fit {signature}: {fault}"))
        };
        let values = inputs.iter().zip(given).enumerate().map(value).collect::<Result<_, _>>()?;
        Ok(DynSolValue::Tuple(values).abi_encode_params())
    }

    /// `fields` are those of the struct that `kind` is, or is a list of.
    fn value(&self, kind: &DynSolType, fields: &[Param], arg: &Json) -> Result<DynSolValue, String> {
        let each = |kind, items: &[Json]| {
            items.iter().map(|item| self.value(kind, fields, item)).collect::<Result<_, _>>()
        };
        let plain =
            |text: &str| kind.coerce_str(text).map_err(|_| format!("{arg} is no {kind}{}", advice(kind)));
        match (kind, arg) {
            (_, Json::String(text)) if let Some(name) = name_in(text) => {
                self.value(kind, fields, &self.named(name)).map_err(|_| format!("{arg} is no {kind}"))
            }
            (DynSolType::String, Json::String(text)) => {
                Ok(text.strip_prefix('$').unwrap_or(text).to_owned().into())
            }
            (DynSolType::Array(kind), Json::Array(items)) => each(kind, items).map(DynSolValue::Array),
            (DynSolType::FixedArray(kind, length), Json::Array(items)) if items.len() == *length => {
                each(kind, items).map(DynSolValue::FixedArray)
            }
            (DynSolType::Tuple(kinds), _) => {
                let items = in_order(fields, arg)
                    .ok_or_else(|| format!("the struct needs just these: {}", listed(fields)))?;
                let values = kinds
                    .iter()
                    .zip(fields)
                    .zip(items)
                    .map(|((kind, field), item)| self.value(kind, &field.components, item));
                values.collect::<Result<_, _>>().map(DynSolValue::Tuple)
            }
            (DynSolType::Array(_) | DynSolType::FixedArray(..), _)
            | (_, Json::Array(_) | Json::Object(_)) => Err(format!("{arg} is no {kind}")),
            (_, Json::String(text)) => plain(text.trim()),
            // Rust writes a float out in full, with the digits that were given.
            (_, Json::Number(number)) if number.is_f64() => {
                plain(&number.as_f64().unwrap_or_default().to_string())
            }
            _ => plain(&arg.to_string()),
        }
    }

    /// The scenario has checked that the name exists.
    fn named(&self, name: &str) -> Json {
        let Self { encoder, hook, token } = *self;
        if let Some(seconds) = Placeholder::after_start(name) {
            return json!(Block::FIRST.timestamp + u64::from(seconds));
        }
        let Some(placeholder) = Placeholder::from_name(name) else {
            let is_named = |id: &TokenId| {
                Some(&*encoder.genesis.tokens[id.index()].symbol) == name.strip_prefix("token.")
            };
            let token = encoder.token_ids().find(is_named).map(|id| encoder.token(id));
            return json!(token.or(hook.helper(name)).map(|address| address.to_string()));
        };
        let token = || token.expect("it is used only at a launch");
        json!(match placeholder {
            Placeholder::PoolManager => POOL_MANAGER.to_string(),
            Placeholder::Router => VAULTS.to_string(),
            Placeholder::Harvester => HARVESTER.to_string(),
            Placeholder::Treasury => TREASURY.to_string(),
            Placeholder::Operator => OPERATOR.to_string(),
            Placeholder::Deployer => hook.deployer.to_string(),
            Placeholder::Hook => hook.address.to_string(),
            Placeholder::Weth => encoder.cash().to_string(),
            Placeholder::StartTime => Block::FIRST.timestamp.to_string(),
            Placeholder::Token => encoder.token(token()).to_string(),
            Placeholder::PoolId => keccak256(encoder.pool_key(token()).abi_encode()).to_string(),
            Placeholder::SqrtPrice => encoder.opening(token()).0.to_string(),
            Placeholder::Tick => encoder.opening(token()).1.to_string(),
            Placeholder::PoolKey => {
                let key = encoder.pool_key(token());
                let [first, second, hooks] =
                    [key.currency0, key.currency1, key.hooks].map(|it| it.to_string());
                return json!([first, second, key.fee.to_string(), key.tickSpacing.to_string(), hooks]);
            }
        })
    }
}

/// One value for each parameter, from a list or from a table by name.
fn in_order<'a>(params: &[Param], given: &'a Json) -> Option<Vec<&'a Json>> {
    match given {
        Json::Array(items) if items.len() == params.len() => Some(items.iter().collect()),
        Json::Object(named) if named.len() == params.len() => {
            let like = |param: &Param| {
                named.iter().find(|(name, _)| bare(name) == bare(&param.name)).map(|(_, it)| it)
            };
            params.iter().map(|param| named.get(&param.name).or_else(|| like(param))).collect()
        }
        _ => None,
    }
}

/// Solidity's authors mark a parameter with an underscore, on either side.
fn bare(name: &str) -> &str {
    name.trim_matches('_')
}

fn listed(params: &[Param]) -> String {
    Vec::from_iter(params.iter().map(|param| format!("{} {}", param.ty, param.name).trim().to_owned()))
        .join(", ")
}

fn advice(kind: &DynSolType) -> &'static str {
    match kind {
        DynSolType::Address => ". Write 0x and 40 hex digits in quotes, or a name such as \"$pool_manager\"",
        DynSolType::Uint(_) | DynSolType::Int(_) => {
            ". Write a whole number in its range, or text such as \"0.5 ether\""
        }
        _ => "",
    }
}
