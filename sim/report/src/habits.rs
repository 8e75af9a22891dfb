//! What each prompt changed in the model's replies, with a pair of those replies for each change.

use prelaunch_core::Span;
use prelaunch_fit::{Habit, QuotedReply};

use crate::page::{Block, Section};

const MOST_NOTE_CHARS: usize = 300;

pub fn habits(habits: &[Habit]) -> Section {
    let intro = "What the model itself does differently, the largest change first. A rate is among the replies in which \
                 it had the chance. Each pair of replies answers the same poll where that was possible.";
    Section::new("Habits that changed", intro, habits.iter().flat_map(habit).collect())
}

fn habit(habit: &Habit) -> [Block; 3] {
    let row = |(name, reply): (&String, &QuotedReply)| {
        let note = reply.content.iter().flat_map(|note| note.chars()).take(MOST_NOTE_CHARS).collect();
        [name.clone(), format!("{} at {}", reply.vault, Span(reply.time)), reply.call.clone(), note]
    };
    let [low, high] = habit.interval.map(|end| 100.0 * end);
    [
        Block::Heading(format!("Under {}, the model {}", habit.variant, habit.text)),
        Block::table(
            &["Prompt", "Poll", "Call", "Note"],
            4,
            [&habit.baseline, &habit.variant].into_iter().zip(&habit.replies).map(row),
        ),
        Block::Note(format!("The 95% interval of the change is {low:+.1} to {high:+.1} percentage points.")),
    ]
}
