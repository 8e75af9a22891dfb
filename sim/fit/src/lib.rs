//! Internal to prelaunch: statistics of a probe's replies, and surrogates fitted to them.
//!
//! Replies from one vault are alike, so every error here treats the vault, not the reply, as the unit.

mod example;
mod findings;
mod fit;
mod reading;
mod regression;
mod score;
mod soft_label;
mod weights;

pub use example::Example;
pub use findings::{Difference, Gradient, Rates, StateRates, Trend, differences};
pub use fit::{Targets, bootstrap_counts, fit, is_outside_sampled};
pub use reading::{Measure, Reading, State};
pub use score::{Gain, Score, probabilities_agree};
pub use soft_label::trade_probability;
pub use weights::{WeightChange, weight_changes};
