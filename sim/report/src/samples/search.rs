//! Finds a few of a model's decisions in a run's trace, with a bound on how much is read.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_analysis::timeline::SampleTrade;
use prelaunch_core::{Metric, Span};
use prelaunch_project::Error;
use prelaunch_results::{StoredRun, TraceRow, trace};
use prelaunch_words::glossary::{Glossary, label_title};

use crate::sharing;

/// For one page. A model's decision costs far more to read than a surrogate's, since it comes with its prompt.
const MOST_DECISIONS: f64 = 1_500_000.0;
const MOST_REPLIES: usize = 10_000;
const EACH_TOPIC: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Label(Metric),
    Invalid,
    Refused,
    Settled,
    Observed,
}

pub type Topics = BTreeMap<Topic, Vec<TraceRow>>;

#[derive(Default)]
pub struct Found {
    /// In the order in which they were asked for.
    pub cohorts: Vec<(String, Topics)>,
    /// The trades that were asked for, by vault and number.
    pub trades: BTreeMap<(String, u32), TraceRow>,
    /// Prose: why samples may be missing.
    pub shortfall: Option<String>,
}

/// `cohorts` are a model's. The run is one of `runs` on its page, and has its share of the bounds.
pub fn search<'a>(
    run: &StoredRun,
    cohorts: &[&str],
    trades: impl Iterator<Item = &'a SampleTrade>,
    runs: usize,
) -> Found {
    let trades = trades.filter(|trade| trade.by_model);
    let trades: BTreeSet<_> =
        trades.filter_map(|trade| Some((run.scenario.vault_name(trade.vault)?, trade.number))).collect();
    let topics =
        |&name: &&str| (name.to_owned(), Topic::present(run, name).map(|it| (it, Vec::new())).collect());
    let mut found = Found { cohorts: cohorts.iter().map(topics).collect(), ..Found::default() };
    if !cohorts.is_empty() || !trades.is_empty() {
        found.shortfall = match found.read(run, trades, runs) {
            Ok(None) => None,
            Ok(Some(read)) => Some(format!(
                "Only the first {read} was searched for samples. `prelaunch trace` has the rest."
            )),
            Err(error) => Some(format!("Samples are missing: {}", sharing::message(&error, &[run]))),
        };
    }
    found
}

fn cohort_of(vault: &str) -> &str {
    vault.rsplit_once('/').map_or(vault, |(cohort, _)| cohort)
}

impl Found {
    /// Gives how far it came, if the bound stopped it.
    fn read(
        &mut self,
        run: &StoredRun,
        mut trades: BTreeSet<(String, u32)>,
        runs: usize,
    ) -> Result<Option<Span>, Error> {
        let traders = trades.iter().map(|(vault, _)| cohort_of(vault));
        let wanted: BTreeSet<&str> =
            self.cohorts.iter().map(|(name, _)| name.as_str()).chain(traders).collect();
        let rows = trace(&run.folder, wanted.first().copied().filter(|_| wanted.len() == 1), false)?;
        // The trace skips other cohorts' decisions unseen, so their number is reckoned from the time.
        let each_second = run.summary.measures.decisions as f64 / f64::from(run.summary.duration.max(1));
        let mut replies = 0;
        for row in rows {
            let row = row?;
            if each_second * f64::from(row.time) > MOST_DECISIONS / runs as f64
                || replies >= MOST_REPLIES / runs
            {
                return Ok(Some(Span(row.time)));
            }
            if row.agent == "llm" {
                replies += 1;
                self.offer(&row);
                self.trades.extend(trades.take(&(row.vault.clone(), row.number)).map(|trade| (trade, row)));
                let mut topics = self.cohorts.iter().flat_map(|(_, topics)| topics.values());
                if trades.is_empty() && topics.all(|rows| rows.len() == EACH_TOPIC) {
                    break;
                }
            }
        }
        Ok(None)
    }

    /// A repeat of a note that is kept already would teach the reader nothing.
    fn offer(&mut self, row: &TraceRow) {
        let own = self.cohorts.iter_mut().filter(|(name, _)| name == cohort_of(&row.vault));
        for (_, rows) in own.flat_map(|(_, topics)| topics).filter(|(topic, _)| topic.covers(row)) {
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

    /// Those that the summary says this cohort has, so that the search knows when it is done.
    fn present(run: &StoredRun, cohort: &str) -> impl Iterator<Item = Self> {
        run.summary.measures.cohorts.get(cohort).into_iter().flat_map(|cohort| {
            let labels = Glossary(&run.summary.definitions)
                .labels()
                .filter(|&label| cohort.metrics.get(label) > Some(0.0));
            let all = cohort.outcomes;
            let outcomes = [
                (Self::Invalid, all.invalid_reply),
                (Self::Refused, all.rejected + all.reverted),
                (Self::Settled, all.settled),
                (Self::Observed, all.observed),
            ];
            let outcomes = outcomes.into_iter().filter_map(|(topic, count)| (count > 0).then_some(topic));
            labels.map(Self::Label).chain(outcomes)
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
