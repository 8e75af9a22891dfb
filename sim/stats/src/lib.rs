//! Internal to prelaunch: the estimator and the verdict rule.
//!
//! Every interval and p-value is an [`IntervalEstimate`]. Only its standard error depends on the data: it comes from
//! [seeds or refits](estimate_difference), or from replies [`clustered`] by vault. Every verdict then comes from
//! [`judge_family`] or, against limits, from [`Containment`]. Effects, probes' differences, gates and rankings are
//! views of these.

pub mod clustered;
mod estimate;
mod moments;
mod parts;
mod power;
mod seeds;
mod verdict;

pub use estimate::{ALPHA, IntervalEstimate, critical_z, unseen_rate};
pub use moments::{mean, standard_deviation, weighted_mean};
pub use parts::{ErrorParts, Resampled};
pub use power::{detectable_effect, pairs_needed};
pub use seeds::{Spread, error_parts, estimate_difference, estimate_level, has_spread, paired_differences};
pub use verdict::{Containment, Evidence, Judgement, Verdict, holm, judge_family};
