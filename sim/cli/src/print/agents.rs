//! Who made a run's decisions, in one line.

use std::collections::BTreeMap;

use prelaunch_runner::AgentSource;

use super::text::{count, escape_controls, grouped};

/// Such as `3,000 surrogate vaults (crowd); 5 llm vaults on smollm2 (pilot)`.
pub fn agents(cohorts: &BTreeMap<String, AgentSource>) -> String {
    let mut kinds: BTreeMap<(&str, String), Vec<&str>> = BTreeMap::new();
    for (name, source) in cohorts {
        let model = match (source.model.as_deref().map(escape_controls), source.replies) {
            (Some(model), Some(replies)) => {
                format!(" from {} replies of {model}", grouped(replies.into()))
            }
            (Some(model), None) => format!(" on {model}"),
            (None, _) => String::new(),
        };
        kinds.entry((&source.kind, model)).or_default().push(name);
    }
    let described = kinds.iter().map(|((kind, model), names)| {
        let vaults = names.iter().map(|&name| u64::from(cohorts[name].vaults)).sum();
        format!("{}{model} ({})", count(vaults, &format!("{kind} vault")), names.join(", "))
    });
    described.collect::<Vec<_>>().join("; ")
}
