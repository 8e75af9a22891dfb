//! Setting a reply's reasoning apart from the rest of its text, where the server has not.

use prelaunch_wire::Reply;
use serde_json::Value;

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

#[derive(Default)]
pub struct SplitText {
    /// What the model wrote outside its reasoning.
    pub text: String,
    pub reasoning: String,
    /// The reasoning was opened and never closed.
    pub unfinished: bool,
}

impl SplitText {
    pub fn of(reply: &Reply) -> Self {
        let mut split = Self::default();
        reply.reasoning.iter().for_each(|passage| split.add_reasoning(passage));
        split.add_content(&reply.text);
        split
    }

    /// Some chat templates open the reasoning in the prompt, so that only its closing tag is seen.
    fn add_content(&mut self, content: &str) {
        // In a JSON reply, a tag can only be part of a string.
        if serde_json::from_str::<Value>(content).is_ok() {
            self.text += content;
            return;
        }
        let mut rest = content;
        while let Some((closed, after)) = rest.split_once(END_THINK) {
            let (text, reasoning) = closed.split_once(THINK).unwrap_or(("", closed));
            self.text += text;
            self.add_reasoning(reasoning);
            rest = after;
        }
        let (text, unfinished) = rest.split_once(THINK).unzip();
        self.text += text.unwrap_or(rest);
        self.add_reasoning(unfinished.unwrap_or_default());
        self.unfinished = unfinished.is_some();
    }

    fn add_reasoning(&mut self, text: &str) {
        let text = text.trim();
        if !self.reasoning.is_empty() && !text.is_empty() {
            self.reasoning.push('\n');
        }
        self.reasoning += text;
    }
}
