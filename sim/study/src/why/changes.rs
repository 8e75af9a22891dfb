//! The changes between two prompts, each known as the same at every point although the numbers in it differ.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use prelaunch_agents::{Edit, EditKind, Edits, Rendered, worded_strategies};
use prelaunch_market::Snapshot;
use prelaunch_project::Error;
use regex::Regex;

use super::points::Point;
use crate::fitting::arm::Arm;

/// One bit for each change.
pub(super) type Set = u64;
const MOST: usize = Set::BITS as usize;

pub(super) struct Changes {
    /// Each with its text at the first point that has it.
    pub all: Vec<(EditKind, String)>,
    /// Only those at which the prompts differ.
    pub sites: Vec<Site>,
    /// Their share of all the points.
    pub differing_share: f64,
}

/// A point, as the variant shows it, with the edits that lead there from the baseline.
pub(super) struct Site {
    pub point: Point,
    edits: Edits,
    /// By edit: its change.
    changes: Vec<usize>,
}

impl Changes {
    /// `arms` are the baseline's and the variant's.
    pub fn find(points: Vec<Point>, arms: &[Arm<'_>; 2]) -> Result<Self, Error> {
        let (written, count) = (written_text(arms), points.len());
        let (mut known, mut all, mut sites) = (BTreeMap::new(), Vec::new(), Vec::new());
        for point in points {
            let shown = arms[1].adapt(&point.snapshot, point.seed);
            // The variant's model reads every reply, and knows only its own names for the tokens.
            let before = if arms[0].header.symbols == arms[1].header.symbols {
                arms[0].adapt(&point.snapshot, point.seed)
            } else {
                shown.clone()
            };
            let edits = Edits::between(&arms[0].policy.render(&before)?, &arms[1].policy.render(&shown)?);
            let change = |edit: &Edit| {
                *known.entry(identity(edit, &written, [&before, &shown])).or_insert_with(|| {
                    all.push((edit.kind, edit.text()));
                    all.len() - 1
                })
            };
            let changes = Vec::from_iter(edits.edits.iter().map(change));
            sites.extend((!changes.is_empty()).then_some(Site {
                point: Point { snapshot: shown, ..point },
                edits,
                changes,
            }));
        }
        if sites.is_empty() {
            return Err(Error::input(format!(
                "the two prompts are the same text at each of {count} polls, so there is no sentence to undo. \
                 `prelaunch compare` tests their other differences"
            )));
        }
        let mut changes = Self { differing_share: sites.len() as f64 / count as f64, all, sites };
        changes.lump_the_rarest();
        Ok(changes)
    }

    fn lump_the_rarest(&mut self) {
        if self.all.len() <= MOST {
            return;
        }
        let mut uses = Vec::from_iter((0..self.all.len()).map(|change| (change, 0)));
        self.sites.iter().flat_map(|site| &site.changes).for_each(|&change| uses[change].1 += 1);
        uses.sort_by_key(|&(_, uses)| std::cmp::Reverse(uses));
        let places = BTreeMap::from_iter(
            uses.iter().enumerate().map(|(place, &(change, _))| (change, place.min(MOST - 1))),
        );
        self.sites.iter_mut().flat_map(|site| &mut site.changes).for_each(|change| *change = places[change]);
        let others =
            (EditKind::Others, format!("{} other changes, taken together", self.all.len() - MOST + 1));
        self.all =
            uses[..MOST - 1].iter().map(|&(change, _)| self.all[change].clone()).chain([others]).collect();
    }
}

impl Site {
    /// The changes that show here.
    pub fn present(&self) -> Set {
        self.changes.iter().fold(0, |set, change| set | 1 << change)
    }

    pub fn prompt(&self, undone: Set) -> Rendered {
        self.edits.with_undone(|edit| undone >> self.changes[edit] & 1 == 1)
    }
}

/// All that the prompts' author wrote: the templates, the variables and the strategies that are in the scenario.
fn written_text(arms: &[Arm<'_>; 2]) -> String {
    let mut all = String::new();
    for Arm { policy, .. } in arms {
        all.extend(policy.prompt.files().files.into_iter().map(|(_, text)| text));
        all.extend(
            policy
                .wording
                .vars
                .values()
                .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
        );
        all.extend(policy.cohort.strategies.iter().filter_map(|strategy| strategy.text.clone()));
    }
    all
}

/// A sentence that was written as it stands is itself. In any other, the data of the poll are blanked.
fn identity(edit: &Edit, written: &str, snapshots: [&Snapshot; 2]) -> (EditKind, [String; 2]) {
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[-+]?[\d#][\d.,:#]*(?:e[-+]?\d+|[a-zA-Z%]\b|%)?[\s,|/]*)+")
            .expect("the pattern is valid")
    });
    let general = |sentence: &String| {
        if written.contains(sentence) {
            return sentence.clone();
        }
        let owners = snapshots.iter().flat_map(|snapshot| worded_strategies(snapshot).map(|(_, text)| text));
        let owners = Vec::from_iter(owners.flat_map(|text| {
            Vec::from_iter(text.split(['.', '!', '?', '\n', '。']).map(|it| it.trim().to_owned()))
        }));
        let names = snapshots[1].tokens.iter().map(|token| &token.symbol).chain([&snapshots[1].vault]);
        let data = owners.iter().chain(names).filter(|it| !it.is_empty());
        NUMBERS
            .replace_all(&data.fold(sentence.clone(), |text, datum| text.replace(datum, "#")), "#")
            .into_owned()
    };
    (edit.kind, [&edit.before, &edit.after].map(|side| side.first().map(general).unwrap_or_default()))
}
