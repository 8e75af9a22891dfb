//! What kind of agent a result comes from, and so how far it can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use prelaunch_project::Chain;
use prelaunch_results::AgentSource;
use prelaunch_words::figures::{count, grouped};

use crate::page::Block;

pub type Agents = BTreeMap<String, AgentSource>;

pub const ABOUT_REFITS: &str =
    "The intervals include the error of fitting, which more replies narrow and more seeds do not.";

/// By the scenario's `agent`.
const KINDS: [(&str, &str); 5] = [
    ("llm", "A language model read the prompt and made each decision."),
    (
        "fitted",
        "A choice model was fitted to a language model's replies to the prompt, and made the decisions in its \
         place. It follows only the habits that the fit found in those replies.",
    ),
    (
        "surrogate",
        "A choice model with stored weights made the decisions. It reads no prompt, and how it responds to a \
         setting is an assumption in its profile.",
    ),
    ("script", "A timed list of actions."),
    ("policy", "A function of the user's, or a learner in an environment, made the decisions."),
];

/// One sentence, to stand beside the result.
pub fn caveat<'a>(agents: impl IntoIterator<Item = &'a Agents>) -> Block {
    let sources: Vec<&AgentSource> = agents.into_iter().flat_map(Agents::values).collect();
    let models = |kind: &str| {
        let of_kind = sources.iter().filter(|source| source.kind == kind);
        let names: BTreeSet<&str> = of_kind.filter_map(|source| source.model.as_deref()).collect();
        (!names.is_empty()).then(|| Vec::from_iter(names).join(" and "))
    };
    let live = models("llm").map(|names| format!("live replies of {names}"));
    let fitted = models("fitted")
        .or_else(|| models("surrogate"))
        .map(|names| format!("agents fitted to replies of {names}"));
    let from: Vec<String> = live.into_iter().chain(fitted).collect();
    let surrogates = sources.iter().any(|source| source.kind == "surrogate" && source.model.is_none());
    Block::Note(match (from.is_empty(), surrogates) {
        (true, true) => {
            "No model was asked, so this says nothing about any prompt. How surrogate agents respond \
                         is an assumption in their profile."
                .to_owned()
        }
        (true, false) => "No model was asked, so this says nothing about any prompt.".to_owned(),
        (false, true) => {
            format!("The evidence is {}, among surrogate agents that read no prompt.", from.join(", and "))
        }
        (false, false) => format!("The evidence is {}.", from.join(", and ")),
    })
}

/// Whether their tables would read the same.
pub fn are_alike(one: &Agents, other: &Agents) -> bool {
    one.iter().map(row).eq(other.iter().map(row))
}

/// A table of the cohorts, and what each kind of agent in it means.
pub fn cohorts(agents: &Agents) -> Vec<Block> {
    let kinds = KINDS.iter().filter(|(kind, _)| agents.values().any(|source| source.kind == *kind));
    std::iter::once(Block::table(
        &["Cohort", "Agent", "Model or profile", "Vaults"],
        3,
        agents.iter().map(row),
    ))
    .chain(kinds.map(|(kind, meaning)| Block::Note(format!("`{kind}`: {meaning}"))))
    .collect()
}

/// `checked` names what was run on the EVM too.
pub fn execution<'a>(
    chain: Chain,
    checked: Option<String>,
    agents: impl IntoIterator<Item = &'a Agents>,
    model_calls: u64,
) -> Block {
    let mut text = match (chain, checked) {
        (Chain::Evm, _) => "Every trade was executed by the contracts, on an EVM.".to_owned(),
        (_, Some(checked)) => {
            format!("Trades were computed natively, and {checked} gave the same events on an EVM.")
        }
        (_, None) => "Trades were computed natively, and not checked on an EVM.".to_owned(),
    };
    if agents.into_iter().flat_map(Agents::values).any(|source| source.model.is_some()) {
        text +=
            &format!(" {} went to a server; any other replies were replayed.", count(model_calls, "call"));
    }
    Block::Note(text)
}

pub fn vaults(agents: &Agents) -> String {
    count(agents.values().map(|source| source.vaults).sum::<u32>(), "vault")
}

fn row((name, source): (&String, &AgentSource)) -> [String; 4] {
    let from = source
        .model
        .clone()
        .or_else(|| source.profile.clone())
        .or_else(|| source.policy.clone())
        .unwrap_or_default();
    let replies =
        source.replies.map(|replies| format!(", fitted to {} of its replies", grouped(replies.into())));
    [name.clone(), source.kind.clone(), from + &replies.unwrap_or_default(), grouped(source.vaults.into())]
}
