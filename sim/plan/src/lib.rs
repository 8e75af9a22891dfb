//! Internal to prelaunch: what an experiment would send, cost and show, found by dry runs before anything is spent.

mod plan;
mod prompt;
mod size;

pub use plan::{BudgetOutlook, BudgetPlan, DetectableEffect, ModelPlan, Plan, PlanQuery, Trial, plan};
pub use prompt::{PromptDiff, PromptQuery, PromptView, prompt};
