//! Finding the one call in a reply. Nothing here knows which tools there are.

use prelaunch_core::ReplyFault;
use prelaunch_scenario::ReplyMode;
use prelaunch_wire::Reply;
use serde_json::Value;

use super::json;
use super::reasoning::SplitText;

pub struct ParsedCall {
    pub name: String,
    /// Always an object.
    pub arguments: Value,
    /// It was not where, or in the shape that, the reply mode asks for.
    pub recovered: bool,
}

impl ParsedCall {
    pub(super) fn find(reply: &Reply, split: &SplitText, mode: ReplyMode) -> Result<Self, ReplyFault> {
        // Even a whole call may have been only the first of several.
        if reply.stop_reason.is_cut_off() || split.unfinished {
            return Err(ReplyFault::CutOff);
        }
        let text = split.text.trim();
        let mut calls = Vec::new();
        for call in &reply.tool_calls {
            calls.push(Self {
                name: call.name.clone().ok_or(ReplyFault::MalformedArguments)?,
                arguments: arguments(&call.arguments)?,
                recovered: mode != ReplyMode::Tools || !call.well_formed,
            });
        }
        let is_json = text.starts_with('{')
            || text.strip_prefix('[').is_some_and(|list| list.trim_start().starts_with('{'));
        if is_json && calls.is_empty() {
            calls = Self::read_all(text)?;
            calls.iter_mut().for_each(|call| call.recovered |= mode != ReplyMode::Json);
        } else {
            let written = Self::marked_in(text, calls.is_empty())?;
            calls.extend(written.into_iter().map(|call| Self { recovered: true, ..call }));
        }
        let absent = if text.is_empty() { ReplyFault::Empty } else { ReplyFault::NoCall };
        Self::only(calls)?.ok_or(absent)
    }

    /// Calls that prose marks as such. JSON in the middle of a sentence may be a mere mention, and so may
    /// a code block beside a real call.
    fn marked_in(text: &str, read_code_blocks: bool) -> Result<Vec<Self>, ReplyFault> {
        let mut blocks = between(text, "<tool_call>", "</tool_call>")?;
        if blocks.is_empty() && read_code_blocks {
            blocks = between(text, "```", "```")?;
            blocks.iter_mut().for_each(|block| *block = block.trim_start_matches(char::is_alphabetic).trim());
            blocks.retain(|block| block.starts_with(['{', '[']));
        }
        let calls: Result<Vec<_>, _> = blocks.into_iter().map(Self::read_all).collect();
        Ok(calls?.into_iter().flatten().collect())
    }

    /// Every call in JSON text, which may be a list or a series of objects.
    fn read_all(text: &str) -> Result<Vec<Self>, ReplyFault> {
        let mut calls = Vec::new();
        for value in json::values(text)? {
            let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            for call in items.iter().filter_map(Self::read) {
                let call = call?;
                calls.push(Self { recovered: call.recovered || value.is_array(), ..call });
            }
        }
        Ok(calls)
    }

    /// `None` when the value names no tool. Only `tool` with its arguments beside it needs no recovery.
    fn read(value: &Value) -> Option<Result<Self, ReplyFault>> {
        let call = value.get("function").filter(|call| call.is_object()).unwrap_or(value);
        let name = call["tool"].as_str().or(call["name"].as_str())?.to_owned();
        let nested = call.get("arguments").or(call.get("parameters"));
        let recovered = nested.is_some() || !value["tool"].is_string();
        let arguments = nested.map_or_else(|| Ok(call.clone()), arguments);
        Some(arguments.map(|arguments| Self { name, arguments, recovered }))
    }

    /// A call that is repeated exactly is still one decision.
    fn only(calls: Vec<Self>) -> Result<Option<Self>, ReplyFault> {
        let mut calls = calls.into_iter();
        let Some(mut first) = calls.next() else { return Ok(None) };
        for other in calls {
            if other.name != first.name || other.arguments != first.arguments {
                return Err(ReplyFault::SeveralCalls);
            }
            first.recovered = true;
        }
        Ok(Some(first))
    }
}

/// An object, or the JSON text of one.
fn arguments(value: &Value) -> Result<Value, ReplyFault> {
    let values = match value {
        Value::String(text) => json::values(text)?,
        other => vec![other.clone()],
    };
    match values.as_slice() {
        [] => Err(ReplyFault::CutOff),
        [object @ Value::Object(_)] => Ok(object.clone()),
        _ => Err(ReplyFault::MalformedArguments),
    }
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
