//! The hash by which stored samples and fitted profiles know the prompt that they belong to.

use std::collections::BTreeMap;

use prelaunch_agents::{Prompt, Rendered, decision_request};
use prelaunch_scenario::{ToolMapping, ToolMeaning};
use serde_json::{Value, json};

use crate::{LlmPolicy, hash};

/// A hash of all that shapes the requests, other than the state of the market and the vault.
///
/// Stored samples are matched by it, so it must not change for a prompt that has not.
pub fn prompt_identity(policy: &LlmPolicy<'_>) -> String {
    identity(policy, Prompt::hash)
}

/// The same, for all templates that have one [`Prompt::normal_hash`].
pub fn normal_identity(policy: &LlmPolicy<'_>) -> String {
    identity(policy, Prompt::normal_hash)
}

fn identity(policy: &LlmPolicy<'_>, hash_of: fn(&Prompt) -> String) -> String {
    let LlmPolicy { scenario, cohort, wording, prompt, model, lookups, endpoint } = policy;
    let symbols: Vec<&str> = scenario.market.tokens.iter().map(|token| token.symbol.as_str()).collect();
    let worded = cohort.strategies.iter().filter(|strategy| strategy.text.is_some());
    let mut texts: Vec<_> =
        worded.map(|s| json!([s.text, s.priority, s.share, s.from, s.expires, s.lasts])).collect();
    texts.extend(cohort.strategies.iter().filter_map(|s| Some(json!([s.file.as_ref()?.hash, s.priority]))));
    let request = endpoint.api.encode(&decision_request(
        model,
        Rendered::new(None, String::new()).into_messages(),
        &symbols,
        0,
    ));
    let memory = (cohort.memory.length, cohort.memory.filter);
    let shaping = json!([
        hash_of(prompt),
        wording.vars,
        memory,
        cohort.row_order,
        symbols,
        texts,
        request,
        endpoint.revision
    ]);
    // What a user's own tools mean is in no request, and yet decides what the replies say.
    let meanings = model.tools.iter().flat_map(|tools| &tools.mappings).map(|each| meaning(each).to_string());
    // These add nothing for a prompt that has none of them.
    let templates = lookups.iter().flat_map(|lookups| lookups.templates());
    let templates =
        templates.map(|(name, template)| json!([name, hash_of(template), model.max_turns]).to_string());
    let no_call = model.tools.iter().filter(|tools| tools.no_call).map(|_| "no_call".to_owned());
    let named = scenario.market.tokens.iter().filter(|token| !token.aliases.is_empty());
    let aliases = named.map(|token| json!([token.symbol, token.aliases]).to_string());
    hash(&format!("{shaping}{}", meanings.chain(templates).chain(no_call).chain(aliases).collect::<String>()))
}

fn meaning(ToolMapping { tool, when, meaning, reason, strategy }: &ToolMapping) -> Value {
    let action = match meaning {
        ToolMeaning::Trade { side, token, amount, unit } => json!([side, token, amount, unit]),
        ToolMeaning::Observe => json!("observe"),
        ToolMeaning::Unsupported => json!("unsupported"),
    };
    json!([tool, BTreeMap::from_iter(when), action, reason, strategy])
}
