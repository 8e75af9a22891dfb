//! Signs that a model's replies are not what the user takes them for.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_wire::{Reply, Request, StopReason, Usage};
use serde_json::Value;

use crate::error::printable;
use crate::truncation::HalvedCounts;
use crate::{Endpoint, TokenCounts};

/// Fewer replies than this may well be all alike by chance.
const MIN_ALIKE: usize = 20;
/// A model that has its tools seldom fails to call one this many times running.
const MIN_UNCALLED: usize = 5;
/// Some gateways report a new name for each reply.
const MAX_NAMES: usize = 4;

/// A model as keys know it: the URL is no part of this.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModelName {
    pub name: String,
    pub revision: Option<String>,
}

impl ModelName {
    pub fn of(endpoint: &Endpoint, request: &Request) -> Self {
        Self { name: request.model.clone(), revision: endpoint.revision.clone() }
    }
}

#[derive(Default)]
pub(crate) struct Warnings(BTreeMap<ModelName, ModelStats>);

#[derive(Default)]
struct ModelStats {
    urls: BTreeSet<String>,
    reported: BTreeSet<String>,
    first_wording: Option<Value>,
    /// Keys, since variants ask the same question more than once.
    alike: BTreeSet<String>,
    varied: bool,
    /// Replies to requests with tools: those in which the server found a call, and the others.
    called: usize,
    uncalled: usize,
    /// A budget in tokens or money had to be charged the worst case.
    unmetered: bool,
    overran: bool,
    /// Replies that came as errors, and the first of those errors.
    failed: usize,
    first_error: Option<String>,
    halved: HalvedCounts,
    /// By lookup: why it first had no result.
    unanswered: BTreeMap<String, String>,
    /// Whether any reply of a program had a `usage`. It is `None` unless a budget depends on that.
    program_reports: Option<bool>,
}

impl Warnings {
    pub fn note_reported(&mut self, model: &ModelName, reported: &str) {
        let names = &mut self.0.entry(model.clone()).or_default().reported;
        if names.len() < MAX_NAMES {
            names.insert(printable(reported));
        }
    }

    /// `most` is what was reserved for the request.
    pub fn note_usage(&mut self, endpoint: &Endpoint, request: &Request, most: TokenCounts, usage: Usage) {
        let seen = self.0.entry(ModelName::of(endpoint, request)).or_default();
        if endpoint.program.is_some() {
            let reports = usage != Usage::default() || seen.program_reports == Some(true);
            seen.program_reports = endpoint.is_metered().then_some(reports);
            return;
        }
        seen.unmetered |= endpoint.is_metered() && usage.input.and(usage.output).is_none();
        seen.overran |= most.output > 0 && usage.output.is_some_and(|tokens| tokens > most.output);
    }

    pub fn note_reply(&mut self, endpoint: &Endpoint, request: &Request, key: &str, reply: &Reply) {
        // These are all signs of a server's faults. A program may well give the same reply every time.
        if endpoint.program.is_some() {
            return;
        }
        let model = &ModelName::of(endpoint, request);
        if let Some(reported) = &reply.model {
            self.note_reported(model, reported);
        }
        let seen = self.0.entry(model.clone()).or_default();
        seen.urls.insert(endpoint.shown_url());
        seen.halved.note(request, reply);
        for lookup in request.turns.last().into_iter().flat_map(|turn| &turn.lookups) {
            if let Some(fault) = &lookup.fault {
                let why = || printable(&format!("{}: {fault}", lookup.arguments));
                seen.unanswered.entry(lookup.name.clone()).or_insert_with(why);
            }
        }
        // These show neither the model's wording nor whether it has its tools.
        if reply.error.is_some()
            || matches!(reply.stop_reason, StopReason::ContentFilter | StopReason::Unparsed)
        {
            seen.failed += 1;
            seen.first_error = seen.first_error.take().or_else(|| reply.error.as_deref().map(printable));
            return;
        }
        if !request.tools().is_empty() {
            *if reply.verbatim.has_call { &mut seen.called } else { &mut seen.uncalled } += 1;
        }
        if !seen.varied {
            let wording = &reply.verbatim.wording;
            seen.varied = seen.first_wording.get_or_insert_with(|| wording.clone()) != wording;
            if seen.alike.len() < MIN_ALIKE {
                seen.alike.insert(key.to_owned());
            }
        }
    }

    pub fn list(&self) -> Vec<String> {
        let join = |items: &BTreeSet<String>| items.iter().cloned().collect::<Vec<_>>().join(" and ");
        let mut warnings = Vec::new();
        for (ModelName { name, .. }, seen) in &self.0 {
            if seen.reported.len() > 1 {
                warnings.push(format!(
                    "the model behind the name `{name}` has changed: the server has reported {}. \
                     Give it a new `revision`, so that old and new replies are not mixed",
                    join(&seen.reported)
                ));
            }
            if seen.urls.len() > 1 {
                warnings.push(format!(
                    "{} share their replies, since both serve a model named `{name}`. \
                     If they are different models, give each its own `revision`",
                    join(&seen.urls)
                ));
            }
            if !seen.varied && seen.alike.len() == MIN_ALIKE {
                warnings.push(format!(
                    "every reply from `{name}` was the same, word for word, which overstates herding. \
                     Check that its temperature is above 0 and that the server uses each request's seed"
                ));
            }
            if seen.called == 0 && seen.uncalled >= MIN_UNCALLED {
                warnings.push(format!(
                    "`{name}` was offered tools, and no reply came as a tool call. The server may be dropping \
                     them in silence: turn on its tool support (--jinja for llama.cpp), or set `reply = \"json\"`"
                ));
            }
            if let Some(error) = &seen.first_error
                && seen.failed >= MIN_UNCALLED
                && seen.first_wording.is_none()
            {
                warnings.push(format!(
                    "every reply from `{name}` came as an error ({error}), and is recorded as invalid. \
                     If you change the server to mend that, give the model a new `revision`, so that it is asked again"
                ));
            }
            if let Some(tokens) = seen.halved.suspect() {
                warnings.push(format!(
                    "some recorded replies from `{name}` seem to answer prompts that Ollama cut to {tokens} tokens. \
                     Raise OLLAMA_CONTEXT_LENGTH, and give the model a new `revision`, so that it is asked again"
                ));
            }
            warnings.extend(seen.unanswered.iter().map(|(lookup, why)| {
                format!(
                    "the lookup `{lookup}` could not answer some calls, so `{name}` was given an error. If its \
                     arguments were sound, correct the template. One was {why}"
                )
            }));
            if seen.program_reports == Some(false) {
                warnings.push(format!(
                    "no reply from `{name}` had a `usage`, so its budget in tokens or money limits nothing. \
                     Report `input_tokens` and `output_tokens` there, or limit `max_calls` instead"
                ));
            }
            if seen.unmetered {
                warnings.push(format!(
                    "the server does not report all the tokens that `{name}` uses, so its budget is charged the \
                     most that each call could have taken. Lower `max_tokens`, or limit `max_calls` instead"
                ));
            }
            if seen.overran {
                warnings.push(format!(
                    "`{name}` wrote more than `max_tokens`, so a budget in tokens or money may be overrun. \
                     The server may want the limit under the other `token_limit_field`"
                ));
            }
        }
        warnings
    }
}
