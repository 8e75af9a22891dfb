//! revm itself.

use std::cell::RefCell;
use std::convert::Infallible;
use std::mem;

use alloy_primitives::{Bytes, U256};
use revm::context::TxEnv;
use revm::context::result::{EVMError, ExecutionResult};
use revm::handler::{MainnetContext, MainnetEvm};
use revm::primitives::hardfork::SpecId;
use revm::state::{AccountInfo, Bytecode};
use revm::{Context, ExecuteCommitEvm, MainBuilder, MainContext};

use super::state::State;
use super::{Encoder, Transaction, accounts, decode};
use crate::{ChainError, Refusal};

type Machine = MainnetEvm<MainnetContext<State>>;
pub(super) type Outcome = Result<ExecutionResult, EVMError<Infallible>>;

/// One revm instance with nothing around it: the floor that the simulator's speed is measured against.
pub struct BareEvm {
    machine: Machine,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    pub succeeded: bool,
    /// After refunds, as a node's receipt has it.
    pub gas: u64,
    /// What was returned, or the data of the revert.
    pub output: Bytes,
}

impl BareEvm {
    /// Deploys the genesis.
    pub fn new(encoder: &Encoder) -> Result<Self, ChainError> {
        Ok(Self { machine: machine(super::deploy(encoder)?) })
    }

    /// Executes and commits, and decodes nothing. It is an error only if no node would accept the transaction.
    pub fn send(&mut self, transaction: &Transaction) -> Result<Sent, ChainError> {
        let result =
            commit(&mut self.machine, transaction).map_err(|error| ChainError::Evm(error.to_string()))?;
        let (succeeded, gas) = (result.is_success(), result.tx_gas_used());
        Ok(Sent { succeeded, gas, output: result.into_output().unwrap_or_default() })
    }
}

impl Sent {
    pub fn refusal(&self) -> Option<Refusal> {
        if self.succeeded { None } else { decode::refusal(&self.output) }
    }
}

/// All that exists before the first transaction.
pub(super) fn first_state(encoder: &Encoder) -> State {
    let mut state = State::default();
    for (address, eth) in accounts::FUNDS {
        state.set_account(address, AccountInfo::from_balance(U256::from(eth.0)));
    }
    if let Some((address, code)) = encoder.placed_code() {
        state.set_account(address, AccountInfo::default().with_code(Bytecode::new_raw(code)));
    }
    state
}

/// Executes on a machine that the thread keeps, because one is costly to build and neither `Clone` nor `Send`.
/// Nothing but its buffers outlives a transaction.
pub(super) fn transact(world: &mut State, transaction: &Transaction) -> Outcome {
    thread_local! {
        static MACHINE: RefCell<Machine> = RefCell::new(machine(State::default()));
    }
    MACHINE.with_borrow_mut(|machine| {
        mem::swap(&mut machine.ctx.journaled_state.database, world);
        let outcome = commit(machine, transaction);
        mem::swap(&mut machine.ctx.journaled_state.database, world);
        outcome
    })
}

fn machine(world: State) -> Machine {
    Context::mainnet()
        .with_db(world)
        .modify_cfg_chained(|config| {
            config.set_spec_and_mainnet_gas_params(SpecId::CANCUN);
            config.disable_nonce_check = true;
        })
        .build_mainnet()
}

fn commit(machine: &mut Machine, transaction: &Transaction) -> Outcome {
    let block = &mut machine.ctx.block;
    (block.number, block.timestamp) =
        (U256::from(transaction.block.number), U256::from(transaction.block.timestamp));
    machine.transact_commit(TxEnv {
        caller: transaction.from,
        kind: transaction.to.into(),
        value: U256::from(transaction.value.0),
        data: transaction.data.clone(),
        gas_limit: Transaction::GAS_LIMIT,
        ..TxEnv::default()
    })
}
