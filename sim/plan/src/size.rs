//! How large a request is to the model that reads it.

use prelaunch_wire::{Request, Tool};
use serde_json::Value;

/// Of English words and the spaces between them.
const BYTES_PER_TOKEN: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub bytes: u64,
    /// An estimate, made without the model's tokenizer.
    pub tokens: u64,
}

impl Size {
    /// The messages and the tools. Many tokenizers make a token of each digit and sign, and prompts are full of them.
    pub fn of(request: &Request) -> Self {
        let mut text: String = request.texts().collect();
        if !request.tools().is_empty() {
            text += &Value::from(Tool::definitions(request.tools())).to_string();
        }
        Self::of_text(&text)
    }

    pub fn of_text(text: &str) -> Self {
        let bytes = text.len() as u64;
        let singles =
            text.bytes().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_punctuation()).count() as u64;
        Self { bytes, tokens: singles + (bytes - singles).div_ceil(BYTES_PER_TOKEN) }
    }
}
