//! The backend that executes the contracts, and the means to replay its transactions elsewhere.

pub mod accounts;
mod decode;
mod dry_run;
mod encode;
mod hook;
mod machine;
mod state;
mod storage;

use std::collections::BTreeSet;
use std::sync::Arc;

use alloy_primitives::Address;
use prelaunch_core::{Span, Time};

use self::decode::Ended;
pub use self::dry_run::{DryRun, Traded};
pub use self::encode::{Block, Encoder, Transaction};
pub use self::machine::{BareEvm, Sent};
use self::state::{Draft, State};
use crate::{ChainError, Genesis, Op, Receipt};

#[derive(Clone)]
pub(crate) struct Evm {
    state: State,
    encoder: Arc<Encoder>,
    /// Beside a user's hook: everyone who has been sent a token.
    holders: BTreeSet<Address>,
    rehearsed: Option<((Op, Time), Receipt, Draft)>,
}

impl Evm {
    pub(crate) fn new(genesis: &Genesis) -> Result<Self, ChainError> {
        let encoder = Arc::new(Encoder::new(genesis)?);
        Ok(Self { state: deploy(&encoder)?, encoder, holders: BTreeSet::new(), rehearsed: None })
    }

    pub(crate) fn keep_past(&mut self, keep: Span) {
        self.state.keep = keep;
    }

    pub(crate) fn last_change(&self) -> Time {
        self.state.now
    }

    pub(crate) fn hook_address(&self) -> Address {
        self.encoder.wiring().hook
    }

    pub(crate) fn execute(&mut self, op: &Op, now: Time) -> Result<Receipt, ChainError> {
        self.state.now = now;
        if self.encoder.hook.is_none() {
            return self.send(op, now);
        }
        // A launch is then several transactions, of which all must count or none.
        if self.rehearsed.as_ref().is_none_or(|(rehearsed, ..)| *rehearsed != (*op, now)) {
            self.rehearse(op, now)?;
        }
        let (_, receipt, draft) = self.rehearsed.take().expect("it was rehearsed");
        self.state.accept(draft);
        Ok(receipt)
    }

    pub(crate) fn rehearse(&mut self, op: &Op, now: Time) -> Result<Receipt, ChainError> {
        self.state.draft = Some(Draft::on(Time::NEVER));
        let (receipt, draft) = (self.send(op, now), self.state.draft.take());
        self.rehearsed = receipt.clone().ok().zip(draft).map(|(receipt, draft)| ((*op, now), receipt, draft));
        receipt
    }

    fn send(&mut self, op: &Op, now: Time) -> Result<Receipt, ChainError> {
        let mut receipt = Receipt::Done;
        for transaction in self.encoder.encode(op, now)? {
            let outcome = machine::transact(&mut self.state, &transaction);
            if self.encoder.hook.is_some() {
                self.holders.extend(decode::recipients(&outcome));
            }
            receipt = match decode::ended(op, &transaction, &outcome, &self.encoder) {
                Some(Ended::Well(receipt, _)) => receipt,
                Some(Ended::Refused(refusal)) => refusal.receipt_for(op)?,
                Some(Ended::ByHook(error)) if matches!(op, Op::Swap { .. } | Op::Buyback { .. }) => {
                    Receipt::RevertedByHook(error)
                }
                Some(Ended::ByHook(error)) => return Err(self.encoder.hook_fault(op, &transaction, &error)),
                None => return Err(ChainError::Evm(format!("{op:?} ended in {outcome:?}"))),
            };
        }
        Ok(receipt)
    }
}

fn deploy(encoder: &Encoder) -> Result<State, ChainError> {
    let mut state = machine::first_state(encoder);
    for transaction in encoder.deployment() {
        match (machine::transact(&mut state, &transaction), &encoder.hook) {
            (Ok(result), _) if result.is_success() => {}
            (outcome, Some(hook)) if transaction.key.is_some() => {
                return Err(hook.fault(&transaction, &outcome, encoder));
            }
            (outcome, _) => return Err(ChainError::Evm(format!("a deployment ended in {outcome:?}"))),
        }
    }
    encoder.hook.as_ref().map_or(Ok(()), |hook| hook.check_flags(&mut state))?;
    Ok(state)
}
