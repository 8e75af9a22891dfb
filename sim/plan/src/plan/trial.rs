//! One real call to each model, to find what only its server can tell.

use std::time::SystemTime;

use prelaunch_core::{Action, Answer, ReplyFault};
use prelaunch_drive::live_client;
use prelaunch_llm::{Call, Identity};
use prelaunch_project::{Error, ErrorKind, Options, Scratchpads, Update};
use prelaunch_scenario::{Model, ReplyMode};
use serde::Serialize;

use super::load::Load;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// The model's name at its server.
    pub name: String,
    /// What went wrong, and what to do about it.
    pub failure: Option<String>,
    /// The action that the reply was read as, or why it was invalid.
    pub reply: Option<&'static str>,
    /// The call was not in the form asked for. With tools, the server may be dropping them.
    pub recovered: bool,
    /// As the server counted them, in the first turn.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub seconds: Option<f64>,
}

/// Where a server counts the trial's tokens, the estimates of `loads` are scaled to agree with it.
pub(super) fn try_all(loads: &mut [Load], options: &Options) -> Result<Vec<Trial>, Error> {
    loads.sort_by_key(|load| std::cmp::Reverse(load.largest_tokens));
    let (mut tried, mut trials) = (Vec::<&Model>::new(), Vec::new());
    for at in 0..loads.len() {
        let (model, estimate) = (loads[at].policy.model, loads[at].largest_tokens);
        if loads[at].largest.is_none() || tried.iter().any(|other| alike(other, model)) {
            continue;
        }
        tried.push(model);
        let Some(trial) = try_one(&loads[at], options)? else { continue };
        // A count far below the estimate leaves out cached tokens or dropped tools.
        if let Some(counted) = trial.input_tokens.filter(|&counted| counted > estimate / 2) {
            let scale = counted as f64 / estimate.max(1) as f64;
            for load in loads.iter_mut().filter(|load| alike(load.policy.model, model)) {
                load.mean_tokens *= scale;
                load.largest_tokens = (load.largest_tokens as f64 * scale).round() as u64;
            }
        }
        trials.push(trial);
    }
    Ok(trials)
}

/// In all that a trial could find wrong.
fn alike(a: &Model, b: &Model) -> bool {
    (&a.url, &a.name, a.reply, &a.tools, &a.extra, a.token_limit_field)
        == (&b.url, &b.name, b.reply, &b.tools, &b.extra, b.token_limit_field)
        && (a.api, &a.omit, &a.query, &a.program) == (b.api, &b.omit, &b.query, &b.program)
}

fn try_one(load: &Load, options: &Options) -> Result<Option<Trial>, Error> {
    let Some((call, snapshot)) = &load.largest else { return Ok(None) };
    let (policy, client) = (&load.policy, live_client(options, None));
    // A recorded reply would say nothing about the server as it is now, so each trial has a key of its own.
    let seed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let identity = Identity { seed, decision_stream: 0, vault: "trial".to_owned(), number: 0 };
    let call = Call { request: call.request.clone(), identity };
    let result =
        policy.transcript(snapshot, policy.submit_call(&client, call, snapshot, &mut Scratchpads::default()));
    client.warnings().iter().for_each(|warning| options.tell(Update::Warning(warning)));
    let trial = Trial { name: policy.model.name.clone(), ..Trial::default() };
    let transcript = match result.map_err(Error::from) {
        Err(error) if error.kind() == ErrorKind::Input => return Err(error),
        Err(error) => return Ok(Some(Trial { failure: Some(error.to_string()), ..trial })),
        Ok(transcript) => transcript,
    };
    let usage = transcript.exchanges().next().map(|first| first.reply.usage).unwrap_or_default();
    let latency_ms: u64 = transcript.exchanges().map(|exchange| exchange.latency_ms).sum();
    let Answer { action, words } = transcript.answer;
    let fault = if let Action::Invalid(fault) = action { Some(fault) } else { None };
    Ok(Some(Trial {
        failure: fault.and_then(|fault| failure(fault, &policy.endpoint.label, policy.model.reply)),
        reply: fault.map(ReplyFault::name).or(action.tool()),
        recovered: words.is_some_and(|words| words.recovered),
        input_tokens: usage.input,
        output_tokens: usage.output,
        seconds: Some(latency_ms as f64 / 1000.0),
        ..trial
    }))
}

/// `None` for a slip that any model makes now and then.
fn failure(fault: ReplyFault, label: &str, mode: ReplyMode) -> Option<String> {
    let label = prelaunch_core::key_part(label);
    let advice = match (fault, mode) {
        (ReplyFault::CutOff, _) => format!("was cut off. Raise model.{label}.max_tokens"),
        (ReplyFault::NoCall | ReplyFault::Empty, ReplyMode::Tools) => format!(
            "has no tool call, so the server may be dropping the tools in silence. Turn on its tool support \
             (--jinja for llama.cpp), or set model.{label}.reply = \"json\""
        ),
        (ReplyFault::NoCall | ReplyFault::Empty, ReplyMode::Json) => format!(
            "is not the JSON object that was asked for, so the server may be ignoring `response_format`. \
             Set model.{label}.reply = \"tools\", or describe the object in the prompt"
        ),
        (ReplyFault::ContentFilter, _) => {
            "was withheld by the provider's content filter. Reword the prompt, or change that filter"
                .to_owned()
        }
        (ReplyFault::TooManyTurns, _) => {
            format!("was still a lookup in its last turn. Raise model.{label}.max_turns")
        }
        (ReplyFault::UnknownTool, _) => {
            "calls a tool that means nothing here. Check that the prompt names the tools that are sent"
                .to_owned()
        }
        _ => return None,
    };
    Some(format!("model `{label}`: the trial's reply {advice}"))
}
