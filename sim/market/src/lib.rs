//! Internal to prelaunch: the fold from events to market data, portfolios and observations.
//!
//! A [`World`] is a function of the events applied to it and of the time, and of nothing else. So any past
//! [`Observation`] can be rebuilt from a stored run, without the engine. Beside a user's hook the world holds an EVM,
//! since nothing else can say what a swap would fetch.

mod account;
mod board;
mod candles;
mod decider;
mod duty;
mod hooked;
mod memory;
mod observation;
mod prefetch;
mod quotes;
mod shown;
mod snapshot;
mod tape;
mod world;

pub use account::{Account, Claim, Position, Standing, Status};
pub use board::{Board, Row, Stage};
pub use candles::Candle;
pub use decider::Decider;
pub use duty::{Call, Duty, LAUNCH_BUYING};
pub use hooked::{Cost, HookTrial, TokenTrial, try_hook};
pub use memory::Remembered;
pub use observation::{DUST_ETH, Observation};
pub use prefetch::prefetch;
pub use quotes::{Quote, QuoteSheet, Relayed};
pub use shown::{Horizon, Shown};
pub use snapshot::{Horizons, Snapshot, TokenFacts};
pub use world::{JointSale, Purse, Sellers, UnpaidHarvest, World, Worth, signed, to_eth};
