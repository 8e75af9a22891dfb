//! What a result keeps of a scenario's own metrics, so that it can be read without the scenario.

use prelaunch_core::{Metric, named_enum};
use prelaunch_scenario::{CustomKind, CustomMetric, Scenario};
use serde::{Deserialize, Serialize};

/// One of a scenario's own metrics or labels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Definition {
    pub metric: Metric,
    pub kind: DefinitionKind,
    /// It comes from a user: escape it wherever it is shown.
    pub meaning: String,
    pub higher_is_better: bool,
}

named_enum! {
    #[non_exhaustive]
    pub enum DefinitionKind {
        Share = "share",
        Mean = "mean",
        Label = "label",
    }
}

impl Definition {
    #[doc(hidden)]
    pub fn all(scenario: &Scenario) -> Vec<Self> {
        scenario.custom.iter().map(Self::of).collect()
    }

    fn of(custom: &CustomMetric) -> Self {
        let (kind, what) = match &custom.kind {
            CustomKind::Share(holds) => (DefinitionKind::Share, format!("Decisions where {}", holds.text)),
            CustomKind::Mean(number) => (DefinitionKind::Mean, format!("The mean of {}", number.text)),
            CustomKind::Matches(pattern) => {
                (DefinitionKind::Label, format!("Notes that match {}", pattern.text))
            }
            CustomKind::Ask { question, judge } => {
                (DefinitionKind::Label, format!("Notes to which the model {judge} says yes: {question}"))
            }
        };
        let among =
            custom.of.as_ref().map(|of| format!(", among decisions where {}", of.text)).unwrap_or_default();
        Self {
            metric: custom.metric,
            kind,
            meaning: what + &among,
            higher_is_better: custom.higher_is_better,
        }
    }
}
