//! Which rows of a comparison's owners' texts are worth showing.

use std::collections::BTreeSet;

use prelaunch_analysis::{StrategyChange, StrategyResult};
use prelaunch_scenario::AgentKind;

use super::Comparison;

impl Comparison {
    /// Those of `rows` that differ from the baseline, in a cohort whose agents read their owners' texts.
    #[doc(hidden)]
    pub fn changed<'a>(&self, rows: &'a [StrategyResult]) -> Vec<(&'a StrategyResult, StrategyChange)> {
        let read = rows.iter().filter(|row| self.reads_texts(row));
        read.filter_map(|row| Some((row, row.change.filter(|change| change.difference != 0.0)?))).collect()
    }

    /// Why some cohorts' rows are not shown.
    #[doc(hidden)]
    pub fn unread_texts(&self) -> Option<String> {
        let unread = self.strategies.iter().filter(|row| !self.reads_texts(row));
        let cohorts = Vec::from_iter(BTreeSet::from_iter(unread.map(|row| format!("`{}`", row.cohort))));
        (!cohorts.is_empty()).then(|| {
            format!(
                "No model reads the owners' texts in {}, so their rows say nothing of any text and are not shown. That needs \
                 `agent = \"llm\"`.",
                cohorts.join(", ")
            )
        })
    }

    fn reads_texts(&self, row: &StrategyResult) -> bool {
        let source = self.agents.get(&row.variant).and_then(|cohorts| cohorts.get(&row.cohort));
        source.is_some_and(|source| source.kind == AgentKind::Llm.name())
    }
}
