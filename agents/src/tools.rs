//! The tools that a model is offered, and the request that offers them.

mod built_in;
mod orders;
mod own;
pub(crate) mod schema;
mod symbols;

use prelaunch_core::{Action, Side};
use prelaunch_scenario::{Model, OwnTools, ReplyMode};
use prelaunch_wire::{Message, Output, Request, Sampling, Tool};

pub(crate) use built_in::{interpret, text};
pub(crate) use orders::orders;
pub(crate) use own::interpret_own;
pub(crate) use symbols::Symbols;

/// Some servers take only a signed 32-bit seed, and llama.cpp reads `u32::MAX` as "choose one".
const SEED_MASK: u32 = i32::MAX as u32;

/// The request for one decision. `symbols` are the tradable tokens, in screen order.
///
/// Any change to it changes every key, so that no recorded reply is found again.
pub fn decision_request(model: &Model, messages: Vec<Message>, symbols: &[&str], seed: u32) -> Request {
    let output = match (model.reply, &model.tools) {
        (ReplyMode::Tools, Some(own)) => Output::ToolCall(Tool::list(&own.schemas)),
        (ReplyMode::Tools, None) => Output::ToolCall(schema::tools()),
        (ReplyMode::Json, _) => Output::Json(schema::response_schema(symbols)),
    };
    let mut request = request(model, output, messages, seed);
    if model.tools.as_ref().is_some_and(|own| own.no_call) {
        request.extra.entry("tool_choice").or_insert("auto".into());
    }
    request
}

/// The names of the user's own tools, or else of ours.
pub(crate) fn names(own: Option<&OwnTools>) -> Vec<&str> {
    own.map_or_else(
        || vec![Side::Buy.tool(), Side::Sell.tool(), Action::OBSERVE_TOOL],
        |own| {
            own.mappings
                .iter()
                .map(|mapping| &mapping.tool)
                .chain(own.lookups.keys())
                .map(String::as_str)
                .collect()
        },
    )
}

pub(crate) fn request(model: &Model, output: Output, messages: Vec<Message>, seed: u32) -> Request {
    Request {
        model: model.name.clone(),
        messages,
        turns: Vec::new(),
        output,
        sampling: Sampling {
            temperature: model.temperature,
            top_p: model.top_p,
            max_tokens: model.max_tokens,
            max_tokens_field: model.token_limit_field.name(),
            seed: seed & SEED_MASK,
        },
        extra: model.extra.clone(),
        omit: model.omit.clone(),
    }
}

#[cfg(test)]
mod tests;
