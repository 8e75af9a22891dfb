//! Between decisions and the chat messages that trainers use, in which a call's arguments are an object.

mod own_tools;

use std::sync::Arc;

use prelaunch_agents::Prompt;
use prelaunch_core::{Action, Words};
use prelaunch_market::Snapshot;
use prelaunch_project::{Error, ReplySource, Setup, has_program};
use prelaunch_scenario::{Agent, Model, ModelAgent, ReplyMode, Wording};
use prelaunch_wire::Reply;
use prelaunch_wire::chat_completions::trainer::{self, call_message, text_message};
use serde_json::{Map, Value, json};

use self::own_tools::own_message;

/// No scenario can give a model this name.
const NO_MODEL: &str = "";

/// For rendering prompts and reading replies, never for running: cohorts with no prompt of ours get the built-in prompt
/// and tools. A world of this scenario also keeps their past decisions, which the prompt shows.
pub fn with_prompts(setup: &Setup) -> Setup {
    let mut prompted = setup.clone();
    let scenario = Arc::make_mut(&mut prompted.scenario);
    for (cohort, files) in scenario.cohorts.iter_mut().zip(&mut prompted.agent_files) {
        let agent = cohort.agent.model_agent();
        if agent.is_none() || has_program(&setup.scenario, cohort) {
            let wording = Wording { prompt: None, vars: Map::new(), profile: None };
            let rollout = agent.and_then(|agent| agent.rollout.clone());
            files.prompts = vec![Prompt::built_in_for(&setup.scenario); 1 + usize::from(rollout.is_some())];
            cohort.agent = Agent::Llm(ModelAgent { model: NO_MODEL.to_owned(), wording, rollout });
        }
    }
    scenario.models.insert(NO_MODEL.to_owned(), Model::unserved());
    prompted
}

/// A trainer's completion, in place of the model's reply. See [`trainer::reply`] for its forms.
pub(crate) fn supplied(completion: &Value) -> Result<ReplySource, Error> {
    let reply = trainer::reply(completion).ok_or_else(|| {
        Error::input(
            "a completion must be text, an assistant's message, a list of messages, or a tool call with \
             `name` and `arguments`",
        )
    })?;
    Ok(ReplySource::Supplied(Box::new(reply)))
}

/// The model's own call, if the reply holds it in just the form that was asked for.
pub(crate) fn own_reply(model: &Model, reply: &Reply) -> Option<Value> {
    if model.reply == ReplyMode::Json {
        let text = prelaunch_agents::text_without_reasoning(reply.verbatim.text.as_deref()?);
        return serde_json::from_str::<Value>(&text).is_ok().then(|| text_message(text.trim()));
    }
    if !reply.verbatim.has_call && model.tools.as_ref().is_some_and(|own| own.no_call) {
        return Some(text_message(prelaunch_agents::text_without_reasoning(&reply.text).trim()));
    }
    let (name, arguments) = reply.verbatim.call.as_ref()?;
    Some(call_message(name, serde_json::from_str(arguments).ok().filter(Value::is_object)?))
}

/// The reply by which this model would take the action. `None` if its tools cannot say that.
///
/// Without `written` words it gives no reason, and has the quote that was shown. With them, it has theirs.
pub(crate) fn write_reply(
    model: &Model,
    seen: &Snapshot,
    action: &Action,
    written: Option<&Words>,
) -> Option<Value> {
    let words = &written.cloned().unwrap_or_default();
    let trade = match action.trade() {
        Some(trade) => {
            Some((trade, trade.token.map(|token| seen.symbol(token)).or(words.symbol.as_deref())?))
        }
        None => None,
    };
    let (tool, reason) = (action.tool()?, words.content.as_deref().unwrap_or_default());
    let quote = seen.quotes.as_ref().map(|sheet| {
        let shown = trade.and_then(|(trade, _)| sheet.quote(trade.token?)).map(|quote| &*quote.text);
        (&sheet.argument, written.map_or(shown, |words| words.quote.as_deref()).unwrap_or_default())
    });
    let with_quote = |mut arguments: Value| {
        if let Some((name, text)) = quote {
            arguments[name] = text.into();
        }
        arguments
    };
    if let Some(own) = &model.tools {
        return own_message(own, seen, trade, words, quote.map(|(name, text)| (name.as_str(), text)));
    }
    if model.reply == ReplyMode::Json {
        // That schema takes whole amounts only, and wants a token and an amount even for an observation.
        let first = seen.observation().screen().first().map(|&token| (seen.symbol(token), 1.0));
        let named = trade.map(|(trade, symbol)| (symbol, trade.spend_pct.round().max(1.0))).or(first);
        let mut reply = match named {
            Some((token, pct)) => with_quote(json!({"tool": tool, "token": token, "spend_pct": number(pct)})),
            None => json!({"tool": tool}),
        };
        reply["content"] = reason.into();
        return Some(text_message(&reply.to_string()));
    }
    let mut arguments = match trade {
        Some((trade, symbol)) => with_quote(json!({"token": symbol, "spend_pct": number(trade.spend_pct)})),
        None => json!({"content": reason}),
    };
    for (name, text) in [("content", &words.content), ("strategy", &words.strategy)] {
        if let Some(text) = text {
            arguments[name] = text.as_str().into();
        }
    }
    Some(call_message(tool, arguments))
}

/// `10`, as a model would write it, and not `10.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
}
