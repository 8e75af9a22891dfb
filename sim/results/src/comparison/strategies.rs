//! Which rows of a comparison's owners' texts are worth showing.

use prelaunch_analysis::{StrategyChange, StrategyResult};
use prelaunch_scenario::AgentKind;

use super::Comparison;
use crate::AgentSource;

impl Comparison {
    /// Those of `rows` that differ from the baseline, in a cohort whose agents read their owners' texts.
    #[doc(hidden)]
    pub fn changed<'a>(&self, rows: &'a [StrategyResult]) -> Vec<(&'a StrategyResult, StrategyChange)> {
        let read = rows.iter().filter(|row| self.reads_texts(row));
        read.filter_map(|row| Some((row, row.change.filter(|change| change.difference != 0.0)?))).collect()
    }

    /// What a reader of those rows must know of the agents behind them.
    #[doc(hidden)]
    pub fn about_texts(&self) -> Option<&'static str> {
        let has = |kind: AgentKind| {
            self.strategies.iter().filter_map(|row| self.source(row)).any(|it| it.kind == kind.name())
        };
        if has(AgentKind::Fitted) {
            return Some(
                "A stand-in follows an owner's text only where its fit found a habit of it, and these rows leave out the \
                 fit's error. To tell rare texts apart, use `agent = \"llm\"`.",
            );
        }
        let is_unread =
            !self.strategies.is_empty() && !self.strategies.iter().any(|row| self.reads_texts(row));
        is_unread.then_some(
            "No model reads the owners' texts here, so there is nothing to say of any one of them.",
        )
    }

    fn reads_texts(&self, row: &StrategyResult) -> bool {
        self.source(row).is_some_and(|source| source.model.is_some())
    }

    fn source(&self, row: &StrategyResult) -> Option<&AgentSource> {
        self.agents.get(&row.variant)?.get(&row.cohort)
    }
}
