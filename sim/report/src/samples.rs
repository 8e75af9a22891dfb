//! The decisions behind a cascade or a label, within a bound on the page's size.

mod decision;
mod search;

use std::collections::BTreeMap;

use prelaunch_analysis::timeline::{Cascade, Timeline};
use prelaunch_core::{Label, Metric};
use prelaunch_results::StoredRun;
use prelaunch_scenario::AgentKind;
use serde::Serialize;

use self::search::{Topic, Topics};
use crate::figures::{Unit, change, count};
use crate::glossary::{label_title, term};
use crate::page::{Badge, Block, Cell};

pub const ABOUT_LABELS: &str = "Fixed rules label a model's notes with known failures. One label can be wrong, so \
    click through and read the decisions behind it.";

/// For all of a page's quotations, once they are escaped.
const MOST_BYTES: usize = 2_000_000;
const MOST_PROMPT_CHARS: usize = 60_000;
const MOST_QUOTED_CHARS: usize = 4_000;
/// Of one run.
const MOST_COHORTS: usize = 8;

/// One decision, step by step.
#[derive(Serialize)]
pub struct Sample {
    pub title: String,
    pub badges: Vec<Badge>,
    pub steps: Vec<(&'static str, Vec<Passage>)>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "form", rename_all = "snake_case")]
pub enum Passage {
    /// The report's own words.
    Told { text: String },
    /// A model's or a user's.
    Quoted { text: String },
    /// A message of a prompt, folded away.
    Long { id: usize, summary: String, text: String },
    /// A link to the same message in an earlier sample.
    Again { id: usize, summary: String },
}

/// One for each page. Its runs, and their cohorts, share the page's bounds, so that the first cannot crowd out the rest.
pub struct Sampler {
    runs: usize,
    runs_done: usize,
    /// How far `spent_bytes` may go for now.
    most_bytes: usize,
    /// With the id of each.
    shown: BTreeMap<String, usize>,
    spent_bytes: usize,
    folds: usize,
}

pub struct RunSamples {
    /// The table of labels, and folds of a model's decisions. Empty where no model decided.
    pub words: Vec<Block>,
    pub cascades: Vec<Block>,
    /// The fold of each cascade that is shown.
    pub cascade_ids: Vec<String>,
}

/// The cohorts whose decisions a model made, in the order of their names.
pub fn model_cohorts(run: &StoredRun) -> Vec<&str> {
    let live = run.summary.agents.iter().filter(|(_, source)| source.kind == AgentKind::Llm.name());
    live.map(|(name, _)| name.as_str()).collect()
}

impl Default for Sampler {
    fn default() -> Self {
        Self::for_runs(1)
    }
}

impl Sampler {
    pub fn for_runs(runs: usize) -> Self {
        Self { runs, runs_done: 0, most_bytes: MOST_BYTES, shown: BTreeMap::new(), spent_bytes: 0, folds: 0 }
    }

    /// Lets the quotations so far, and those that follow, fill this share of the page.
    pub fn allow(&mut self, share: f64) {
        self.most_bytes = (MOST_BYTES as f64 * share) as usize;
    }

    /// Shows the words of these of its [`model_cohorts`], and no more than `most_cascades` cascades, in time order.
    pub fn of_run(
        &mut self,
        run: &StoredRun,
        cohorts: &[&str],
        timeline: Option<&Timeline>,
        most_cascades: usize,
    ) -> RunSamples {
        let mut shown: Vec<&Cascade> = timeline.iter().flat_map(|timeline| &timeline.cascades).collect();
        shown.sort_by(|a, b| a.precedence(b));
        shown.truncate(most_cascades);
        shown.sort_by_key(|cascade| (cascade.to, cascade.token));
        let (cohorts, others) = cohorts.split_at(cohorts.len().min(MOST_COHORTS));
        let found = search::search(run, cohorts, &shown, self.runs);
        let (asked, mut words) = (model_cohorts(run).len(), Vec::new());
        for (at, (cohort, topics)) in found.cohorts.iter().enumerate() {
            self.allow((self.runs_done as f64 + (at + 1) as f64 / cohorts.len() as f64) / self.runs as f64);
            words.extend((asked > 1).then(|| Block::Text(format!("In the cohort `{cohort}`:"))));
            words.extend(self.words(run, cohort, topics));
        }
        words.extend(found.shortfall.clone().map(Block::Note));
        if !others.is_empty() {
            let more = count(others.len(), "more cohort");
            words
                .push(Block::Note(format!("This leaves out {more}. `prelaunch trace` has their decisions.")));
        }
        self.runs_done += 1;
        self.allow(self.runs_done as f64 / self.runs as f64);

        let cascade_ids: Vec<String> = shown.iter().map(|_| self.id("cascade")).collect();
        let mut cascades = Vec::new();
        if let Some(timeline) = timeline.filter(|_| !shown.is_empty()) {
            let all = run.summary.measures.metrics.get(Metric::SellCascades).unwrap_or_default() as usize;
            let first =
                if asked > 0 { "those in which a model sold, then the largest" } else { "the largest" };
            let which = (all > shown.len()).then(|| format!(" Here are {}: {first} by ETH.", shown.len()));
            cascades.push(Block::Text(format!(
                "The run had {}.{}",
                count(all, "sell cascade"),
                which.unwrap_or_default()
            )));
            for ((cascade, id), number) in shown.iter().zip(&cascade_ids).zip(1..) {
                let symbol = timeline.tokens.get(cascade.token.index()).map_or("", |token| &token.symbol);
                let sales =
                    cascade.samples.iter().map(|sale| decision::of_sale(sale, symbol, run, &found, self));
                cascades.push(Block::target(id.clone(), headline(number, symbol, cascade), sales.collect()));
            }
        }
        RunSamples { words, cascades, cascade_ids }
    }

    /// A fold that links can lead to, and its id.
    pub fn fold(&mut self, kind: &str, title: &str, samples: Vec<Block>) -> (String, Block) {
        let id = self.id(kind);
        (id.clone(), Block::target(id, format!("{title}: {}", count(samples.len(), "sample")), samples))
    }

    pub fn quote(&mut self, text: Option<&str>) -> Vec<Passage> {
        let admitted = text.filter(|text| !text.is_empty()).map(|text| self.admit(text, MOST_QUOTED_CHARS));
        Vec::from_iter(admitted.map(|text| text.map_or_else(left_out, |text| Passage::Quoted { text })))
    }

    /// A text that the page has already is a link to its first place.
    pub fn message(&mut self, title: &str, text: &str) -> Passage {
        let summary = format!("{title}, {}", count(text.chars().count(), "character"));
        if let Some(&id) = self.shown.get(text) {
            return Passage::Again { id, summary };
        }
        let Some(admitted) = self.admit(text, MOST_PROMPT_CHARS) else { return left_out() };
        let id = self.shown.len();
        self.shown.insert(text.to_owned(), id);
        Passage::Long { id, summary, text: admitted }
    }

    fn words(&mut self, run: &StoredRun, cohort: &str, topics: &Topics) -> Vec<Block> {
        let (mut folds, mut links) = (Vec::new(), BTreeMap::new());
        for (&topic, rows) in topics.iter().filter(|(_, rows)| !rows.is_empty()) {
            let samples = rows.iter().map(|row| decision::of_row(row, self)).collect();
            let (id, fold) = self.fold(topic.kind(), &topic.title(), samples);
            links.insert(topic, id);
            folds.push(fold);
        }
        let row = |&label: &Label| {
            let rate = run.summary.measures.get(label.metric(), Some(cohort), None);
            let link = links.get(&Topic::Label(label)).cloned();
            let name = Cell { link, ..label_title(label).into() };
            [name, term(label.metric()).meaning.into(), Unit::Share.value(rate).into()]
        };
        let table = Block::table(&["Label", "Counts", "Rate"], 2, Label::ALL.iter().map(row));
        [table].into_iter().chain(folds).collect()
    }

    fn id(&mut self, kind: &str) -> String {
        self.folds += 1;
        format!("{kind}-{}", self.folds)
    }

    /// The text, cut if it is too long, or `None` if the page is full.
    fn admit(&mut self, text: &str, most_chars: usize) -> Option<String> {
        let mut kept: String = text.chars().take(most_chars).collect();
        if kept.len() < text.len() {
            kept += &format!("\n[cut here: {} more]", count(text[kept.len()..].chars().count(), "character"));
        }
        // No character takes more than this once it is escaped.
        let bytes: usize =
            kept.chars().map(|c| if c.is_ascii_alphanumeric() || c == ' ' { 1 } else { 8 }).sum();
        (self.spent_bytes + bytes <= self.most_bytes).then(|| {
            self.spent_bytes += bytes;
            kept
        })
    }
}

fn left_out() -> Passage {
    Passage::Told { text: "Left out, to keep this file small. The result folder has it.".to_owned() }
}

fn headline(number: usize, symbol: &str, cascade: &Cascade) -> String {
    format!(
        "{number}. {symbol} at {}: {} in {} fetched {}, and the price moved {}",
        cascade.to,
        count(cascade.sales, "sale"),
        cascade.to - cascade.from.min(cascade.to),
        Unit::Eth.value(cascade.eth),
        change(cascade.price_change),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_message_is_stored_once() {
        let mut sampler = Sampler::default();
        sampler.message("user", "first");
        assert!(matches!(sampler.message("system", "rules"), Passage::Long { id: 1, .. }));
        assert!(matches!(sampler.message("system", "rules"), Passage::Again { id: 1, .. }));
    }

    #[test]
    fn long_texts_are_cut_and_a_full_page_takes_no_more() {
        let mut sampler = Sampler::default();
        let [Passage::Quoted { text }] = &sampler.quote(Some(&"é".repeat(MOST_QUOTED_CHARS + 7)))[..] else {
            panic!()
        };
        assert!(text.ends_with("é\n[cut here: 7 characters more]"));

        let shown = (0..100).map(|at| sampler.message("user", &format!("{at}{}", "<".repeat(50_000))));
        assert_eq!(shown.filter(|passage| *passage != left_out()).count(), 4);
    }

    #[test]
    fn the_first_to_be_quoted_leaves_room_for_the_next() {
        let mut sampler = Sampler::default();
        let shown = [0.5, 1.0].map(|share| {
            sampler.allow(share);
            let shown =
                (0..9).map(|at| sampler.message("user", &format!("{share}{at}{}", "<".repeat(50_000))));
            shown.filter(|passage| *passage != left_out()).count()
        });
        assert_eq!(shown, [2, 2]);
    }
}
