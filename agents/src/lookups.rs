//! Tools that a model calls before it decides, answered from what the vault saw at its poll.

use std::collections::BTreeMap;
use std::sync::Arc;

use prelaunch_market::Snapshot;
use prelaunch_scenario::{Memory, Model, OwnTools, ReplyMode};
use prelaunch_wire::{Lookup, LookupTurn, Reply, Request};
use serde_json::{Map, Value};

use crate::reply::{ParsedCall, bare_name, calls_in};
use crate::{Prompt, PromptError, tools};

/// More calls than this in one reply are a model's runaway, and each is answered with an error.
const MOST_IN_A_TURN: usize = 128;

/// One model's lookups, with their templates. Clones share them.
#[derive(Clone)]
pub struct Lookups(Arc<Loaded>);

struct Loaded {
    tools: OwnTools,
    templates: BTreeMap<String, Prompt>,
    max_turns: u32,
}

impl Lookups {
    /// `None` if the model has none.
    pub fn load(model: &Model) -> Result<Option<Self>, PromptError> {
        let Some(tools) = model.tools.clone().filter(|tools| !tools.lookups.is_empty()) else {
            return Ok(None);
        };
        let templates = model.lookups().map(|(name, path)| Ok((name.clone(), Prompt::load_verbatim(path)?)));
        let templates = templates.collect::<Result<_, PromptError>>()?;
        Ok(Some(Self(Arc::new(Loaded { tools, templates, max_turns: model.max_turns }))))
    }

    /// By the name of the tool.
    pub fn templates(&self) -> &BTreeMap<String, Prompt> {
        &self.0.templates
    }

    /// Each template, with arguments that a model might give it about this token.
    pub fn examples(&self, symbol: &str) -> impl Iterator<Item = (&Prompt, Value)> {
        self.templates().iter().map(move |(name, template)| (template, self.0.tools.example(name, symbol)))
    }

    /// The request for the next turn, if `reply` made only lookups and a turn is left.
    pub fn next_request(
        &self,
        request: &Request,
        reply: &Reply,
        snapshot: &Snapshot,
        memory: Memory,
        vars: &Map<String, Value>,
    ) -> Option<Request> {
        let turn = request.turns.len() + 1;
        let calls = self.calls(reply).filter(|_| turn < self.0.max_turns as usize)?;
        let answer = |(at, (name, call)): (usize, (&String, ParsedCall))| {
            let mut args = self.0.tools.defaults(name);
            args.extend(call.arguments.as_object().cloned().unwrap_or_default());
            let result = match at < MOST_IN_A_TURN {
                true => self.templates()[name]
                    .answer(snapshot, memory, vars, args.into())
                    .map_err(|error| error.summary()),
                false => Err(format!("one reply made more than {MOST_IN_A_TURN} lookups")),
            };
            let id = reply.tool_calls.get(at).and_then(|call| call.id.clone());
            Lookup {
                // Mistral takes only nine letters and digits.
                id: id.unwrap_or_else(|| format!("call{turn:02}{at:03}")),
                name: name.clone(),
                arguments: call.arguments,
                // It is part of the next request's key, so it holds nothing that differs between machines.
                result: result
                    .clone()
                    .unwrap_or_else(|_| format!("Error: {name} has no result for these arguments.")),
                fault: result.err(),
            }
        };
        let mut next = request.clone();
        next.turns.push(LookupTurn {
            reply: reply.clone(),
            lookups: calls.into_iter().enumerate().map(answer).collect(),
        });
        Some(next)
    }

    /// `None` unless all of the reply's calls are lookups that can be read.
    fn calls(&self, reply: &Reply) -> Option<Vec<(&String, ParsedCall)>> {
        let own = &self.0.tools;
        let read = calls_in(reply, ReplyMode::Tools, &tools::names(Some(own))).ok()?;
        let with_name = |call: ParsedCall| Some((lookup_name(&call.name, own)?, call));
        let read = read.into_iter().map(with_name).collect::<Option<Vec<_>>>()?;
        if reply.tool_calls.is_empty() {
            return Some(read);
        }
        // A server wants a result for each call that it set apart, even for a repeat.
        reply
            .tool_calls
            .iter()
            .map(|call| with_name(ParsedCall::listed(call, ReplyMode::Tools).ok()?))
            .collect()
    }
}

/// The lookup that a model means by this name.
pub(crate) fn lookup_name<'a>(name: &str, own: &'a OwnTools) -> Option<&'a String> {
    let exact = own.lookups.get_key_value(name).map(|(name, _)| name);
    let is_decision = own.mappings.iter().any(|mapping| mapping.tool == name);
    exact.or_else(|| {
        own.lookups.keys().find(|lookup| !is_decision && lookup.eq_ignore_ascii_case(bare_name(name)))
    })
}
