//! Counts of tokens, under the names of any API. Gateways mix those, and a program passes on its provider's.

use serde_json::Value;

/// Tokens as the server counted them. A count that is missing or 0 is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Those that were read from the server's cache, or written to it, are included.
    pub input: Option<u64>,
    /// The part of `input` that came from the cache.
    pub cached: u64,
    /// The part of `input` that was written to the cache.
    pub cache_writes: u64,
    /// Reasoning is included.
    pub output: Option<u64>,
}

impl Usage {
    pub(crate) fn read(usage: &Value) -> Self {
        let count = |names: &[&str]| {
            names.iter().filter_map(|name| usage.pointer(name)?.as_u64()).find(|&tokens| tokens > 0)
        };
        let apart = ["/cache_read_input_tokens", "/cache_creation_input_tokens"].map(|name| count(&[name]));
        let cached = count(&[
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/prompt_cache_hit_tokens",
        ]);
        let written =
            count(&["/prompt_tokens_details/cache_write_tokens", "/input_tokens_details/cache_write_tokens"]);
        let [cached, cache_writes] =
            [cached.or(apart[0]), written.or(apart[1])].map(|tokens| tokens.unwrap_or(0));
        let in_cache = cached.saturating_add(cache_writes);
        // Anthropic's count leaves out the cache. Others' include it, but cannot if the cache's is larger.
        let is_apart = usage.get("prompt_tokens").is_none() && apart != [None; 2];
        let input = match count(&["/prompt_tokens", "/input_tokens"]) {
            counted if is_apart => Some(counted.unwrap_or(0).saturating_add(in_cache)),
            Some(counted) if in_cache > counted => Some(counted.saturating_add(in_cache)),
            counted => counted,
        };
        // Some servers count the reasoning only in the total.
        let rest = || usage["total_tokens"].as_u64()?.checked_sub(input?);
        let output =
            count(&["/completion_tokens", "/output_tokens"]).max(rest()).filter(|tokens| *tokens > 0);
        input.map_or(Self { output, ..Self::default() }, |_| Self { input, cached, cache_writes, output })
    }
}
