//! A policy: a user's function from observations to actions, both as rows of numbers.

mod action;
mod observation;

use std::collections::BTreeMap;
use std::sync::Arc;

use prelaunch_core::{Answer, VaultId};

pub use action::numeric_action;
pub use observation::Observer;

/// It is given so many rows of an [`Observer`], and gives one row for [`numeric_action`] for each.
pub type PolicyFn = Arc<dyn Fn(Vec<f32>, usize) -> Result<Vec<[f64; 3]>, String> + Send + Sync>;

/// What a policy answered, by vault and decision. Where there is no entry, it observed and said nothing.
pub type Answers = BTreeMap<(VaultId, u32), Answer>;
