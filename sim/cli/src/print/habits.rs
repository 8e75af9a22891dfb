//! What each prompt changed in the model's replies, in plain words.

use std::io::{self, Write};

use prelaunch_core::Span;
use prelaunch_runner::{Habit, QuotedReply};

use super::text::escape_controls;

const MOST_HABITS: usize = 8;
/// Of a note that is quoted.
const LONGEST_QUOTE: usize = 100;

/// `variant` is the name of a prompt that was compared with `baseline`.
pub fn habits(habits: &[Habit], [baseline, variant]: [&str; 2], out: &mut dyn Write) -> io::Result<()> {
    let own = Vec::from_iter(habits.iter().filter(|habit| habit.variant == variant));
    let mut lines = vec![match own.is_empty() {
        true => format!("No habit of the model clearly differs between {baseline} and {variant}."),
        false => format!("What {variant} changed in the model's habits, against {baseline}:"),
    }];
    for habit in own.iter().take(MOST_HABITS) {
        let [low, high] = habit.interval.map(|end| 100.0 * end);
        lines.push(format!("\n {} (a change of {low:+.1} to {high:+.1} points)", habit.text));
        lines.extend(
            [baseline, variant]
                .iter()
                .zip(&habit.replies)
                .map(|(name, reply)| format!("   {name}, {}", quoted(reply))),
        );
    }
    if own.len() > MOST_HABITS {
        lines.push(format!("\n The report and the JSON have {} more.", own.len() - MOST_HABITS));
    }
    writeln!(out, "\n{}", escape_controls(&lines.join("\n")))
}

pub(super) fn quoted(QuotedReply { vault, time, call, content, .. }: &QuotedReply) -> String {
    let note =
        content.as_deref().map(|note| format!(" {:?}", String::from_iter(note.chars().take(LONGEST_QUOTE))));
    format!("{vault} at {}: {call}{}", Span(*time), note.unwrap_or_default())
}
