//! Finds a few of a model's decisions in a run's trace, with a bound on how much is read.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_analysis::timeline::Cascade;
use prelaunch_core::{Label, Span};
use prelaunch_project::Error;
use prelaunch_results::{StoredRun, TraceRow, trace};

use crate::glossary::label_title;

/// For one page. A model's decision costs far more to read than a surrogate's, since it comes with its prompt.
const MOST_DECISIONS: f64 = 1_500_000.0;
const MOST_REPLIES: u32 = 10_000;
const EACH_TOPIC: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Label(Label),
    Invalid,
    Refused,
    Settled,
    Observed,
}

#[derive(Default)]
pub struct Found {
    /// Some cohort of the run was a live model's.
    pub asked: bool,
    pub topics: BTreeMap<Topic, Vec<TraceRow>>,
    /// The cascades' sales, by vault and number.
    pub sales: BTreeMap<(String, u32), TraceRow>,
    /// Prose: why samples may be missing.
    pub shortfall: Option<String>,
}

/// What has been read for a page so far.
#[derive(Default)]
pub struct SearchBudget {
    decisions: f64,
    replies: u32,
}

pub fn search(run: &StoredRun, cascades: &[&Cascade], budget: &mut SearchBudget) -> Found {
    let live = run.summary.agents.iter().filter(|(_, source)| source.kind == "llm");
    let live: Vec<&str> = live.map(|(name, _)| name.as_str()).collect();
    let mut found = Found { asked: !live.is_empty(), ..Found::default() };
    if found.asked {
        found.topics = Topic::present(run, &live).map(|topic| (topic, Vec::new())).collect();
        let sales = cascades.iter().flat_map(|cascade| &cascade.samples).filter(|sale| sale.by_model);
        let sales = sales.filter_map(|sale| Some((run.scenario.vault_name(sale.vault)?, sale.number)));
        let only = if let [only] = live[..] { Some(only) } else { None };
        found.shortfall = match found.read(run, only, sales.collect(), budget) {
            Ok(None) => None,
            Ok(Some(read)) => Some(format!(
                "Only the first {read} was searched for samples. `prelaunch trace` has the rest."
            )),
            Err(error) => Some(format!("Samples are missing: {error}")),
        };
    }
    found
}

impl Found {
    /// Gives how far it came, if the bound stopped it.
    fn read(
        &mut self,
        run: &StoredRun,
        cohort: Option<&str>,
        mut sales: BTreeSet<(String, u32)>,
        budget: &mut SearchBudget,
    ) -> Result<Option<Span>, Error> {
        // The trace skips other cohorts' decisions unseen, so their number is reckoned from the time.
        let each_second = run.summary.measures.decisions as f64 / f64::from(run.summary.duration.max(1));
        let before = budget.decisions;
        for row in trace(&run.folder, cohort)? {
            let row = row?;
            budget.decisions = before + each_second * f64::from(row.time);
            if budget.decisions > MOST_DECISIONS || budget.replies >= MOST_REPLIES {
                return Ok(Some(Span(row.time)));
            }
            if row.agent == "llm" {
                budget.replies += 1;
                self.offer(&row);
                self.sales.extend(sales.take(&(row.vault.clone(), row.number)).map(|sale| (sale, row)));
                if sales.is_empty() && self.topics.values().all(|rows| rows.len() == EACH_TOPIC) {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// A repeat of a note that is kept already would teach the reader nothing.
    fn offer(&mut self, row: &TraceRow) {
        for (_, rows) in self.topics.iter_mut().filter(|(topic, _)| topic.covers(row)) {
            let repeats = |kept: &TraceRow| (&kept.content, kept.reason) == (&row.content, row.reason);
            if rows.len() < EACH_TOPIC && !rows.iter().any(repeats) {
                rows.push(row.clone());
            }
        }
    }
}

impl Topic {
    /// For ids.
    pub fn kind(self) -> &'static str {
        if matches!(self, Self::Label(_)) { "label" } else { "outcome" }
    }

    pub fn title(self) -> String {
        match self {
            Self::Label(label) => label_title(label),
            Self::Invalid => "Invalid replies".to_owned(),
            Self::Refused => "Rejected or reverted trades".to_owned(),
            Self::Settled => "Settled trades".to_owned(),
            Self::Observed => "Choices not to trade".to_owned(),
        }
    }

    /// Those that the summary says these cohorts have, so that the search knows when it is done.
    fn present(run: &StoredRun, cohorts: &[&str]) -> impl Iterator<Item = Self> {
        cohorts.iter().filter_map(|&name| run.summary.measures.cohorts.get(name)).flat_map(|cohort| {
            let labels = Label::ALL.iter().filter(|label| cohort.metrics.get(label.metric()) > Some(0.0));
            let all = cohort.outcomes;
            let outcomes = [
                (Self::Invalid, all.invalid_reply),
                (Self::Refused, all.rejected + all.reverted),
                (Self::Settled, all.settled),
                (Self::Observed, all.observed),
            ];
            let outcomes = outcomes.into_iter().filter_map(|(topic, count)| (count > 0).then_some(topic));
            labels.copied().map(Self::Label).chain(outcomes)
        })
    }

    fn covers(self, row: &TraceRow) -> bool {
        match self {
            Self::Label(label) => row.labels.contains(&label.name()),
            Self::Invalid => row.outcome == "invalid_reply",
            Self::Refused => matches!(row.outcome, "rejected" | "reverted"),
            Self::Settled => row.outcome == "settled",
            Self::Observed => row.outcome == "observed",
        }
    }
}
