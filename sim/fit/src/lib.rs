//! Internal to prelaunch: statistics of a probe's replies, and stand-ins fitted to them.
//!
//! A stand-in makes a few `choices`, each a conditional `logit`. The `catalogue` lists what a choice may depend on, and a
//! `table` holds that for every reply. `search` adds the rules that `scan` proposes, for all prompts at once. The result
//! is a [`JointFit`], which also gives the prompts' `habits` and a `check` of itself.
//!
//! Replies from one vault are alike, so every error here treats the vault, not the reply, as the unit.

mod catalogue;
mod check;
mod choices;
mod example;
mod findings;
mod fit;
mod habits;
mod logit;
mod notebook;
mod pooling;
mod reading;
mod resample;
mod sampled;
mod scan;
mod score;
mod search;
mod sizes;
mod soft_label;
mod table;
mod weights;

pub use check::{CheckStatus, FitCheck};
pub use example::{Example, Examples, Place, QuotedReply, call_words};
pub use findings::{Difference, Gradient, Rates, StateRates, Trend, differences, values};
pub use fit::{JointFit, Support};
pub use habits::Habit;
pub use notebook::Notebook;
pub use reading::{Measure, Reading, State};
pub use sampled::is_outside_sampled;
pub use score::{Gain, Score};
pub use soft_label::{Targets, trade_probability};
pub use weights::WeightChange;
