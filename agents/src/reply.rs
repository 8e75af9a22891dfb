//! Reading a model's reply: set its reasoning aside, find its calls, then see what they mean.

mod call;
mod choice;
mod first_rules;
mod json;
mod markup;
mod prose;
mod reasoning;
mod scan;

pub(crate) use call::{ParsedCall, bare_name};
use prelaunch_core::{Action, Answer, ReplyFault, TokenId, Words};
use prelaunch_market::Snapshot;
use prelaunch_scenario::{OwnTools, ReplyMode};
use prelaunch_wire::{Reply, ReplyRules};
use reasoning::SplitText;

use crate::pattern::pattern;
use crate::tools::{self, Symbols};

/// In characters. Events keep these texts, and later prompts may quote them.
const MAX_CONTENT: usize = 2_000;
const MAX_REASONING: usize = 32_000;
const MAX_LABEL: usize = 200;

/// The answer in a reply. `find_token` looks up a symbol exactly as the market lists it.
///
/// Whatever has more than one reading, or none, is [`Action::Invalid`], with its raw text as the content.
pub fn parse_reply(reply: &Reply, mode: ReplyMode, find_token: impl Fn(&str) -> Option<TokenId>) -> Answer {
    let symbols = Symbols { find: &find_token, rules: reply.rules };
    answer(reply, mode, None, |call| tools::interpret(call, symbols))
}

/// As [`parse_reply`], from a model that was offered the user's own tools at this snapshot.
pub fn parse_own_reply(
    reply: &Reply,
    own: &OwnTools,
    snapshot: &Snapshot,
    find_token: impl Fn(&str) -> Option<TokenId>,
) -> Answer {
    let symbols = Symbols { find: &find_token, rules: reply.rules };
    let interpret = |call: &ParsedCall| tools::interpret_own(call, own, snapshot, symbols);
    answer(reply, ReplyMode::Tools, Some(own), interpret)
}

/// What the model wrote outside its reasoning.
pub fn text_without_reasoning(text: &str) -> String {
    scan::scan(text, SplitText::default(), &tools::names(None)).0.text
}

/// Where a model chose `tool`, a built-in one, in all that it wrote: at the name in its first call outside its
/// reasoning. `None` if it called no tool there, or another as well.
pub fn choice_of_tool(text: &str, tool: &str) -> Option<usize> {
    let (_, found) = scan::scan(text, SplitText::default(), &tools::names(None));
    let calls_it = |calls: &Vec<ParsedCall>| calls.iter().all(|call| bare_name(&call.name) == tool);
    let agree = found.written.iter().all(|written| written.calls.as_ref().is_ok_and(calls_it));
    let span = found.written.first().filter(|_| agree)?.source.clone();
    let call = &text[span.clone()];
    // In JSON, a note may come before the name.
    let mut fields = pattern!(r#""(?:tool|name)"\s*:\s*"(?:functions\.)?"#).find_iter(call);
    let named = fields.find(|field| call[field.end()..].starts_with(tool)).map(|field| field.end());
    Some(span.start + named.or_else(|| call.find(tool))?)
}

pub(crate) fn calls_in(
    reply: &Reply,
    mode: ReplyMode,
    tools: &[&str],
) -> Result<Vec<ParsedCall>, ReplyFault> {
    take_apart(reply, mode, tools).1
}

pub(crate) fn one_call(reply: &Reply, mode: ReplyMode, tools: &[&str]) -> Option<ParsedCall> {
    let [call] = calls_in(reply, mode, tools).ok()?.try_into().ok()?;
    Some(call)
}

/// The calls that decide, one for each order.
pub(crate) fn orders_in(
    calls: Vec<ParsedCall>,
    own: Option<&OwnTools>,
) -> Result<Vec<ParsedCall>, ReplyFault> {
    match own {
        Some(own) => tools::orders(calls, own),
        None => Ok(calls),
    }
}

fn take_apart(
    reply: &Reply,
    mode: ReplyMode,
    tools: &[&str],
) -> (SplitText, Result<Vec<ParsedCall>, ReplyFault>) {
    if reply.rules == ReplyRules::First {
        let split = first_rules::split(reply);
        let calls = first_rules::calls(reply, &split, mode);
        return (split, calls);
    }
    let (split, found) = scan::scan(&reply.text, SplitText::with_passages(&reply.reasoning), tools);
    let calls = choice::calls(reply, &split, found, mode, tools);
    (split, calls)
}

type Meaning = Result<(Action, Words), ReplyFault>;

fn answer(
    reply: &Reply,
    mode: ReplyMode,
    own: Option<&OwnTools>,
    interpret: impl Fn(&ParsedCall) -> Meaning,
) -> Answer {
    let meaning = |call: &ParsedCall| match (interpret(call), call.fault_unless_observing) {
        (Err(_) | Ok((Action::Trade(_), _)), Some(fault)) => Err(fault),
        (read, _) => read
            .map(|(action, words)| (action, Words { recovered: words.recovered || call.recovered, ..words })),
    };
    let (split, calls) = take_apart(reply, mode, &tools::names(own));
    let read = match calls.and_then(|calls| orders_in(calls, own)).as_deref() {
        Ok([call]) => meaning(call),
        Ok(several) => one_observation(several.iter().map(meaning)),
        Err(ReplyFault::NoCall) if own.is_some_and(|own| own.no_call) => {
            Ok((Action::Observe, Words { content: Some(split.text.clone()), ..Words::default() }))
        }
        Err(fault) => Err(*fault),
    };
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

/// Calls that all mean "no trade", such as one for each token, are one observation with all their notes.
fn one_observation(meanings: impl Iterator<Item = Meaning>) -> Meaning {
    let (mut notes, mut strategy) = (Vec::new(), None);
    for meaning in meanings {
        let Ok((Action::Observe, words)) = meaning else { return Err(ReplyFault::SeveralCalls) };
        notes.extend(words.content);
        strategy = strategy.or(words.strategy);
    }
    Ok((
        Action::Observe,
        Words { content: Some(notes.join("\n")), strategy, recovered: true, ..Words::default() },
    ))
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
