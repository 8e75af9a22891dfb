//! A model's own probability of trading, from the log-probabilities of its reply.

use prelaunch_agents::choice_of_tool;
use prelaunch_core::{Action, Side};
use prelaunch_wire::TokenLogprobs;

/// Read at the token where the reply names one of our tools. `None` if the server gave no alternatives there.
///
/// The three names differ in their first letter, so that one token decides between them. The call is found as a
/// run finds it, so a draft in the reasoning does not count.
pub fn trade_probability(tokens: &[TokenLogprobs], action: &Action) -> Option<f64> {
    let tool = action.tool()?;
    let texts: Vec<&str> = tokens.iter().map(|token| token.token.as_str()).collect();
    let start = choice_of_tool(&texts.concat(), tool)?;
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
    fn it_is_read_at_the_first_call_outside_the_reasoning_in_any_form() {
        let (open, sure) = ([("record", 0.75), ("buy", 0.25)], [("record", 0.99), ("buy", 0.01)]);
        let json = ("{\"name\": \"", "_observation\"}");
        for (start, end) in
            [json, ("<function=", "_observation></function>"), ("to=functions.", "_observation {}")]
        {
            let call = |others| [(start, &[][..]), ("record", others), (end, &[])];
            let draft =
                [("[THINK]", &[][..]), (json.0, &[]), ("record", &sure), (json.1, &[]), ("[/THINK]", &[])];
            let tokens = [&draft[..], &call(&open[..]), &call(&sure[..]), &draft].concat();
            let chance = trade_probability(&reply(&tokens), &Action::Observe).unwrap();
            assert!((chance - 0.25).abs() < 1e-12, "{start}: {chance}");
            assert_eq!(trade_probability(&reply(&draft), &Action::Observe), None);
        }
    }

    #[test]
    fn without_alternatives_there_is_none() {
        let tokens = [("{\"tool\": \"", &[][..]), ("record", &[("record", 0.6)]), ("_observation\"}", &[])];
        assert_eq!(trade_probability(&reply(&tokens), &Action::Observe), None);
        assert_eq!(trade_probability(&[], &Action::Observe), None);
    }
}
