//! `probe`, `fit` and fitted agents, through the real binary.

mod errors;
mod fitted;
mod habits;
#[path = "../harness/mod.rs"]
mod harness;
mod market;
mod probe;
