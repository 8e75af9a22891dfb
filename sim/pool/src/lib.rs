//! Internal to prelaunch: what a market opens with, and the arithmetic of a Uniswap V4 pool with our fee hook, exact
//! to the wei.
//!
//! The tests of `prelaunch-chain` hold it against the real PoolManager.

mod curve;
mod decimal;
mod depth;
mod fees;
mod genesis;
pub mod hook;
mod opening;
mod pool;

pub use curve::{Position, price_at_tick};
pub use depth::Depth;
pub use fees::{FeeSchedule, Fees, LaunchFee};
pub use genesis::{Genesis, Listing};
pub use opening::{Layout, Range};
pub use pool::{FeeGrowth, Pool};
