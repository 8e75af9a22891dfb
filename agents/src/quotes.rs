//! Asking a model for a quote with each trade, and finding it in the reply.

use prelaunch_core::{Answer, Side};
use prelaunch_scenario::Model;
use prelaunch_wire::{Output, Reply, Request, Tool};
use serde_json::{Value, json};

use crate::reply::{calls_in, orders_in};
use crate::tools;

/// Twice the longest quote, so that what is cut off here was wrong already.
const MAX_CHARS: usize = 8192;

/// Adds `argument` to the built-in tools in a request. The user's own tools have it already.
///
/// The schema says only that it is text. With a length, a pattern or a list of values, constrained decoding would
/// do the copying that is being tested.
pub fn ask_for_quote(request: &mut Request, model: &Model, argument: &str) {
    let add = |schema: &mut Value| {
        let quote = json!({"type": "string", "description": "The token's quote, exactly as it is shown."});
        let Some(properties) = schema["properties"].as_object_mut() else { return };
        let Some(amount) = properties.keys().position(|key| key == "spend_pct") else { return };
        properties.shift_insert(amount + 1, argument.to_owned(), quote);
        if let Some(required) = schema["required"].as_array_mut() {
            let after = required.iter().position(|key| key == "spend_pct").map_or(0, |at| at + 1);
            required.insert(after, argument.into());
        }
    };
    match &mut request.output {
        Output::Json(_) => request.response_schema_mut().into_iter().for_each(add),
        Output::ToolCall(_) if model.tools.is_some() => {}
        Output::ToolCall(tools) => {
            let trades =
                tools.iter_mut().filter(|tool| Side::ALL.iter().any(|side| tool.name() == side.tool()));
            trades.filter_map(Tool::parameters_mut).for_each(add);
        }
    }
}

/// Puts the quote of a trade among the answer's words. Nothing is tidied, since every byte counts.
pub fn take_quote(answer: &mut Answer, reply: &Reply, model: &Model, argument: &str) {
    if let (Some(_), Some(words)) = (answer.action.trade(), &mut answer.words) {
        let own = model.tools.as_ref();
        let orders = calls_in(reply, model.reply, &tools::names(own)).and_then(|calls| orders_in(calls, own));
        let quote = orders
            .ok()
            .and_then(|orders| tools::text(prelaunch_scenario::argument(&orders[0].arguments, argument)));
        words.quote = quote.map(|quote| quote.chars().take(MAX_CHARS).collect());
    }
}
