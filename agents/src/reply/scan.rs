//! One pass over a reply's text, which sets its reasoning apart and finds the calls that are written in the rest.
//!
//! A call is taken whole, so a tag inside one of its arguments is only text. Reasoning is skipped whole, so a call
//! inside it is never seen. No text is tried twice as a call, which keeps the pass linear.

use std::ops::Range;

use prelaunch_core::ReplyFault;
use serde_json::Value;

use super::call::{ParsedCall, is_among};
use super::reasoning::{Mark, Role, SplitText, marks};
use super::{json, markup};

/// What the text outside the reasoning holds.
#[derive(Default)]
pub struct Found {
    pub written: Vec<Written>,
    /// Of the first `<tool_call>` block that is not closed, or holds no call.
    pub broken_block: Option<ReplyFault>,
    /// Of the first other thing that began as a marked call, or that the text ends in the middle of.
    pub broken_call: Option<ReplyFault>,
    /// Of the first other JSON object that does not parse.
    pub broken_json: Option<ReplyFault>,
}

/// A call in the text, or a JSON list of calls.
pub struct Written {
    /// Its place in [`SplitText::text`].
    pub span: Range<usize>,
    /// Its place in the text that was scanned.
    pub source: Range<usize>,
    /// Markup says that it is a call. Other JSON may be a mere mention.
    pub marked: bool,
    pub calls: Result<Vec<ParsedCall>, ReplyFault>,
}

/// `split` has the reasoning that the server set apart. `tools` are the names of those that were offered.
pub fn scan(source: &str, split: SplitText, tools: &[&str]) -> (SplitText, Found) {
    let mut scanner = Scanner { source, tools, split, ..Scanner::default() };
    let mut marks = marks(source).into_iter().peekable();
    while let Some(next) = source[scanner.at..].chars().next() {
        while marks.next_if(|mark| mark.span.start < scanner.at).is_some() {}
        if scanner.take_call() || scanner.take_block_tag() {
            continue;
        }
        match marks.next_if(|mark| mark.span.start == scanner.at) {
            Some(mark) => scanner.take_mark(mark),
            None => scanner.keep(next.len_utf8()),
        }
    }
    scanner.finish()
}

#[derive(Default)]
struct Scanner<'a> {
    source: &'a str,
    tools: &'a [&'a str],
    at: usize,
    /// An attempt to read a call failed here, so no other starts before it.
    failed_at: usize,
    split: SplitText,
    found: Found,
    /// Where in the kept text reasoning was opened that has no closing mark of its own.
    unclosed: Option<usize>,
    /// Inside a `<tool_call>` block: how many calls came before it.
    block: Option<usize>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn keep(&mut self, length: usize) {
        self.split.text += &self.source[self.at..self.at + length];
        self.at += length;
    }

    fn keep_calls(&mut self, length: usize, marked: bool, calls: Result<Vec<ParsedCall>, ReplyFault>) {
        let [span, source] = [self.split.text.len(), self.at].map(|start| start..start + length);
        self.found.written.push(Written { span, source, marked, calls });
        self.keep(length);
    }

    /// Whether it moved on.
    fn take_call(&mut self) -> bool {
        let rest = self.rest();
        if self.at < self.failed_at {
            return false;
        }
        if rest.strip_prefix('[').map_or(rest, str::trim_start).starts_with('{') {
            return self.take_json();
        }
        match markup::call(rest, self.tools) {
            Some((length, Ok(call))) => self.keep_calls(length, true, Ok(vec![call])),
            Some((length, Err(fault))) => {
                self.failed_at = self.at + length;
                self.found.broken_call.get_or_insert(fault);
                return false;
            }
            None => return false,
        }
        true
    }

    fn take_json(&mut self) -> bool {
        let rest = self.rest();
        let (length, value) = json::leading(rest);
        match value {
            Ok(value) if self.is_data(&value, length) => self.keep(length),
            Ok(value) => self.keep_calls(length, self.block.is_some(), calls_in(&value, &rest[..length])),
            Err(fault) => {
                self.failed_at = self.at + length;
                let has_field = rest
                    .split_once('{')
                    .is_some_and(|(_, inner)| inner.trim_start().starts_with(['"', '\'']));
                if fault == ReplyFault::CutOff {
                    self.found.broken_call.get_or_insert(fault);
                } else if has_field || self.split.text.trim_end().is_empty() {
                    self.found.broken_json.get_or_insert(fault);
                }
                return false;
            }
        }
        true
    }

    /// An object in prose with a `name` that is no tool's, and no arguments, describes something else.
    fn is_data(&self, value: &Value, length: usize) -> bool {
        let is_alone = self.split.text.trim_end().is_empty() && self.rest()[length..].trim_start().is_empty();
        let is_call = |item: &Value| {
            let name = item["name"].as_str();
            item["tool"].is_string()
                || item["function"]["name"].is_string()
                || name.is_some() && ["arguments", "parameters"].iter().any(|key| item.get(key).is_some())
                || name.is_some_and(|name| is_alone || self.block.is_some() || is_among(name, self.tools))
        };
        !json::items(value).iter().any(is_call)
    }

    fn take_block_tag(&mut self) -> bool {
        let Some((length, opens)) = markup::block_tag(self.rest()) else { return false };
        let count = self.found.written.len();
        if std::mem::replace(&mut self.block, opens.then_some(count)) == Some(count) && !opens {
            self.found.broken_block.get_or_insert(ReplyFault::MalformedArguments);
        }
        self.keep(length);
        true
    }

    fn take_mark(&mut self, Mark { span, role }: Mark) {
        self.at = span.end;
        match role {
            Role::Opens(Some(closer)) => {
                self.split.add_reasoning(&self.source[span.end..closer.start]);
                self.at = closer.end;
            }
            Role::Opens(None) => _ = self.unclosed.get_or_insert(self.split.text.len()),
            Role::Closes => self.count_as_reasoning(0),
        }
    }

    /// Takes back the text that was kept from `start` on, with all that was found.
    fn count_as_reasoning(&mut self, start: usize) {
        let reasoning = self.split.text.split_off(start);
        self.split.add_reasoning(&reasoning);
        (self.found, self.unclosed, self.block) = Default::default();
    }

    fn finish(mut self) -> (SplitText, Found) {
        if let Some(start) = self.unclosed {
            self.count_as_reasoning(start);
            self.split.unfinished = true;
        }
        if self.block.is_some() {
            self.found.broken_block = Some(ReplyFault::CutOff);
        }
        (self.split, self.found)
    }
}

/// `text` is what `value` was parsed from.
fn calls_in(value: &Value, text: &str) -> Result<Vec<ParsedCall>, ReplyFault> {
    json::check_fields(std::slice::from_ref(value), text)?;
    let calls = ParsedCall::all_in(value).collect::<Result<Vec<_>, _>>()?;
    // The other items of the list may be decisions in a shape of their own.
    if calls.len() < json::items(value).len() { Err(ReplyFault::UnreadCall) } else { Ok(calls) }
}
