//! How [`prelaunch_wire::ReplyRules::First`] found a reply's call. A run that was stored under those rules is
//! repeated by them, so nothing here may change.

use prelaunch_core::ReplyFault;
use prelaunch_scenario::ReplyMode;
use prelaunch_wire::{Reply, StopReason};
use serde_json::Value;

use super::call::ParsedCall;
use super::reasoning::SplitText;

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";

pub fn split(reply: &Reply) -> SplitText {
    let mut split = SplitText::with_passages(&reply.reasoning);
    let mut rest = reply.text.as_str();
    if serde_json::from_str::<Value>(rest).is_ok() {
        split.text += rest;
        return split;
    }
    while let Some((closed, after)) = rest.split_once(END_THINK) {
        let (text, reasoning) = closed.split_once(THINK).unwrap_or(("", closed));
        split.text += text;
        split.add_reasoning(reasoning);
        rest = after;
    }
    let (text, unfinished) = rest.split_once(THINK).unzip();
    split.text += text.unwrap_or(rest);
    split.add_reasoning(unfinished.unwrap_or_default());
    split.unfinished = unfinished.is_some();
    split
}

/// There is exactly one.
pub fn calls(reply: &Reply, split: &SplitText, mode: ReplyMode) -> Result<Vec<ParsedCall>, ReplyFault> {
    if matches!(reply.stop_reason, StopReason::MaxTokens | StopReason::ContentFilter) || split.unfinished {
        return Err(ReplyFault::CutOff);
    }
    let text = split.text.trim();
    let native = reply.tool_calls.iter().map(|call| with_arguments(ParsedCall::native(call, mode)));
    let mut calls = native.collect::<Result<Vec<_>, _>>()?;
    let is_json = text.starts_with('{')
        || text.strip_prefix('[').is_some_and(|list| list.trim_start().starts_with('{'));
    if is_json && calls.is_empty() {
        calls = read_all(text)?;
        calls.iter_mut().for_each(|call| call.recovered |= mode != ReplyMode::Json);
    } else {
        let mut blocks = between(text, "<tool_call>", "</tool_call>")?;
        if blocks.is_empty() && calls.is_empty() {
            blocks = between(text, "```", "```")?;
            blocks.iter_mut().for_each(|block| *block = block.trim_start_matches(char::is_alphabetic).trim());
            blocks.retain(|block| block.starts_with(['{', '[']));
        }
        for block in blocks {
            calls.extend(read_all(block)?.into_iter().map(ParsedCall::into_recovered));
        }
    }
    let calls = ParsedCall::without_repeats(calls);
    match calls.len() {
        0 if text.is_empty() => Err(ReplyFault::Empty),
        0 => Err(ReplyFault::NoCall),
        1 => Ok(calls),
        _ => Err(ReplyFault::SeveralCalls),
    }
}

fn read_all(text: &str) -> Result<Vec<ParsedCall>, ReplyFault> {
    super::json::values(text)?.iter().flat_map(ParsedCall::all_in).map(with_arguments).collect()
}

/// Empty arguments were a fault of any call.
fn with_arguments(call: Result<ParsedCall, ReplyFault>) -> Result<ParsedCall, ReplyFault> {
    call.and_then(|call| call.fault_unless_observing.map_or(Ok(call), Err))
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Result<Vec<&'a str>, ReplyFault> {
    let mut blocks = Vec::new();
    let mut rest = text;
    while let Some((_, opened)) = rest.split_once(open) {
        let (block, after) = opened.split_once(close).ok_or(ReplyFault::CutOff)?;
        blocks.push(block);
        rest = after;
    }
    Ok(blocks)
}
