//! Reading a model's reply: set its reasoning aside, find its one call, then see what that call means.

mod call;
mod json;
mod reasoning;

use prelaunch_core::{Action, Answer, ReplyFault, TokenId, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{OwnTools, ReplyMode};
use prelaunch_wire::Reply;

pub(crate) use call::ParsedCall;
use reasoning::SplitText;

use crate::tools;

/// In characters. Events keep these texts, and later prompts may quote them.
const MAX_CONTENT: usize = 2_000;
const MAX_REASONING: usize = 32_000;
const MAX_LABEL: usize = 200;

/// The answer in a reply. `find_token` looks up a symbol exactly as the market lists it.
///
/// Whatever has more than one reading, or none, is [`Action::Invalid`], with its raw text as the content.
pub fn parse_reply(reply: &Reply, mode: ReplyMode, find_token: impl Fn(&str) -> Option<TokenId>) -> Answer {
    answer(reply, mode, |call| tools::interpret(call, find_token))
}

/// As [`parse_reply`], from a model that was offered the user's own tools at this snapshot.
pub fn parse_own_reply(
    reply: &Reply,
    own: &OwnTools,
    snapshot: &Snapshot,
    find_token: impl Fn(&str) -> Option<TokenId>,
) -> Answer {
    answer(reply, ReplyMode::Tools, |call| tools::interpret_own(call, own, snapshot, find_token))
}

pub(crate) fn one_call(reply: &Reply, mode: ReplyMode) -> Option<ParsedCall> {
    ParsedCall::find(reply, &SplitText::of(reply), mode).ok()
}

fn answer(
    reply: &Reply,
    mode: ReplyMode,
    interpret: impl FnOnce(&ParsedCall) -> Result<(Action, Words), ReplyFault>,
) -> Answer {
    let split = SplitText::of(reply);
    let read = ParsedCall::find(reply, &split, mode).and_then(|call| {
        let (action, words) = interpret(&call)?;
        Ok((action, Words { recovered: words.recovered || call.recovered, ..words }))
    });
    let (action, words) = read.unwrap_or_else(|fault| {
        (Action::Invalid(fault), Words { content: Some(raw_text(reply, &split)), ..Words::default() })
    });
    let words = Words {
        content: bounded(words.content, MAX_CONTENT),
        reasoning: bounded(Some(split.reasoning), MAX_REASONING),
        strategy: bounded(words.strategy, MAX_LABEL),
        symbol: bounded(words.symbol, MAX_LABEL),
        ..words
    };
    Answer { action, words: Some(Box::new(words)) }
}

/// All but the reasoning, for someone who wants to see why a reply was invalid.
fn raw_text(reply: &Reply, split: &SplitText) -> String {
    reply.tool_calls.iter().fold(split.text.clone(), |text, call| text + "\n" + &call.raw_text)
}

/// `None` for blank text. Long text loses its middle, since conclusions come at the end.
fn bounded(text: Option<String>, max_chars: usize) -> Option<String> {
    let text = text.as_deref()?.trim();
    let length = text.chars().count();
    if length <= max_chars {
        return (length > 0).then(|| text.to_owned());
    }
    let kept = (max_chars - 1) / 2;
    Some(text.chars().take(kept).chain(['…']).chain(text.chars().skip(length - kept)).collect())
}

#[cfg(test)]
mod tests;
