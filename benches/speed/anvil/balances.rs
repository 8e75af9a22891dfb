//! Our balances against anvil's, which are read through the contracts' own getters.

use std::collections::BTreeSet;

use alloy_primitives::{Address, U256, hex};
use alloy_sol_types::{SolCall, sol};
use prelaunch_chain::evm::Encoder;
use prelaunch_chain::evm::accounts::{ADMIN, HARVESTER, OUTSIDE, OWNER, POOL_MANAGER, TREASURY, VAULTS};
use prelaunch_chain::{Backend, Chain, Genesis, Op};
use prelaunch_core::TokenId;
use serde_json::{Value, json};

use super::node::{Node, request};
use crate::Result;
use crate::history::Step;

sol! {
    /// Its first field is the vault's ETH.
    function vaults(uint32 id);
    function holdings(uint32 id, address token);
    function balanceOf(address holder);

    interface Claims {
        function balanceOf(address holder, uint256 currency);
    }
}

struct Balance {
    name: String,
    ours: u128,
    request: Value,
}

/// How many balances there are after `steps`, and a line for each that differs.
pub fn compare(node: &Node, genesis: &Genesis, steps: &[Step]) -> Result<(usize, Vec<String>)> {
    let mut chain = Chain::new(Backend::Evm, genesis)?;
    for step in steps {
        chain.advance(step.time);
        chain.execute(&step.op)?;
    }
    let encoder = Encoder::new(genesis)?;
    let tokens =
        Vec::from_iter(TokenId::all(genesis.tokens.len()).map(|token| (token, encoder.token(token))));
    let mut balances = of_vaults(&chain, &tokens, steps);
    balances.extend(eth_totals(&chain));
    balances.extend(tokens.iter().flat_map(|&token| token_totals(&chain, token)));

    let answers = node.call(&balances.iter().map(|balance| balance.request.clone()).collect::<Vec<_>>())?;
    let mut differing = Vec::new();
    for (Balance { name, ours, .. }, answer) in balances.iter().zip(answers) {
        let theirs = first_word(&answer).ok_or_else(|| format!("anvil gave {answer} for {name}"))?;
        if theirs != *ours {
            differing.push(format!("{name}: we have {ours}, and anvil has {theirs}"));
        }
    }
    Ok((balances.len(), differing))
}

/// Each vault's ETH, and every token that it holds or has tried to trade.
fn of_vaults(chain: &Chain, tokens: &[(TokenId, Address)], steps: &[Step]) -> Vec<Balance> {
    let (mut opened, mut traded) = (Vec::new(), BTreeSet::new());
    for step in steps {
        match step.op {
            Op::Open { vault, .. } => opened.push(vault),
            Op::Swap { vault, order } => _ = traded.insert((vault, order.token)),
            Op::Presale { vault, token, .. } => _ = traded.insert((vault, token)),
            _ => {}
        }
    }
    let mut balances = Vec::new();
    for vault in opened {
        let (id, ours) = (vault.0, chain.vault_eth(vault).0);
        balances.push(Balance {
            name: format!("ETH of {vault:?}"),
            ours,
            request: getter(VAULTS, &vaultsCall { id }),
        });
        for &(token, address) in tokens {
            let ours = chain.vault_tokens(vault, token).0;
            if ours > 0 || traded.contains(&(vault, token)) {
                let request = getter(VAULTS, &holdingsCall { id, token: address });
                balances.push(Balance { name: format!("{token:?} of {vault:?}"), ours, request });
            }
        }
    }
    balances
}

fn eth_totals(chain: &Chain) -> impl Iterator<Item = Balance> {
    let books = chain.eth_books();
    let held = |holder: Address| request("eth_getBalance", json!([holder.to_string(), "latest"]));
    let claims = getter(POOL_MANAGER, &Claims::balanceOfCall { holder: ADMIN, currency: U256::ZERO });
    let totals = [
        ("vaults", books.vaults, held(VAULTS)),
        ("pools and fees", books.pools + books.hook_fees, held(POOL_MANAGER)),
        ("hook fees", books.hook_fees, claims),
        ("harvester", books.harvester, held(HARVESTER)),
        ("owners", books.owners, held(OWNER)),
        ("admin", books.admin, held(ADMIN)),
    ];
    totals.into_iter().map(|(name, eth, request)| Balance {
        name: format!("ETH of the {name}"),
        ours: eth.0,
        request,
    })
}

fn token_totals(chain: &Chain, (token, address): (TokenId, Address)) -> [Balance; 5] {
    let books = chain.token_books(token);
    let totals = [
        ("vaults", books.vaults, VAULTS),
        ("pool", books.pools, POOL_MANAGER),
        ("outside holders", books.outside, OUTSIDE),
        ("harvester", books.harvester, HARVESTER),
        ("treasury", books.locked, TREASURY),
    ];
    totals.map(|(name, tokens, holder)| Balance {
        name: format!("{token:?} of the {name}"),
        ours: tokens.0,
        request: getter(address, &balanceOfCall { holder }),
    })
}

fn getter(contract: Address, call: &impl SolCall) -> Value {
    let fields = json!({ "to": contract.to_string(), "input": hex::encode_prefixed(call.abi_encode()) });
    request("eth_call", json!([fields, "latest"]))
}

/// `None` too for the empty answer of an address without code.
fn first_word(answer: &Value) -> Option<u128> {
    let digits = answer.as_str()?.strip_prefix("0x")?;
    u128::from_str_radix(digits.get(..64).unwrap_or(digits), 16).ok()
}
