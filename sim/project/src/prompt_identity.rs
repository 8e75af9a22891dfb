//! The hash by which stored samples and fitted profiles know the prompt that they belong to.

use std::collections::BTreeMap;

use prelaunch_agents::decision_request;
use prelaunch_scenario::{ToolMapping, ToolMeaning};
use serde_json::{Value, json};

use crate::{LlmPolicy, hash};

/// A hash of all that shapes the requests, other than the state of the market and the vault.
///
/// Stored samples are matched by it, so it must not change for a prompt that has not.
pub fn prompt_identity(policy: &LlmPolicy<'_>) -> String {
    let LlmPolicy { scenario, cohort, wording, prompt, model, endpoint } = policy;
    let symbols: Vec<&str> = scenario.market.tokens.iter().map(|token| token.symbol.as_str()).collect();
    let worded = cohort.strategies.iter().filter(|strategy| strategy.text.is_some());
    let texts: Vec<_> =
        worded.map(|s| json!([s.text, s.priority, s.share, s.from, s.expires, s.lasts])).collect();
    let request = endpoint.api.encode(&decision_request(model, None, "", &symbols, 0));
    let memory = (cohort.memory.length, cohort.memory.filter);
    let shaping = json!([
        prompt.hash(),
        wording.vars,
        memory,
        cohort.row_order,
        symbols,
        texts,
        request,
        model.revision
    ]);
    // What a user's own tools mean is in no request, and yet decides what the replies say.
    let meanings = model.tools.iter().flat_map(|tools| &tools.mappings).map(|each| meaning(each).to_string());
    hash(&format!("{shaping}{}", meanings.collect::<String>()))
}

fn meaning(ToolMapping { tool, when, meaning, reason, strategy }: &ToolMapping) -> Value {
    let action = match meaning {
        ToolMeaning::Trade { side, token, amount, unit } => json!([side, token, amount, unit]),
        ToolMeaning::Observe => json!("observe"),
        ToolMeaning::Unsupported => json!("unsupported"),
    };
    json!([tool, BTreeMap::from_iter(when), action, reason, strategy])
}
