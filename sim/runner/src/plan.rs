//! `plan`: what a comparison would cost, and what it could show.

use std::path::Path;

pub use prelaunch_plan::{BudgetOutlook, BudgetPlan, DetectableEffect, ModelPlan, Plan, PlanQuery, Trial};

use crate::{Error, Options};

/// Plans `compare`, or `run` for a scenario with one variant. See [`Plan::check`] for whether it can go ahead.
pub fn plan(scenario: &Path, query: &PlanQuery, options: &Options) -> Result<Plan, Error> {
    prelaunch_plan::plan(scenario, query, options)
}
