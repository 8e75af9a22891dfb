//! Noticing that a server dropped part of a prompt and answered all the same.
//!
//! Such a server reports its context length as the prompt's token count, or in newer versions of Ollama
//! about half of it. One count proves nothing: we have no tokenizer, and some servers leave cached tokens
//! out. So a count that looks wrong is put to a trial, in which the prompt is sent again with more text
//! in front. That defeats any cache, and the count must grow unless it is at a limit.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::SystemTime;

use prelaunch_wire::{OLLAMA, Reply, Request};

/// A shorter prompt fits any context in use, whatever count comes back.
const LONG_PROMPT_BYTES: u64 = 4096;
/// Prose takes about 4.5 bytes a token, and tables of numbers under 3.
const MAX_BYTES_PER_TOKEN: u64 = 6;
/// Some servers keep a few tokens of the context for themselves.
const RESERVED_TOKENS: u64 = 1;
/// The line that a trial adds: a hash in hexadecimal, a line feed, and a token that it may split.
const MOST_ADDED_TOKENS: u64 = 66;

/// What one server's counts have shown about its context length.
#[derive(Default)]
pub(crate) struct TruncationDetector(HashMap<String, Context>);

#[derive(Default)]
struct Context {
    /// The context is at least this long, so no smaller count is a cut to its full length.
    largest_count: u64,
    /// The size of the last prompt that raised that count.
    largest_bytes: u64,
    /// Counts that grew in a trial.
    cleared: HashSet<u64>,
    limit: Option<u64>,
}

/// A count that may be the context length and not the prompt's.
pub(crate) struct SuspectedTruncation {
    model: String,
    pub tokens: u64,
    pub bytes: u64,
}

impl SuspectedTruncation {
    /// `None` if the reply has no count.
    pub fn about(request: &Request, reply: &Reply) -> Option<Self> {
        let (tokens, bytes) = (reply.usage.input?, prompt_bytes(request));
        Some(Self { model: request.model.clone(), tokens, bytes })
    }

    /// Whether a trial on a later day clears it. More growth may only mean that the context has been raised since.
    pub fn is_cleared_later_by(&self, trial: &Reply) -> bool {
        let grown = trial.usage.input.and_then(|tokens| tokens.checked_sub(self.tokens));
        grown.is_some_and(|grown| (1..=MOST_ADDED_TOKENS).contains(&grown))
    }
}

impl TruncationDetector {
    pub fn suspect(&mut self, request: &Request, reply: &Reply) -> Option<SuspectedTruncation> {
        let suspicion @ SuspectedTruncation { tokens, bytes, .. } =
            SuspectedTruncation::about(request, reply)?;
        let context = self.0.entry(request.model.clone()).or_default();
        let is_largest = tokens >= context.largest_count;
        let may_be_half = is_ollama(reply) && tokens >= context.largest_count / 2;
        let fell_as_prompt_grew = bytes > context.largest_bytes && tokens < context.largest_count / 4 * 3;
        let looks_cut = is_largest && looks_truncated(tokens, bytes, reply)
            || may_be_half && (is_half_a_context(tokens) || is_too_few(tokens, bytes) || fell_as_prompt_grew);
        if is_largest {
            (context.largest_count, context.largest_bytes) = (tokens, bytes);
        }
        let suspicious = context.limit == Some(tokens) || looks_cut && !context.cleared.contains(&tokens);
        suspicious.then_some(suspicion)
    }

    /// Takes in the reply to the [`lengthened`] request.
    pub fn note_trial(&mut self, suspicion: &SuspectedTruncation, reply: &Reply) {
        let context = self.0.entry(suspicion.model.clone()).or_default();
        match reply.usage.input {
            Some(tokens) if tokens <= suspicion.tokens => context.limit = Some(suspicion.tokens),
            Some(tokens) => {
                context.largest_count = context.largest_count.max(tokens);
                context.cleared.insert(suspicion.tokens);
            }
            None => {}
        }
    }

    pub fn is_limit(&self, suspicion: &SuspectedTruncation) -> bool {
        self.0.get(&suspicion.model).is_some_and(|context| context.limit == Some(suspicion.tokens))
    }
}

/// Counts that may be half of Ollama's context, with the least and the most bytes that gave each. A reply that is
/// recorded already gets no trial, so only these can show that its prompt was cut.
#[derive(Default)]
pub(crate) struct HalvedCounts(BTreeMap<u64, (u64, u64)>);

impl HalvedCounts {
    pub fn note(&mut self, request: &Request, reply: &Reply) {
        if let Some(tokens) =
            reply.usage.input.filter(|&tokens| is_ollama(reply) && is_half_a_context(tokens))
        {
            let bytes = prompt_bytes(request);
            let (least, most) = self.0.entry(tokens).or_insert((bytes, bytes));
            (*least, *most) = (bytes.min(*least), bytes.max(*most));
        }
    }

    /// One that is too low for its prompt, or the same for prompts that differ in size by a tenth.
    pub fn suspect(&self) -> Option<u64> {
        let mut counts = self.0.iter();
        let found =
            counts.find(|&(&tokens, &(least, most))| is_too_few(tokens, most) || most - least > most / 10);
        found.map(|(&tokens, _)| tokens)
    }
}

/// The same request with a line in front that no cache has seen.
pub(crate) fn lengthened(request: &Request) -> Request {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let unique = blake3::hash(&now.as_nanos().to_le_bytes());
    let mut longer = request.clone();
    if let Some(first) = longer.messages.first_mut() {
        first.content.insert_str(0, &format!("{unique}\n"));
    }
    longer
}

fn looks_truncated(tokens: u64, bytes: u64, reply: &Reply) -> bool {
    let fills_multiple_of =
        |step| (0..=RESERVED_TOKENS).any(|spare| tokens.saturating_add(spare).is_multiple_of(step));
    // Ollama is known to cut, so there a trial is worth its time at any length that people would set.
    if is_ollama(reply) && (fills_multiple_of(256) || fills_multiple_of(500)) {
        return true;
    }
    is_too_few(tokens, bytes) || bytes >= LONG_PROMPT_BYTES && fills_multiple_of(2048)
}

fn is_ollama(reply: &Reply) -> bool {
    reply.system_fingerprint.as_deref() == Some(OLLAMA)
}

fn is_too_few(tokens: u64, bytes: u64) -> bool {
    bytes >= LONG_PROMPT_BYTES && tokens < bytes / MAX_BYTES_PER_TOKEN
}

/// Ollama keeps the first few tokens and half the rest, so a context of 2,048 gives 1,026. Some models keep more.
fn is_half_a_context(tokens: u64) -> bool {
    [(128, 3), (250, 3), (512, 16)].into_iter().any(|(step, kept)| tokens >= step && tokens % step <= kept)
}

/// Tool schemas are left out, since a server may drop them.
fn prompt_bytes(request: &Request) -> u64 {
    request.texts().map(|text| text.len() as u64).sum()
}
