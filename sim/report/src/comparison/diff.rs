//! The lines in which two texts differ, with the changed words marked.

use std::collections::BTreeMap;

use serde::Serialize;
use similar::{ChangeTag, DiffTag, TextDiff};

use super::changes::differing;
use crate::page::Block;

const CONTEXT_LINES: usize = 2;
/// Of each text. It bounds the time as well as the page.
const MOST_CHARS: usize = 60_000;

#[derive(Serialize)]
pub struct Diff {
    title: String,
    /// The variant whose lines are removed, and the one whose lines are added.
    names: [String; 2],
    hunks: Vec<Vec<Line>>,
    /// Only the start of the texts was compared.
    cut: bool,
}

#[derive(Debug, PartialEq, Serialize)]
struct Line {
    side: Side,
    /// Each with whether it is marked.
    parts: Vec<(bool, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Side {
    Both,
    Removed,
    Added,
}

impl Diff {
    /// One for each title whose texts differ.
    pub fn of_files(
        names: [&str; 2],
        before: &BTreeMap<String, String>,
        after: &BTreeMap<String, String>,
    ) -> Vec<Block> {
        let diff = |(title, texts): (&str, [Option<&str>; 2])| {
            Self::new(title, names, texts.map(Option::unwrap_or_default))
        };
        differing(before, after).map(diff).map(Block::Diff).collect()
    }

    pub fn new(title: &str, names: [&str; 2], texts: [&str; 2]) -> Self {
        let kept =
            texts.map(|text| text.char_indices().nth(MOST_CHARS).map_or(text, |(cut, _)| &text[..cut]));
        let [before, after] = kept.map(|text| text.lines().collect::<Vec<_>>());
        let diff = TextDiff::from_slices(&before, &after);
        let hunk = |ops: Vec<similar::DiffOp>| {
            let lines = ops.iter().flat_map(|op| {
                let (tag, old, new) = op.as_tag_tuple();
                let (old, new) = (&before[old], &after[new]);
                match tag {
                    DiffTag::Equal => whole(Side::Both, old),
                    DiffTag::Replace => replaced(old, new),
                    DiffTag::Delete => whole(Side::Removed, old),
                    DiffTag::Insert => whole(Side::Added, new),
                }
            });
            lines.collect()
        };
        let hunks = diff.grouped_ops(CONTEXT_LINES).into_iter().map(hunk).collect();
        Self { title: title.to_owned(), names: names.map(str::to_owned), hunks, cut: kept != texts }
    }
}

fn whole(side: Side, lines: &[&str]) -> Vec<Line> {
    lines.iter().map(|&line| Line { side, parts: vec![(false, line.to_owned())] }).collect()
}

/// Words are marked only where each line has one counterpart.
fn replaced(old: &[&str], new: &[&str]) -> Vec<Line> {
    if old.len() != new.len() {
        return whole(Side::Removed, old).into_iter().chain(whole(Side::Added, new)).collect();
    }
    let pair = |(old, new): (&&str, &&str)| {
        let words = TextDiff::from_words(*old, *new);
        [(Side::Removed, ChangeTag::Insert), (Side::Added, ChangeTag::Delete)].map(|(side, other)| {
            let mut parts: Vec<(bool, String)> = Vec::new();
            for change in words.iter_all_changes().filter(|change| change.tag() != other) {
                let marked = change.tag() != ChangeTag::Equal;
                match parts.last_mut().filter(|last| last.0 == marked) {
                    Some(last) => last.1 += change.value(),
                    None => parts.push((marked, change.value().to_owned())),
                }
            }
            Line { side, parts }
        })
    };
    old.iter().zip(new).flat_map(pair).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_words_are_marked_and_far_lines_are_left_out() {
        let diff = Diff::new("", ["a", "b"], ["1\n2\n3\nBe calm now", "1\n2\n3\nBe bold now"]);
        let line = |side, word: &str| Line {
            side,
            parts: vec![(false, "Be ".to_owned()), (true, word.to_owned()), (false, " now".to_owned())],
        };
        let mut expected = whole(Side::Both, &["2", "3"]);
        expected.extend([line(Side::Removed, "calm"), line(Side::Added, "bold")]);
        assert_eq!(diff.hunks, [expected]);
    }
}
