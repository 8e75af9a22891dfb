//! The transactions of a stored run.

use std::path::Path;

use prelaunch_chain::Op;
use prelaunch_chain::evm::{Encoder, Transaction};
use prelaunch_core::{Decision, EventKind, Outcome, Time};
use prelaunch_store::read_events;

use crate::Result;

/// One operation, and how it ended in the run.
pub struct Step {
    pub op: Op,
    pub time: Time,
    /// Only a launch on a user's hook has more than one.
    pub transactions: Vec<Transaction>,
    pub succeeded: bool,
}

impl Step {
    pub fn is_settled_swap(&self) -> bool {
        self.succeeded && matches!(self.op, Op::Swap { .. })
    }
}

/// The first `most` of them, reverted ones included.
pub fn read(events: &Path, encoder: &Encoder, most: usize) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for event in read_events(events)? {
        let event = event?;
        let Some(op) = Op::of(&event) else { continue };
        let reverted =
            matches!(event.kind, EventKind::Decision(Decision { outcome: Outcome::Reverted(..), .. }));
        steps.push(Step {
            op,
            time: event.time,
            transactions: encoder.encode(&op, event.time)?,
            succeeded: !reverted,
        });
        if steps.len() == most {
            break;
        }
    }
    Ok(steps)
}

/// Each with whether it succeeded.
pub fn transactions(steps: &[Step]) -> impl Iterator<Item = (&Transaction, bool)> {
    steps.iter().flat_map(|step| step.transactions.iter().map(|transaction| (transaction, step.succeeded)))
}
