//! How large a request is to the model that reads it.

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
    pub fn of(request: &Value) -> Self {
        let messages = request["messages"].as_array().into_iter().flatten();
        let mut text: String = messages.filter_map(|message| message["content"].as_str()).collect();
        text.extend(request.get("tools").map(Value::to_string));
        let bytes = text.len() as u64;
        let singles =
            text.bytes().filter(|byte| byte.is_ascii_digit() || byte.is_ascii_punctuation()).count() as u64;
        Self { bytes, tokens: singles + (bytes - singles).div_ceil(BYTES_PER_TOKEN) }
    }
}
