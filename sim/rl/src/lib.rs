//! Internal to prelaunch: rewards, environments and data sets for reinforcement learning.

pub mod chat;
pub mod conduct;
pub mod env;
pub mod export;
pub mod fork;
mod rerun;
pub mod reward;
