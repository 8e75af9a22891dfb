//! What a report says, as plain data. In a field called prose, `backticks` mark code.

use serde::Serialize;

use crate::chart::{Intervals, Key, Plot};
use crate::comparison::Diff;
use crate::samples::Sample;

#[derive(Serialize)]
pub struct Page {
    pub kind: &'static str,
    /// Prose. It stands before everything else.
    pub problem: Option<String>,
    pub title: String,
    /// A few words each, under the title.
    pub facts: Vec<String>,
    pub lead: Vec<Block>,
    /// Those without blocks are left out.
    pub sections: Vec<Section>,
    /// Of the prelaunch that made the result.
    pub version: String,
}

#[derive(Serialize)]
pub struct Section {
    pub title: &'static str,
    /// Prose.
    pub intro: String,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn new(title: &'static str, intro: impl Into<String>, blocks: Vec<Block>) -> Self {
        Self { title, intro: intro.into(), blocks }
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "holds", rename_all = "snake_case")]
pub enum Block {
    Heading(String),
    /// Prose.
    Text(String),
    /// Prose, in small print.
    Note(String),
    /// Prose, set apart.
    Warning(String),
    /// A model's or a user's words.
    Quote(String),
    Decision(Decision),
    Finding(Finding),
    Tiles(Vec<Tile>),
    Table(Table),
    Legend(Vec<Key>),
    /// Side by side, as many as fit.
    Multiples(Vec<Plot>),
    /// Side by side, and no more than two.
    Plots(Vec<Plot>),
    /// One under another, on one time axis.
    Strips(Vec<Plot>),
    Intervals(Intervals),
    Diff(Diff),
    Sample(Sample),
    Fold(Fold),
}

/// The answer, in a sentence.
#[derive(Serialize)]
pub struct Finding {
    pub badge: Badge,
    /// Both are prose.
    pub sentence: String,
    pub detail: String,
}

impl Finding {
    /// All but the first sentence of `conclusion` goes with the detail.
    pub fn of(badge: Badge, conclusion: &str, detail: &str) -> Self {
        let (first, rest) = conclusion.split_at(conclusion.find(". ").map_or(conclusion.len(), |at| at + 1));
        Self { badge, sentence: first.to_owned(), detail: format!("{rest} {detail}").trim().to_owned() }
    }
}

/// What may ship. All but the names and the command is prose.
#[derive(Serialize)]
pub struct Decision {
    pub summary: String,
    pub variants: Vec<Standing>,
    pub next: String,
    pub next_because: String,
}

#[derive(Serialize)]
pub struct Standing {
    pub name: String,
    pub badge: Badge,
    pub because: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Badge {
    pub text: String,
    pub tone: Tone,
}

impl Badge {
    pub fn new(text: impl ToString, tone: Tone) -> Self {
        Self { text: text.to_string(), tone }
    }
}

/// Higher and lower share a tone, since whether either is good depends on the reader.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Plain,
    Firm,
    Open,
    Good,
    Wary,
    Bad,
}

#[derive(Serialize)]
pub struct Tile {
    pub name: String,
    pub value: String,
    pub note: String,
}

#[derive(Serialize)]
pub struct Table {
    header: Vec<String>,
    /// These come first and are set left. The others hold numbers.
    text_columns: usize,
    rows: Vec<Vec<Cell>>,
}

#[derive(Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// The id of a [`Fold`].
    pub link: Option<String>,
    /// For a heat map, from 0 to 1.
    pub shade: Option<f64>,
    /// It is drawn as a badge.
    pub tone: Option<Tone>,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl From<Badge> for Cell {
    fn from(badge: Badge) -> Self {
        Self { tone: Some(badge.tone), ..badge.text.into() }
    }
}

/// Closed until it is clicked, or a link leads to it.
#[derive(Serialize)]
pub struct Fold {
    id: Option<String>,
    summary: String,
    blocks: Vec<Block>,
}

impl Block {
    pub fn table<C: Into<Cell>>(
        header: &[&str],
        text_columns: usize,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = C>>,
    ) -> Self {
        Self::Table(Table {
            header: header.iter().map(ToString::to_string).collect(),
            text_columns,
            rows: rows.into_iter().map(|row| row.into_iter().map(Into::into).collect()).collect(),
        })
    }

    pub fn fold(summary: impl Into<String>, blocks: Vec<Self>) -> Self {
        Self::Fold(Fold { id: None, summary: summary.into(), blocks })
    }

    /// A fold that links can lead to.
    pub fn target(id: String, summary: String, blocks: Vec<Self>) -> Self {
        Self::Fold(Fold { id: Some(id), summary, blocks })
    }
}
