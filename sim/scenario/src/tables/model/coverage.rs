//! Whether the mappings give every call that a tool's schema spells out exactly one meaning.

use serde_json::Map;

use super::schemas::{Argument, Tool};
use crate::ToolMapping;

pub(super) fn overlap(a: &ToolMapping, b: &ToolMapping) -> bool {
    let agree = a.when.iter().all(|(name, value)| b.when.get(name).is_none_or(|other| other == value));
    a.tool == b.tool && agree && !are_sides_of_a_swap(a, b)
}

/// Each fixes the argument that holds the other's token, so only a swap of ETH for ETH fits both.
fn are_sides_of_a_swap(a: &ToolMapping, b: &ToolMapping) -> bool {
    let fixes = |one: &ToolMapping, other: &ToolMapping| {
        other.meaning.token().is_some_and(|token| one.when.contains_key(token))
    };
    fixes(a, b) && fixes(b, a)
}

/// A call that the schema spells out and no mapping fits, in words.
pub(super) fn unmapped(tool: &Tool, mappings: &[ToolMapping]) -> Option<String> {
    let own: Vec<&ToolMapping> = mappings.iter().filter(|mapping| mapping.tool == tool.name).collect();
    // A swap of one token for another is left without a meaning, since the market has no such trade.
    let selects = |Argument { name, .. }: &Argument| {
        own.iter().any(|mapping| mapping.when.contains_key(name))
            && own.iter().all(|mapping| mapping.meaning.token() != Some(name))
    };
    let selectors: Vec<Argument> = tool.arguments(&Map::new()).into_iter().filter(selects).collect();
    let values = gap(&own, &selectors)?;
    let with = if values.is_empty() { "" } else { " with " };
    Some(format!("`{}`{with}{}", tool.name, values.join(" and ")))
}

/// Values of the selectors that leave none of the mappings standing.
fn gap(mappings: &[&ToolMapping], selectors: &[Argument]) -> Option<Vec<String>> {
    if mappings.is_empty() {
        return Some(Vec::new());
    }
    let (first, rest) = selectors.split_first()?;
    let choices = first.choices().filter(|_| mappings.iter().any(|each| each.when.contains_key(&first.name)));
    let Some(choices) = choices else { return gap(mappings, rest) };
    choices.iter().filter(|value| !value.is_null()).find_map(|value| {
        let fits =
            |mapping: &&ToolMapping| mapping.when.get(&first.name).is_none_or(|wanted| wanted == value);
        let others = gap(&mappings.iter().copied().filter(fits).collect::<Vec<_>>(), rest)?;
        Some([vec![format!("{} = {value}", first.name)], others].concat())
    })
}
