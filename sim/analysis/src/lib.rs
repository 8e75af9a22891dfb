//! Internal to prelaunch: metrics folded from events, and their comparison between variants.
//!
//! A [`Meter`] turns one run's events into [`Measures`], and [`compare`] judges the measures of variants that
//! ran on the same seeds. `docs/reference/metrics.md` has the definitions.

mod comparison;
mod denominators;
mod labels;
mod measures;
mod meter;
pub mod timeline;

pub use comparison::{
    Arm, Column, Effect, Family, FitBasis, PairEffect, Refits, Run, StrategyChange, StrategyResult, Support,
    WHOLE_MARKET, between_variants, by_strategy, compare, compare_on, too_many_invalid,
};
pub use denominators::{Denominators, Range};
pub use labels::LabelCounts;
pub use measures::{BotMeasures, Metrics, Outcomes, StrategyMeasures, WindowCohort, WindowMeasures};
pub use measures::{ByLevel, CohortMeasures, Distribution, Distributions, Harvest, LevelMeasures, Measures};
pub use meter::{Meter, Series};
