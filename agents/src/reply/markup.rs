//! Calls in the markup that models are trained on: XML, or a header that names the tool before its arguments.

use prelaunch_core::ReplyFault::{self, CutOff, MalformedArguments};
use serde_json::{Map, Value};

use super::call::{ParsedCall, is_among};
use super::json;
use crate::pattern::pattern;

/// The name of a tool, an argument or an element.
const NAME: &str = r#"[^\s<>\[\]{}()=/"'`:|｜]+"#;
/// Elements that are a call, and name their tool in an attribute or in their first child.
const CALLS: [&str; 7] = ["function", "invoke", "tool", "tool_call", "tool_use", "function_call", "call"];
/// Elements that hold all the arguments.
const ARGUMENT_LISTS: [&str; 5] = ["arguments", "parameters", "parameter", "args", "input"];

/// The call that `text` starts with, and its length. If that has a fault, the length is how far it was read.
pub fn call(text: &str, tools: &[&str]) -> Option<(usize, Result<ParsedCall, ReplyFault>)> {
    if !text.starts_with(['<', '[']) && !text.starts_with("to=") {
        return None;
    }
    let mut cursor = Cursor { rest: text, arguments: Map::new() };
    let (name, read) = match cursor.header() {
        Some(name) => (name, cursor.object()),
        None => cursor.element(tools)?,
    };
    let call = read.and_then(|()| ParsedCall::new(name, &cursor.arguments.into(), true));
    Some((text.len() - cursor.rest.len(), call))
}

/// The length of the `<tool_call>` or `</tool_call>` that `text` starts with, and whether it is the former.
pub fn block_tag(text: &str) -> Option<(usize, bool)> {
    let tag = Tag::at(text).filter(|tag| tag.name == "tool_call" && tag.label().is_none())?;
    Some((tag.length, !tag.closes))
}

struct Tag<'a> {
    /// With its namespace, if it has one.
    full_name: &'a str,
    name: &'a str,
    /// As in `<function=buy_token>`.
    assigned: Option<&'a str>,
    attributes: &'a str,
    closes: bool,
    is_empty: bool,
    length: usize,
}

impl<'a> Tag<'a> {
    fn at(text: &'a str) -> Option<Self> {
        text.strip_prefix('<')?;
        let found = pattern!(
            r#"(?x) ^< (?<closes>/)? (?<full>(?:[a-z]+:|[|｜]DSML[|｜])? (?<name>{NAME}))
            (?:=["']?(?<assigned>{NAME})["']?)? (?<attributes>(?:\s+{NAME}=(?:"[^"<]*"|'[^'<]*'))*) \s*(?<empty>/)?>"#
        )
        .captures(text)?;
        let part = |name| found.name(name).map(|part| part.as_str());
        Some(Self {
            full_name: part("full")?,
            name: part("name")?,
            assigned: part("assigned"),
            attributes: part("attributes")?,
            closes: part("closes").is_some(),
            is_empty: part("empty").is_some(),
            length: found[0].len(),
        })
    }

    fn attributes(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        pattern!(r#"({NAME})=(?:"([^"]*)"|'([^']*)')"#).captures_iter(self.attributes).map(|found| {
            let (_, [name, value]) = found.extract();
            (name, value)
        })
    }

    /// The tool or the argument that it stands for.
    fn label(&self) -> Option<&'a str> {
        self.assigned.or_else(|| Some(self.attributes().find(|(name, _)| *name == "name")?.1))
    }
}

struct Cursor<'a> {
    rest: &'a str,
    arguments: Map<String, Value>,
}

impl<'a> Cursor<'a> {
    /// The forms of Harmony, of Mistral, and of DeepSeek and Kimi. Gives the tool's name.
    fn header(&mut self) -> Option<&'a str> {
        let found = pattern!(
            r"(?x) ^(?:
              to=({NAME}) (?:\s|<\|[a-z]+\|>|json|code|commentary|analysis)*
            | \[TOOL_CALLS\] \s* ({NAME}) (?:\[CALL_ID\]{NAME})? (?:\[ARGS\])? \s*
            | <[|｜]tool[_▁]call[_▁]begin[|｜]> \s* (?:function<[^<>]*>)? ({NAME}) (?::[0-9]+)? \s* (?:<[^<>]*>|```json)? \s*
            )\{{"
        )
        .captures(self.rest)?;
        let (whole, [name]) = found.extract();
        self.rest = &self.rest[whole.len() - 1..];
        Some(name)
    }

    /// `None` unless the element is a call. Gives the tool's name.
    fn element(&mut self, tools: &[&str]) -> Option<(&'a str, Result<(), ReplyFault>)> {
        let open = Tag::at(self.rest).filter(|tag| !tag.closes)?;
        self.rest = self.rest[open.length..].trim_start();
        let is_call = CALLS.contains(&open.name);
        let name = match open.label() {
            Some(name) if is_call => name,
            _ if is_among(open.name, tools) && (open.is_empty || self.rest.starts_with(['<', '{'])) => {
                if let Err(fault) = open.attributes().try_for_each(|(name, text)| self.add(name, text.into()))
                {
                    return Some((open.name, Err(fault)));
                }
                open.name
            }
            _ => {
                self.leading_name(open.name == "tool_call").filter(|name| is_call || is_among(name, tools))?
            }
        };
        if open.is_empty {
            return Some((name, Ok(())));
        }
        Some((name, self.children(&open, true)))
    }

    /// The tool's name as a call's first child or, in GLM's form, as its first word.
    fn leading_name(&mut self, may_be_bare: bool) -> Option<&'a str> {
        let child =
            pattern!(r"^<(?:name|tool_name|tool|function)>\s*({NAME})\s*</[a-z_]+>").captures(self.rest);
        let bare = || pattern!(r"^({NAME})\s*(?:<arg_key>|</tool_call>|\{{)").captures(self.rest);
        let (name, end) = match child {
            Some(found) => (found.get(1)?, found[0].len()),
            None => bare().filter(|_| may_be_bare)?.get(1).map(|name| (name, name.end()))?,
        };
        self.rest = &self.rest[end..];
        Some(name.as_str())
    }

    /// Takes the arguments, up to the end of `parent`.
    fn children(&mut self, parent: &Tag<'_>, may_hold_list: bool) -> Result<(), ReplyFault> {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with('{') {
                self.object()?;
                continue;
            }
            let tag = self.tag()?;
            if tag.closes {
                return if tag.name == parent.name { Ok(()) } else { Err(MalformedArguments) };
            }
            let is_list =
                ARGUMENT_LISTS.contains(&tag.name) && self.rest.trim_start().starts_with(['<', '{']);
            match tag.label() {
                None if tag.is_empty => {}
                None if is_list && may_hold_list => self.children(&tag, false)?,
                None if tag.name == "arg_key" => {
                    let (name, tag) = (self.text_of(&tag)?, self.tag()?);
                    let value = self.text_of(&tag)?;
                    self.add(name.trim(), value.into())?;
                }
                label => {
                    let value = self.text_of(&tag)?;
                    self.add(label.unwrap_or(tag.name), value.into())?;
                }
            }
        }
    }

    fn tag(&mut self) -> Result<Tag<'a>, ReplyFault> {
        self.rest = self.rest.trim_start();
        let Some(tag) = Tag::at(self.rest) else {
            let stops = self.rest.is_empty() || pattern!("^<[^<>]*$").is_match(self.rest);
            return Err(if stops { CutOff } else { MalformedArguments });
        };
        self.rest = &self.rest[tag.length..];
        Ok(tag)
    }

    /// Without the line breaks that set it off from its tags. Nothing else is tidied, since it may be a quote.
    fn text_of(&mut self, tag: &Tag<'_>) -> Result<&'a str, ReplyFault> {
        if tag.is_empty {
            return Ok("");
        }
        let closed = std::mem::take(&mut self.rest).split_once(&format!("</{}>", tag.full_name));
        let (text, rest) = closed.ok_or(CutOff)?;
        self.rest = rest;
        // Its own closing tag is missing, so it has swallowed other arguments, or another call.
        let opened_again = text.contains(&format!("<{}>", tag.full_name));
        if opened_again || pattern!(r"<[^<>\s]*(?:param|function|invoke|arg_key|tool_call)").is_match(text) {
            return Err(MalformedArguments);
        }
        Ok(text.trim_matches(['\r', '\n']))
    }

    fn object(&mut self) -> Result<(), ReplyFault> {
        let (length, value) = json::leading(self.rest);
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        let value = value?;
        json::check_fields(std::slice::from_ref(&value), text)?;
        value.as_object().into_iter().flatten().try_for_each(|(name, field)| self.add(name, field.clone()))
    }

    fn add(&mut self, name: &str, value: Value) -> Result<(), ReplyFault> {
        self.arguments.insert(name.to_owned(), value).map_or(Ok(()), |_| Err(MalformedArguments))
    }
}
