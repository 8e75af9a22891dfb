//! The differences between two rendered prompts, sentence by sentence, and the prompt with any of them undone.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_core::named_enum;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Rendered;
use super::sentences::{Sentence, join, split};

/// Two sentences that share this much of their words are one sentence, reworded.
const ALIKE: f64 = 0.3;

pub struct Edits {
    /// The baseline's sentences, and the variant's.
    sides: [Vec<Sentence>; 2],
    /// All of them, in an order that suits both sides.
    pieces: Vec<Piece>,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub kind: EditKind,
    /// The sentences that the baseline has, and those that the variant has. A move has the same in both.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

named_enum! {
    #[non_exhaustive]
    pub enum EditKind {
        Added = "added",
        Removed = "removed",
        Reworded = "reworded",
        /// Sentences that moved together are one move.
        Moved = "moved",
        /// All that differs in white space and in the marks of lists.
        Layout = "layout",
        /// Several changes that are too many to test apart.
        Others = "others",
    }
}

#[derive(Clone, Copy)]
struct Piece {
    /// Its position on each side that has it.
    at: [Option<usize>; 2],
    /// If only one side has it.
    edit: Option<usize>,
}

impl Edits {
    pub fn between(before: &Rendered, after: &Rendered) -> Self {
        let sides = [before, after].map(split);
        let [old, new] =
            sides.each_ref().map(|side| Vec::from_iter(side.iter().map(|it| (it.role.name(), &*it.text))));
        let ops = Vec::from_iter(
            capture_diff_slices(Algorithm::Myers, &old, &new).iter().map(|op| op.as_tag_tuple()),
        );
        let mut all = Self { sides, pieces: Vec::new(), edits: Vec::new() };
        let changed = || ops.iter().filter(|(tag, ..)| *tag != DiffTag::Equal);
        let moves = all.moves(changed().flat_map(|op| op.1.clone()), changed().flat_map(|op| op.2.clone()));
        for (tag, old, new) in ops.iter().cloned() {
            match tag {
                DiffTag::Equal => all
                    .pieces
                    .extend(old.zip(new).map(|(old, new)| Piece { at: [Some(old), Some(new)], edit: None })),
                _ => all.replace([old.collect(), new.collect()], &moves),
            }
        }
        if all.with_undone_layout(|_| true, false) != all.with_undone_layout(|_| true, true) {
            all.edits.push(Edit { kind: EditKind::Layout, before: Vec::new(), after: Vec::new() });
        }
        all
    }

    /// The variant's prompt, but for the edits at the positions that `is_undone` picks.
    pub fn with_undone(&self, is_undone: impl Fn(usize) -> bool) -> Rendered {
        let layout = self.edits.iter().position(|edit| edit.kind == EditKind::Layout);
        self.with_undone_layout(&is_undone, layout.is_some_and(&is_undone))
    }

    fn with_undone_layout(&self, is_undone: impl Fn(usize) -> bool, has_old_layout: bool) -> Rendered {
        let (mut previous, mut left_out) = ([Some(0); 2], Vec::new());
        let sentences = self.pieces.iter().filter_map(|piece| {
            let on = |side: usize| piece.at[side].map(|at| &self.sides[side][at]);
            let sentence = on(1).or(on(0))?;
            if piece.edit.is_some_and(|edit| is_undone(edit) == on(1).is_some()) {
                left_out.push(sentence);
                return None;
            }
            // Neighbours on either side keep the gap that they have there.
            let neighbours = |side: usize| on(side).filter(|_| previous[side] == piece.at[side]);
            let known = if has_old_layout {
                neighbours(0).or(neighbours(1))
            } else {
                neighbours(1).or(neighbours(0))
            };
            let skipped = left_out.drain(..).filter(|it| it.role == sentence.role).map(|it| &it.gap);
            let gap = known.map_or_else(|| sentence.gap.after(skipped), |known| known.gap.clone());
            previous = piece.at.map(|at| Some(at? + 1));
            Some((gap, sentence))
        });
        join(sentences)
    }

    /// Adds an edit for each move, and gives it by the position of each of its sentences on each side.
    fn moves(
        &mut self,
        removed: impl Iterator<Item = usize>,
        added: impl Iterator<Item = usize>,
    ) -> [BTreeMap<usize, usize>; 2] {
        let (mut added, mut moves, mut next) =
            (Vec::from_iter(added), [BTreeMap::new(), BTreeMap::new()], None);
        for old in removed {
            let text = &self.sides[0][old].text;
            let Some(found) = added.iter().position(|&new| self.sides[1][new].text == *text) else {
                continue;
            };
            let new = added.remove(found);
            if next.replace([old + 1, new + 1]) != Some([old, new]) {
                self.edits.push(Edit { kind: EditKind::Moved, before: Vec::new(), after: Vec::new() });
            }
            let edit = self.edits.len() - 1;
            self.edits[edit].before.push(text.clone());
            self.edits[edit].after.push(text.clone());
            moves[0].insert(old, edit);
            moves[1].insert(new, edit);
        }
        moves
    }

    /// For a stretch in which the sides differ.
    fn replace(&mut self, stretch: [Vec<usize>; 2], moves: &[BTreeMap<usize, usize>; 2]) {
        let free = [0, 1].map(|side| {
            Vec::from_iter(stretch[side].iter().copied().filter(|at| !moves[side].contains_key(at)))
        });
        let mut rest = stretch.map(|side| side.into_iter().peekable());
        for pair in self.rewordings(&free).into_iter().map(Some).chain([None]) {
            for (side, kind) in [(0, EditKind::Removed), (1, EditKind::Added)] {
                while let Some(at) = rest[side].next_if(|&at| pair.is_none_or(|pair| at < pair[side])) {
                    let at = [0, 1].map(|own| (own == side).then_some(at));
                    let moved = at[side].and_then(|at| moves[side].get(&at).copied());
                    let edit = moved.unwrap_or_else(|| self.edit(kind, at));
                    self.pieces.push(Piece { at, edit: Some(edit) });
                }
            }
            if pair.is_some() {
                let [old, new] = rest.each_mut().map(Iterator::next);
                let edit = Some(self.edit(EditKind::Reworded, [old, new]));
                self.pieces.extend([Piece { at: [old, None], edit }, Piece { at: [None, new], edit }]);
            }
        }
    }

    fn edit(&mut self, kind: EditKind, at: [Option<usize>; 2]) -> usize {
        let [before, after] =
            [0, 1].map(|side| Vec::from_iter(at[side].map(|at| self.sides[side][at].text.clone())));
        self.edits.push(Edit { kind, before, after });
        self.edits.len() - 1
    }

    /// Pairs of positions, in order: the likest sentences, and between them, those left in equal numbers on both sides.
    fn rewordings(&self, free: &[Vec<usize>; 2]) -> Vec<[usize; 2]> {
        let [old, new] =
            [0, 1].map(|side| Vec::from_iter(free[side].iter().map(|&at| words(&self.sides[side][at].text))));
        let likeness = |a: usize, b: usize| {
            Some(old[a].intersection(&new[b]).count() as f64 / old[a].union(&new[b]).count().max(1) as f64)
                .filter(|&it| it >= ALIKE)
        };
        // The most likeness that the sentences from these two on can have.
        let mut best = vec![vec![0.0f64; new.len() + 1]; old.len() + 1];
        for (a, b) in (0..old.len()).rev().flat_map(|a| (0..new.len()).rev().map(move |b| (a, b))) {
            best[a][b] = likeness(a, b)
                .map_or(0.0, |it| it + best[a + 1][b + 1])
                .max(best[a + 1][b])
                .max(best[a][b + 1]);
        }
        let (mut anchors, [mut a, mut b]) = (Vec::new(), [0, 0]);
        while a < old.len() && b < new.len() {
            let is_pair = likeness(a, b).is_some_and(|it| it + best[a + 1][b + 1] == best[a][b]);
            anchors.extend(is_pair.then_some([a, b]));
            let skips_old = best[a + 1][b] >= best[a][b + 1];
            (a, b) = (a + usize::from(is_pair || skips_old), b + usize::from(is_pair || !skips_old));
        }
        let (mut pairs, mut from) = (Vec::new(), [0, 0]);
        for [a, b] in anchors.into_iter().chain([[old.len(), new.len()]]) {
            if a - from[0] == b - from[1] {
                pairs.extend((from[0]..a).zip(from[1]..b));
            }
            pairs.extend((a < old.len()).then_some((a, b)));
            from = [a + 1, b + 1];
        }
        pairs.into_iter().map(|(a, b)| [free[0][a], free[1][b]]).collect()
    }
}

impl Edit {
    pub fn text(&self) -> String {
        match self.kind {
            EditKind::Layout => "spacing, line breaks and the marks of lists".to_owned(),
            EditKind::Reworded => format!("{} -> {}", self.before.join(" "), self.after.join(" ")),
            EditKind::Removed => self.before.join(" "),
            _ => self.after.join(" "),
        }
    }
}

fn words(sentence: &str) -> BTreeSet<String> {
    sentence
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
