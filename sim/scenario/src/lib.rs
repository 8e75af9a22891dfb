//! Internal to prelaunch: TOML to a validated scenario.
//!
//! Each layer (a file, a variant, a `--set`) is parsed into a tree that remembers where everything was written
//! (`source`). The trees are merged in order (`study`), and the result is read (`read`) into the types of `tables`,
//! where every key is declared. `keys` explains how to add one.

pub mod limits;
pub mod schema;

mod error;
mod grid;
mod kept;
mod keys;
mod randomize;
mod ranges;
mod read;
#[cfg(test)]
mod reference;
mod resolved;
mod seats;
mod secrets;
mod source;
mod stress;
mod study;
mod suggest;
mod tables;
mod text;
mod unread;

pub use error::ScenarioError;
pub use grid::{Axis, Cell, Grid};
pub use kept::KeptFiles;
pub use randomize::{Drawn, Randomized};
pub use seats::{LEARNER, Seat};
pub use source::set_value;
pub use stress::{Factor, Place, Situation, Space};
pub use study::{Study, Variant};
pub use suggest::{nearest, suggestion};
pub use tables::agent::{Agent, AgentKind, Memory, MemoryFilter, ModelAgent, Sampling};
pub use tables::bot::{Bot, BotKind, Sniping};
pub use tables::cohort::{Cohort, PollOffset, RowOrder};
pub use tables::custom::{CustomKind, CustomMetric, Expression};
pub use tables::experiment::Experiment;
pub use tables::funding::{Deposit, Presale};
pub use tables::gate::{Bound, Gate};
pub use tables::harvest::HarvestPlan;
pub use tables::hook::to_json as artefact_json;
pub use tables::market::{LaunchCap, Market};
pub use tables::model::own_tools::{AmountUnit, OwnTools, ToolMapping, ToolMeaning, argument};
pub use tables::model::price::{Money, Price};
pub use tables::model::program::Program;
pub use tables::model::{ApiKind, Model, ReplyMode, TokenLimitField};
pub use tables::owner_action::{TimedAct, TimedOwnerAction};
pub use tables::owner_file::{OwnerFile, OwnerRow};
pub use tables::owners::{Owners, PauseHabit, Recurring, Stay, Wave};
pub use tables::quotes::{Quotes, RateLimit};
pub use tables::rollout::{Rollout, Wording};
pub use tables::rule::Rule;
pub use tables::scenario::{Scenario, Trace};
pub use tables::script::ScriptStep;
pub use tables::strategy::{Priority, Strategy};
pub use tables::timing::Timing;
pub use tables::token::Token;
pub use tables::weights::Weight;
pub use tables::window::{Window, WindowSpan};
pub use text::{TextError, TextFault, read_text};
