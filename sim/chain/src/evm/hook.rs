//! A user's hook: where it and its helpers go, and the transactions that set it up.

mod arguments;
mod errors;
mod flags;

use alloy_json_abi::{JsonAbi, Param, StateMutability};
use alloy_primitives::Address;
use prelaunch_core::TokenId;
use prelaunch_pool::hook::{Act, Artefact, Flags, Hook, Moment, PERMISSIONS};
use serde::Deserialize;
use serde_json::Value as Json;

use self::arguments::Arguments;
pub(super) use self::flags::wanted_flags;
use super::{Encoder, Transaction, accounts};
use crate::ChainError;

const KEY: &str = "market.hook";

#[derive(Clone)]
pub(super) struct UsersHook {
    plan: Hook,
    flags: Flags,
    /// It sends every one of these transactions.
    deployer: Address,
    pub address: Address,
    /// The hook's, and then each helper's.
    abis: Vec<JsonAbi>,
    /// In the order in which they are sent.
    pub calls: Vec<(Moment, Option<TokenId>, Transaction)>,
}

impl UsersHook {
    /// It is made by a plain deployment, from an account that is picked to give it an address with its flags.
    pub fn new(plan: &Hook, flags: Flags) -> Result<Self, ChainError> {
        if let Some(callback) = flags.lacking() {
            return Err(ChainError::Hook(format!(
                "the hook's flags are {flags}, which has {callback}ReturnDelta without {callback}. Uniswap refuses that"
            )));
        }
        let abi = |artefact: &Artefact| {
            JsonAbi::deserialize(&artefact.code.abi).map_err(|error| {
                ChainError::Hook(format!("the `abi` in {} is not valid: {error}", artefact.path.display()))
            })
        };
        let nonce = starting_steps(plan, plan.steps_before());
        let mut places = accounts::deployers(0).map(|deployer| (deployer, deployer.create(nonce)));
        let (deployer, address) =
            places.find(|&(_, address)| flags::of(address) == flags).expect("they never end");
        let abis = plan.artefacts().map(abi).collect::<Result<_, _>>()?;
        Ok(Self { plan: plan.clone(), flags, deployer, address, abis, calls: Vec::new() })
    }

    pub fn calls_at(&self, moment: Moment, token: Option<TokenId>) -> impl Iterator<Item = Transaction> {
        self.calls
            .iter()
            .filter(move |(at, of, _)| (*at, *of) == (moment, token))
            .map(|(.., call)| call.clone())
    }

    pub fn encode_setup(
        &self,
        encoder: &Encoder,
    ) -> Result<Vec<(Moment, Option<TokenId>, Transaction)>, ChainError> {
        let mut calls = Vec::new();
        for (at, step) in self.plan.setup.iter().enumerate() {
            let tokens = match step.at {
                Moment::Start => vec![None],
                _ => encoder.token_ids().map(Some).collect(),
            };
            for token in tokens {
                let (key, given) = (format!("{KEY}.setup[{at}]"), Arguments { encoder, hook: self, token });
                let call = match &step.act {
                    Act::Deploy { name, artefact } => {
                        self.construct(artefact, self.abi_of(Some(name)), &step.args, given)
                    }
                    Act::Call { function, to } => self.call(function, to.as_deref(), &step.args, given),
                };
                calls.push((step.at, token, keyed(call, key)?));
            }
        }
        let given = Arguments { encoder, hook: self, token: None };
        let own = self.construct(&self.plan.artefact, &self.abis[0], &self.plan.args, given);
        // It goes before the steps at launches too, but those are never sent together with it.
        let starts =
            calls.iter().enumerate().filter(|(_, (at, ..))| *at == Moment::Start).map(|(place, _)| place);
        let place = starts.take(starting_steps(&self.plan, self.plan.steps_before()) as usize).last();
        calls.insert(place.map_or(0, |last| last + 1), (Moment::Start, None, keyed(own, KEY.to_owned())?));
        Ok(calls)
    }

    fn helper(&self, name: &str) -> Option<Address> {
        let (at, ..) = self.plan.helpers().find(|&(_, own, _)| own == name)?;
        Some(self.deployer.create(starting_steps(&self.plan, at) + u64::from(at >= self.plan.steps_before())))
    }

    /// Of a helper, or else of the hook.
    fn abi_of(&self, helper: Option<&str>) -> &JsonAbi {
        &self.abis[self.plan.helpers().position(|(_, name, _)| Some(name) == helper).map_or(0, |at| at + 1)]
    }

    fn construct(
        &self,
        artefact: &Artefact,
        abi: &JsonAbi,
        args: &Json,
        given: Arguments,
    ) -> Result<Transaction, String> {
        let mut code = artefact.code.bytecode.clone();
        for (library, offset) in &artefact.code.links {
            let address = self.helper(library).expect("the scenario deploys each library");
            code[*offset..][..Address::len_bytes()].copy_from_slice(address.as_slice());
        }
        let inputs: &[Param] = abi.constructor.as_ref().map_or(&[], |constructor| &constructor.inputs);
        code.extend(given.encode("constructor", inputs, args)?);
        Ok(Transaction::new(self.deployer, None, code))
    }

    /// `function` is a name, or a whole signature where that is overloaded.
    fn call(
        &self,
        function: &str,
        to: Option<&str>,
        args: &Json,
        given: Arguments,
    ) -> Result<Transaction, String> {
        let named = Vec::from_iter(
            self.abi_of(to).functions().filter(|it| it.name == function || it.signature() == function),
        );
        let count = args.as_array().map(Vec::len).or(args.as_object().map(|named| named.len()));
        let fitting =
            Vec::from_iter(named.iter().filter(|it| named.len() == 1 || Some(it.inputs.len()) == count));
        let [found] = fitting[..] else {
            let signatures = Vec::from_iter(named.iter().map(|it| format!("`{}`", it.signature())));
            return Err(match signatures.is_empty() {
                true => {
                    let changing = self
                        .abi_of(to)
                        .functions()
                        .filter(|it| it.state_mutability == StateMutability::NonPayable);
                    let names =
                        changing.map(|it| it.name.as_str()).filter(|name| !PERMISSIONS.contains(name));
                    format!(
                        "the ABI has no function `{function}`. It has: {}",
                        Vec::from_iter(names).join(", ")
                    )
                }
                false => format!(
                    "`{function}` could be {}. Give one of those as `function`",
                    signatures.join(" or ")
                ),
            });
        };
        let data = [found.selector().as_slice(), &given.encode(&found.name, &found.inputs, args)?].concat();
        Ok(Transaction::new(
            self.deployer,
            to.and_then(|name| self.helper(name)).or(Some(self.address)),
            data,
        ))
    }
}

/// Among the first `count` steps. Each uses one of the deployer's nonces.
fn starting_steps(plan: &Hook, count: usize) -> u64 {
    plan.setup[..count].iter().filter(|step| step.at == Moment::Start).count() as u64
}

fn keyed(transaction: Result<Transaction, String>, key: String) -> Result<Transaction, ChainError> {
    match transaction {
        Ok(transaction) => Ok(Transaction { key: Some(key), ..transaction }),
        Err(fault) => Err(ChainError::Hook(format!("in `{key}`, {fault}"))),
    }
}
