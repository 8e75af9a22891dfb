//! A model's own probability of trading, from the log-probabilities of its reply.

use prelaunch_agents::choice_of_tool;
use prelaunch_core::{Action, Side, named_enum};
use prelaunch_stats::mean;
use prelaunch_wire::TokenLogprobs;

use crate::JointFit;
use crate::example::{Reply, Response};

/// In standard errors: how far the replies may stray from their log-probabilities, on average and in how they lean.
const AGREEMENT: [f64; 2] = [2.0, 3.0];

named_enum! {
    /// What the choice between trading and observing is fitted to.
    #[non_exhaustive]
    pub enum Targets {
        /// What the model did.
        Replies = "replies",
        /// Its own probability of trading where the server gave that, which has no sampling noise.
        LogProbabilities = "log_probabilities",
    }
}

impl JointFit {
    /// Whether the model traded more or less often under this prompt than its log-probabilities say.
    pub fn belies_probabilities(&self, prompt: usize) -> bool {
        !probabilities_agree(self.replies_to(prompt))
    }
}

/// The same for every prompt, since a difference between two estimators would read as the prompts' effect.
pub(crate) fn choose_targets(replies: &[Reply], prompts: usize) -> Targets {
    let is_sound = |prompt: usize| {
        let own = replies.iter().filter(move |reply| reply.prompt == prompt);
        mean(own.clone().map(|reply| reply.soft_label.is_some().into())) > Some(0.5)
            && probabilities_agree(own)
    };
    if (0..prompts).all(is_sound) { Targets::LogProbabilities } else { Targets::Replies }
}

/// Both on average, and in how far they lean each way. A server may report them before its temperature and penalties,
/// and a fit to them would then be precise and wrong.
fn probabilities_agree<'a>(replies: impl Iterator<Item = &'a Reply>) -> bool {
    let soft =
        replies.filter_map(|reply| Some((f64::from(reply.response != Response::Observe), reply.soft_label?)));
    let soft = Vec::from_iter(soft);
    let agree = |weight: fn(f64) -> f64, errors: f64| {
        let excess: f64 = soft.iter().map(|&(acted, chance)| weight(chance) * (acted - chance)).sum();
        let variance: f64 =
            soft.iter().map(|&(_, chance)| weight(chance).powi(2) * chance * (1.0 - chance)).sum();
        excess * excess <= errors * errors * variance
    };
    agree(|_| 1.0, AGREEMENT[0]) && agree(|chance| chance - 0.5, AGREEMENT[1])
}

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
