//! A model's own probability of trading, from the log-probabilities of its reply.

use prelaunch_core::{Action, Side};
use prelaunch_wire::TokenLogprobs;

/// Read at the token where the reply names one of our tools. `None` if the server gave no alternatives there.
///
/// The three names differ in their first letter, so that one token decides between them. The last naming counts,
/// since reasoning comes first and may name them all.
pub fn trade_probability(tokens: &[TokenLogprobs], action: &Action) -> Option<f64> {
    let tool = action.tool()?;
    let texts: Vec<&str> = tokens.iter().map(|token| token.token.as_str()).collect();
    let start = naming(&texts.concat(), tool)?;
    let mut end = 0;
    let at = texts.iter().position(|text| {
        end += text.len();
        end > start
    })?;
    let lead = texts[at].get(..texts[at].len() - (end - start))?;

    let (mut trades, mut observes) = (0.0, 0.0);
    for other in Some(&tokens[at].top).filter(|others| others.len() > 1)? {
        let Some(text) = other.token.strip_prefix(lead).filter(|text| !text.is_empty()) else {
            continue;
        };
        let chance = libm::exp(other.logprob?);
        if Action::OBSERVE_TOOL.starts_with(text) {
            observes += chance;
        } else if Side::ALL.iter().any(|side| side.tool().starts_with(text)) {
            trades += chance;
        }
    }
    Some(trades / (trades + observes)).filter(|chance| chance.is_finite())
}

/// Where the tool's name last stands as the value of `"tool"` or `"name"`.
fn naming(text: &str, tool: &str) -> Option<usize> {
    text.rmatch_indices(tool).map(|(at, _)| at).find(|&at| {
        let key = text[..at]
            .strip_suffix('"')
            .and_then(|before| before.trim_end().strip_suffix(':'))
            .map(str::trim_end);
        key.is_some_and(|key| key.ends_with("\"tool\"") || key.ends_with("\"name\""))
    })
}

#[cfg(test)]
mod tests {
    use prelaunch_wire::Alternative;

    use super::*;

    fn reply(tokens: &[(&str, &[(&str, f64)])]) -> Vec<TokenLogprobs> {
        let alternative = |&(text, chance): &(&str, f64)| Alternative {
            token: text.into(),
            logprob: Some(libm::log(chance)),
        };
        let token = |&(text, others): &(&str, &[(&str, f64)])| TokenLogprobs {
            token: text.into(),
            top: others.iter().map(alternative).collect(),
        };
        tokens.iter().map(token).collect()
    }

    #[test]
    fn it_is_the_share_of_the_tool_names_that_trade() {
        let others = [(" \"record", 0.4), (" \"buy", 0.3), (" \"s", 0.1), (" \"hold", 0.2)];
        let tokens = [
            ("{\"tool\":", &[][..]),
            (" \"record", &others),
            ("_observation\", \"content\": \"record_observation\"}", &[]),
        ];
        let chance = trade_probability(&reply(&tokens), &Action::Observe).unwrap();
        assert!((chance - 0.5).abs() < 1e-12, "{chance}");
    }

    #[test]
    fn without_alternatives_there_is_none() {
        let tokens = [("{\"tool\": \"", &[][..]), ("record", &[("record", 0.6)]), ("_observation\"}", &[])];
        assert_eq!(trade_probability(&reply(&tokens), &Action::Observe), None);
        assert_eq!(trade_probability(&[], &Action::Observe), None);
    }
}
