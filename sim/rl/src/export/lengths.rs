//! How long the rows are, since a trainer silently cuts what passes its limit.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::row::{Cell, Row};

/// Of the messages as JSON. No tokenizer is at hand, and none needs more tokens than that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lengths {
    /// With the tools.
    pub prompt_bytes: usize,
    pub reply_bytes: usize,
}

impl Lengths {
    pub(super) fn include(&mut self, row: &Row<'_>) {
        let bytes =
            |messages: &[Value]| messages.iter().map(|message| message.to_string().len()).sum::<usize>();
        let mut prompt = 0;
        for (name, cell) in &row.0 {
            let Cell::Objects(messages) = cell else { continue };
            let replies = match *name {
                "prompt" | "tools" => 0,
                _ => 1,
            };
            let (asked, reply) = messages.split_at(messages.len() - replies);
            prompt += bytes(asked);
            self.reply_bytes = self.reply_bytes.max(bytes(reply));
        }
        self.prompt_bytes = self.prompt_bytes.max(prompt);
    }
}
