//! Internal to prelaunch: the event queue, guards, and the order and harvest protocol.
//!
//! Events have one total order: by time, then phase, then sequence. The phases of a second are the opening of
//! the market, owners, harvests, launches, answers, snipers, the block, a late halt, the check of the books, and last the
//! polls. Within a block the order comes from the seed, never from vault ids.
//!
//! The engine never calls a model. It shows its [`Host`] each poll, runs on, and stops with
//! [`Stop::Waiting`] only when an answer that it lacks falls due.

mod books;
mod bots;
mod bug;
mod decisions;
mod engine;
mod guards;
mod harvests;
mod owners;
mod population;
pub mod protocol;
mod queue;
mod roster;

pub use bug::Bug;
pub use engine::{Engine, Host, Policy, Poll, Stop, Ticket};
pub use roster::poll_offset;
