//! `run`, `compare` and `trace`, through the real binary.

mod bots;
mod digests;
#[path = "../harness/mod.rs"]
mod harness;
mod hooks;
mod liquidity;
mod money;
mod output;
mod pilot;
mod replies;
mod resume;
mod wording;
