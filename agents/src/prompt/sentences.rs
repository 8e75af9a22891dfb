//! A rendered prompt as a list of sentences, and any such list as a prompt again.

use prelaunch_wire::{Message, Role};
use unicode_segmentation::UnicodeSegmentation;

use super::Rendered;
use super::engine::arranged;
use crate::pattern::pattern;

/// A line break always ends one, so a row of a table is a sentence too.
#[derive(Clone, Debug)]
pub struct Sentence {
    pub role: Role,
    pub text: String,
    pub gap: Gap,
}

/// What stands before a sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gap {
    starts_message: bool,
    /// White space, and the mark of a list's item: adding an item renumbers the others, and changes none of them.
    text: String,
}

pub fn split(rendered: &Rendered) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    for Message { role, content } in rendered.clone().into_messages() {
        let mut gap = Gap { starts_message: true, text: String::new() };
        for line in content.split_inclusive('\n') {
            let mark = pattern!(r"^\s*(?:[-*•]|\d{{1,3}}[.)])[ \t]+\S").find(line);
            let (mark, rest) = line.split_at(mark.map_or(0, |mark| line.floor_char_boundary(mark.end() - 1)));
            gap.text += mark;
            for piece in rest.split_sentence_bounds() {
                let text = piece.trim();
                gap.text += &piece[..piece.len() - piece.trim_start().len()];
                if !text.is_empty() {
                    sentences.push(Sentence {
                        role: role.clone(),
                        text: text.to_owned(),
                        gap: std::mem::take(&mut gap),
                    });
                    gap.text += &piece[piece.trim_end().len()..];
                }
            }
        }
    }
    sentences
}

/// Each sentence comes with the gap that is to stand before it.
pub fn join<'a>(sentences: impl Iterator<Item = (Gap, &'a Sentence)>) -> Rendered {
    let mut earlier: Vec<Message> = Vec::new();
    for (gap, Sentence { role, text, .. }) in sentences {
        match earlier.last_mut().filter(|last| last.role == *role && !gap.starts_message) {
            Some(last) => last.content.extend([gap.text.as_str(), text]),
            None => earlier
                .push(Message { role: role.clone(), content: format!("{}{text}", gap.text.trim_start()) }),
        }
    }
    arranged(Rendered { system: None, earlier, user: String::new() })
}

impl Gap {
    /// For a sentence whose neighbours before it were left out. It keeps the strongest break that any of them had.
    pub fn after<'a>(&self, left_out: impl Iterator<Item = &'a Self>) -> Self {
        let strength = |gap: &Self| (gap.starts_message, gap.breaks());
        match left_out.max_by_key(|gap| strength(gap)).filter(|gap| strength(gap) > strength(self)) {
            Some(other) if self.breaks() == 0 => other.clone(),
            Some(other) => Self {
                starts_message: other.starts_message,
                text: "\n".repeat(other.breaks().saturating_sub(self.breaks())) + &self.text,
            },
            // Two sentences must not run together.
            None if self.text.is_empty() => Self { text: " ".to_owned(), ..*self },
            None => self.clone(),
        }
    }

    fn breaks(&self) -> usize {
        self.text.matches('\n').count()
    }
}
