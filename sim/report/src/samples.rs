//! The decisions behind a cascade or a label, within a bound on the page's size.

mod decision;
mod rushes;
mod search;

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_analysis::timeline::Timeline;
use prelaunch_core::TokenId;
use prelaunch_results::StoredRun;
use prelaunch_scenario::AgentKind;
use prelaunch_words::figures::{Unit, count};
use prelaunch_words::glossary::{Glossary, label_title};
use serde::Serialize;

pub use self::rushes::{HERD, STAMPEDE};
use self::search::{Topic, Topics};
use crate::chart::Pin;
use crate::page::{Badge, Block, Cell};

pub const ABOUT_LABELS: &str = "Fixed rules label a model's notes with known failures. One label can be wrong, so \
    click through and read the decisions behind it.";

/// For all of a page's quotations, once they are escaped.
const MOST_BYTES: usize = 2_000_000;
/// Beside that, for messages that the page has already. Each sample has its own copy, to be read in its place.
const MOST_REPEATED_BYTES: usize = 1_500_000;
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
    Long { summary: String, text: String },
}

/// One for each page. Its runs, and their cohorts, share the page's bounds, so that the first cannot crowd out the rest.
pub struct Sampler {
    runs: usize,
    runs_done: usize,
    /// How far `spent_bytes` may go for now.
    most_bytes: usize,
    shown: BTreeSet<String>,
    spent_bytes: usize,
    repeated_bytes: usize,
    folds: usize,
}

pub struct RunSamples {
    /// The table of labels, and folds of a model's decisions. Empty where no model decided.
    pub words: Vec<Block>,
    /// The largest herd, the worst stampede and some cascades, and a pin for each.
    pub rushes: Vec<Block>,
    pub pins: Vec<(TokenId, Pin)>,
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
        Self {
            runs,
            runs_done: 0,
            most_bytes: MOST_BYTES,
            shown: BTreeSet::new(),
            spent_bytes: 0,
            repeated_bytes: 0,
            folds: 0,
        }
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
        let shown = timeline.map(|timeline| rushes::shown(timeline, most_cascades)).unwrap_or_default();
        let (cohorts, others) = cohorts.split_at(cohorts.len().min(MOST_COHORTS));
        let found = search::search(run, cohorts, shown.iter().flat_map(|rush| rush.samples), self.runs);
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

        let (mut rushes, mut pins) = (Vec::new(), Vec::new());
        for rush in &shown {
            let link = self.id(rush.kind);
            let samples =
                rush.samples.iter().map(|trade| decision::of_trade(trade, rush.symbol, run, &found, self));
            rushes.extend((rush.sign == "1").then(|| rushes::about_cascades(run, &shown)));
            rushes.push(Block::target(link.clone(), rush.headline.clone(), samples.collect()));
            pins.push((
                rush.token,
                Pin { x: rush.at.0.into(), sign: rush.sign.clone(), hint: rush.headline.clone(), link },
            ));
        }
        RunSamples { words, rushes, pins }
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

    pub fn message(&mut self, title: &str, text: &str) -> Passage {
        let summary = format!("{title}, {}", count(text.chars().count(), "character"));
        let admitted = if self.shown.contains(text) {
            let (kept, bytes) = cut(text, MOST_PROMPT_CHARS);
            self.repeated_bytes += bytes;
            (self.repeated_bytes <= MOST_REPEATED_BYTES).then_some(kept)
        } else {
            self.admit(text, MOST_PROMPT_CHARS).inspect(|_| _ = self.shown.insert(text.to_owned()))
        };
        admitted.map_or_else(left_out, |text| Passage::Long { summary, text })
    }

    fn words(&mut self, run: &StoredRun, cohort: &str, topics: &Topics) -> Vec<Block> {
        let (mut folds, mut links) = (Vec::new(), BTreeMap::new());
        for (&topic, rows) in topics.iter().filter(|(_, rows)| !rows.is_empty()) {
            let samples = rows.iter().map(|row| decision::of_row(row, run, self)).collect();
            let (id, fold) = self.fold(topic.kind(), &topic.title(), samples);
            links.insert(topic, id);
            folds.push(fold);
        }
        let glossary = Glossary(&run.summary.definitions);
        let row = |label| {
            let rate = run.summary.measures.get(label, Some(cohort), None);
            let link = links.get(&Topic::Label(label)).cloned();
            let name = Cell { link, ..label_title(label).into() };
            [name, glossary.term(label).meaning.into(), Unit::Share.value(rate).into()]
        };
        let table = Block::table(&["Label", "Counts", "Rate"], 2, glossary.labels().map(row));
        [table].into_iter().chain(folds).collect()
    }

    fn id(&mut self, kind: &str) -> String {
        self.folds += 1;
        format!("{kind}-{}", self.folds)
    }

    /// The text, cut if it is too long, or `None` if the page is full.
    fn admit(&mut self, text: &str, most_chars: usize) -> Option<String> {
        let (kept, bytes) = cut(text, most_chars);
        (self.spent_bytes + bytes <= self.most_bytes).then(|| {
            self.spent_bytes += bytes;
            kept
        })
    }
}

fn left_out() -> Passage {
    Passage::Told { text: "Left out, to keep this file small. The result folder has it.".to_owned() }
}

/// With the most bytes that it takes once it is escaped.
fn cut(text: &str, most_chars: usize) -> (String, usize) {
    let mut kept: String = text.chars().take(most_chars).collect();
    if kept.len() < text.len() {
        kept += &format!("\n[cut here: {} more]", count(text[kept.len()..].chars().count(), "character"));
    }
    let bytes = kept.chars().map(|c| if c.is_ascii_alphanumeric() || c == ' ' { 1 } else { 8 }).sum();
    (kept, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_message_is_shown_in_its_place_and_crowds_out_no_new_one() {
        let (mut sampler, rules) = (Sampler::default(), "<".repeat(50_000));
        let shown = (0..100).map(|_| sampler.message("system", &rules));
        assert_eq!(shown.filter(|it| matches!(it, Passage::Long { text, .. } if *text == rules)).count(), 4);
        assert_ne!(sampler.message("user", &format!("new{rules}")), left_out());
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
