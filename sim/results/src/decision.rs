//! What a comparison means for shipping: which variants the gates allow, why, and what to run next.

use prelaunch_core::{Metric, named_enum};
use serde::{Deserialize, Serialize};

use crate::Estimate;

/// Its texts hold names that users chose: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// In a sentence or two.
    pub summary: String,
    /// Each variant but the baseline, and the baseline too if a gate judges it.
    pub variants: Vec<VariantDecision>,
    /// The command to run next, and what it would tell.
    pub next: String,
    pub next_because: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VariantDecision {
    pub name: String,
    pub status: DecisionStatus,
    /// Sentences: the gates' findings, then any warning signs, then the cost.
    pub because: Vec<String>,
    /// Metrics that no gate limits, and that moved far in the unwanted direction.
    pub warning_signs: Vec<Metric>,
    /// How much less ETH the measured vaults' owners end a run with than under the baseline.
    pub cost_eth: Option<Estimate>,
}

named_enum! {
    #[non_exhaustive]
    pub enum DecisionStatus {
        /// It keeps every gate.
        Cleared = "cleared",
        /// It breaks a gate.
        Blocked = "blocked",
        /// It breaks none, but a gate is undecided or its runs are invalid.
        NotCleared = "not_cleared",
        NoGates = "no_gates",
    }
}

impl Decision {
    #[doc(hidden)]
    pub fn new(
        summary: String,
        variants: Vec<VariantDecision>,
        (next, next_because): (String, String),
    ) -> Self {
        Self { summary, variants, next, next_because }
    }
}

impl VariantDecision {
    #[doc(hidden)]
    pub fn new(name: &str, status: DecisionStatus) -> Self {
        Self { name: name.to_owned(), status, because: Vec::new(), warning_signs: Vec::new(), cost_eth: None }
    }

    /// Such as `cleared, with a warning sign`.
    #[doc(hidden)]
    pub fn standing(&self) -> String {
        let status = match self.status {
            DecisionStatus::Cleared => "cleared",
            DecisionStatus::Blocked => "blocked",
            DecisionStatus::NotCleared => "not yet cleared",
            DecisionStatus::NoGates => "no gates",
        };
        match self.warning_signs.len() {
            _ if self.status == DecisionStatus::Blocked => status.to_owned(),
            0 => status.to_owned(),
            1 => format!("{status}, with a warning sign"),
            _ => format!("{status}, with warning signs"),
        }
    }
}
