//! Which calls a reply makes, out of those that the server set apart and those that are written in its text.

use prelaunch_core::ReplyFault;
use prelaunch_scenario::ReplyMode;
use prelaunch_wire::{Reply, StopReason};

use super::call::ParsedCall;
use super::prose;
use super::reasoning::SplitText;
use super::scan::{Found, Written};

/// There is at least one. Several are a decision only if none of them trades.
pub fn calls(
    reply: &Reply,
    split: &SplitText,
    found: Found,
    mode: ReplyMode,
    tools: &[&str],
) -> Result<Vec<ParsedCall>, ReplyFault> {
    match reply.stop_reason {
        // Even a whole call may have been only the first of several.
        StopReason::MaxTokens | StopReason::Outage => return Err(ReplyFault::CutOff),
        StopReason::ContentFilter => return Err(ReplyFault::ContentFilter),
        StopReason::Unparsed => return Err(ReplyFault::MalformedArguments),
        _ if split.unfinished && !ends_in_real_call(reply, split, tools) => return Err(ReplyFault::CutOff),
        StopReason::Stop | StopReason::Unknown => {}
    }
    let native = reply.tool_calls.iter().map(|call| ParsedCall::listed(call, mode));
    let mut calls = native.collect::<Result<Vec<_>, _>>()?;
    found.broken_block.map_or(Ok(()), Err)?;
    if calls.is_empty() {
        return recover(&split.text, found, mode, tools);
    }
    // Beside a real call, JSON that nothing marks as a call is a mere mention.
    for written in found.written.into_iter().filter(|written| written.marked) {
        calls.extend(written.calls?);
    }
    Ok(ParsedCall::without_repeats(calls))
}

/// A model often leaves a tag such as `<plan>` open when it goes on to a call that the server sets apart.
fn ends_in_real_call(reply: &Reply, split: &SplitText, tools: &[&str]) -> bool {
    !reply.tool_calls.is_empty()
        && !reply.text.contains("<think>")
        && !prose::holds_call(&split.reasoning, tools)
}

fn recover(text: &str, found: Found, mode: ReplyMode, tools: &[&str]) -> Result<Vec<ParsedCall>, ReplyFault> {
    let Found { written, broken_call, broken_json, .. } = found;
    let any_marked = written.iter().any(|written| written.marked);
    broken_call.or(broken_json.filter(|_| !any_marked)).map_or(Ok(()), Err)?;
    let gaps = gaps(text, &written);
    let around = gaps.join("\n");
    let as_asked = mode == ReplyMode::Json && !any_marked && around.trim().is_empty();
    let mut calls = Vec::new();
    for written in written {
        calls.extend(
            written.calls?.into_iter().map(|call| if as_asked { call } else { call.into_recovered() }),
        );
    }
    let mut calls = ParsedCall::without_repeats(calls);
    if prose::holds_call(&around, tools) {
        return Err(ReplyFault::UnreadCall);
    }
    let absent = if around.trim().is_empty() { ReplyFault::Empty } else { ReplyFault::NoCall };
    let first = calls.first_mut().ok_or(absent)?;
    if around.trim().is_empty() {
        return Ok(calls);
    }
    let [.., before, after] = gaps[..] else { unreachable!("a call has text on each side, if only empty") };
    if prose::declines_to_trade(after) || !any_marked && prose::hedges(before, after) {
        first.fault_unless_observing = Some(ReplyFault::UnreadCall);
    }
    // Markup overrules whatever was said before it.
    let doubtful = prose::disowns(before, after)
        || prose::may_decide(if any_marked { after } else { &around }, tools, &first.name)
        || !any_marked && prose::only_mentions(before, after);
    match calls.as_slice() {
        _ if !doubtful => Ok(calls),
        [_] => Err(ReplyFault::UnreadCall),
        _ => Err(ReplyFault::SeveralCalls),
    }
}

/// The text before, between and after the calls.
fn gaps<'a>(text: &'a str, written: &[Written]) -> Vec<&'a str> {
    let starts = [0].into_iter().chain(written.iter().map(|written| written.span.end));
    let ends = written.iter().map(|written| written.span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
}
