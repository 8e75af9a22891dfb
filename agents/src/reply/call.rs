//! A call, as a server or a JSON value gives it. Nothing here knows what a tool means.

use prelaunch_core::ReplyFault;
use prelaunch_scenario::ReplyMode;
use prelaunch_wire::ToolCall;
use serde_json::{Map, Value};

use super::json;

#[derive(Clone)]
pub struct ParsedCall {
    pub name: String,
    /// Always an object.
    pub arguments: Value,
    /// It was not where, or in the shape that, the reply mode asks for.
    pub recovered: bool,
    /// What is amiss if the call means anything but "no trade": that it has no arguments, say.
    pub fault_unless_observing: Option<ReplyFault>,
}

impl ParsedCall {
    /// One that the server set apart from the text.
    pub(super) fn native(call: &ToolCall, mode: ReplyMode) -> Result<Self, ReplyFault> {
        let name = call.name.as_deref().ok_or(ReplyFault::MalformedArguments)?;
        Self::new(name, &call.arguments, mode != ReplyMode::Tools || !call.well_formed)
    }

    /// As [`ParsedCall::native`], where the arguments may also be a list of one object.
    pub(crate) fn listed(call: &ToolCall, mode: ReplyMode) -> Result<Self, ReplyFault> {
        Self::native(call, mode).or_else(|fault| {
            let values =
                call.arguments.as_str().map_or_else(|| Ok(vec![call.arguments.clone()]), json::values)?;
            match (&call.name, values.as_slice()) {
                (Some(name), [Value::Array(list)]) if list.len() == 1 && list[0].is_object() => {
                    Self::new(name, &list[0], true)
                }
                _ => Err(fault),
            }
        })
    }

    /// `arguments` is an object, the JSON text of one, or empty.
    pub(super) fn new(name: &str, arguments: &Value, recovered: bool) -> Result<Self, ReplyFault> {
        let mut values = match arguments {
            Value::String(text) => json::values(text)?,
            other => vec![other.clone()],
        };
        let (arguments, empty) = match values.as_mut_slice() {
            [object @ Value::Object(_)] => (object.take(), None),
            [] => (Map::new().into(), Some(ReplyFault::CutOff)),
            [Value::Null] => (Map::new().into(), Some(ReplyFault::MalformedArguments)),
            _ => return Err(ReplyFault::MalformedArguments),
        };
        let recovered = recovered || empty.is_some();
        Ok(Self { name: name.to_owned(), arguments, recovered, fault_unless_observing: empty })
    }

    /// The call that an object is, or those in a list.
    pub(super) fn all_in(value: &Value) -> impl Iterator<Item = Result<Self, ReplyFault>> {
        json::items(value).iter().filter_map(|item| Self::read(item, value.is_array()))
    }

    /// `None` when the value names no tool. Only `tool` with its arguments beside it needs no recovery.
    fn read(value: &Value, in_list: bool) -> Option<Result<Self, ReplyFault>> {
        let call = value.get("function").filter(|call| call.is_object()).unwrap_or(value);
        let name = call["tool"].as_str().or(call["name"].as_str())?;
        let nested = call.get("arguments").or(call.get("parameters"));
        let recovered = in_list || nested.is_some() || !value["tool"].is_string();
        Some(Self::new(name, nested.unwrap_or(call), recovered))
    }

    pub(super) fn into_recovered(self) -> Self {
        Self { recovered: true, ..self }
    }

    /// A call that is repeated exactly is still one decision.
    pub(super) fn without_repeats(mut calls: Vec<Self>) -> Vec<Self> {
        calls.dedup_by(|repeat, first| {
            let same = repeat.name == first.name && repeat.arguments == first.arguments;
            first.recovered |= same;
            same
        });
        calls
    }
}

/// A tool's name without the spaces and the namespace that models add.
pub fn bare_name(name: &str) -> &str {
    name.trim().trim_start_matches("functions.")
}

pub(super) fn is_among(name: &str, tools: &[&str]) -> bool {
    tools.iter().any(|tool| tool.eq_ignore_ascii_case(bare_name(name)))
}
