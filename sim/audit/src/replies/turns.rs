//! What leads up to a decision's last reply: its lookups, and the scratchpad that a program was given.

use std::collections::BTreeMap;

use prelaunch_core::VaultId;
use prelaunch_llm::RecordedReply;
use prelaunch_scenario::{Model, OwnTools};
use serde_json::Value;

use super::call::calls;
use crate::disagreement::{Check, require, same};

/// `turns` are those of one decision, in order.
pub fn check_lookups(turns: &[RecordedReply], model: &Model) -> Check {
    require(
        turns.len() <= model.turns() as usize,
        "the turns of a decision",
        turns.len(),
        format!("at most {}", model.turns()),
    )?;
    let own = model.tools.clone().filter(|_| turns.len() > 1).map(|own| OwnTools { no_call: false, ..own });
    for [turn, next] in turns.array_windows() {
        let [own_place, its_place] = [turn, next].map(|turn| format!("{} of {}", turn.number, turn.vault));
        same("the decision that a lookup is part of", own_place, its_place)?;
        let decided = calls(&turn.response, own.as_ref(), false);
        require(decided.is_empty(), "a turn before the last", "a decision", "only lookups")?;
        let [before, after] = [turn, next].map(conversation);
        let goes_on = after.len() > before.len() && after.starts_with(before);
        require(
            goes_on,
            "a turn's request",
            "other messages",
            "those of the turn before it, and their results",
        )?;
    }
    Ok(())
}

fn conversation(turn: &RecordedReply) -> &[Value] {
    let listed = turn.request.as_ref().and_then(|request| request.get("messages").or(request.get("input")));
    listed.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// By vault: what the program last returned.
#[derive(Default)]
pub struct Scratchpads(BTreeMap<VaultId, Value>);

impl Scratchpads {
    /// Each vault's replies must come in the order of its polls.
    pub fn check(&mut self, vault: VaultId, reply: &RecordedReply) -> Check {
        let request = reply
            .request
            .as_ref()
            .and_then(Value::as_str)
            .and_then(|line| serde_json::from_str::<Value>(line).ok());
        let kept = self.0.entry(vault).or_default();
        let given = request.map(|mut request| request["scratchpad"].take()).unwrap_or_default();
        same("the scratchpad that a program was given", &given, &*kept)?;
        *kept = reply.response.get("scratchpad").map_or(given, unwrapped);
        Ok(())
    }
}

/// A stored reply wraps each whole number that is beyond 64 bits.
fn unwrapped(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(unwrapped).collect(),
        Value::Object(fields) => match value["$integer"].as_str().and_then(|digits| digits.parse().ok()) {
            Some(number) => number,
            None => fields.iter().map(|(name, field)| (name, unwrapped(field))).collect(),
        },
        other => other.clone(),
    }
}
