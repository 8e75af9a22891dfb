//! Internal to prelaunch: executes operations on revm, or natively.
//!
//! The two [`Backend`]s give the same receipts, refusals and balances, to the wei. Only the EVM can run a user's hook.

mod books;
mod chain;
mod error;
pub mod evm;
mod native;
mod op;

pub use books::{EthBooks, TokenBooks};
pub use chain::{Backend, Chain};
pub use error::{ChainError, HookError, Refusal};
pub use evm::{DryRun, Traded};
pub use op::{Op, Receipt};
pub use prelaunch_contracts::LICENCE_NOTICE;
pub use prelaunch_pool::{Genesis, Listing};
