//! Samples that were stored under earlier rules for reading replies, read again where there is no scenario.

use prelaunch_agents::parse_reply;
use prelaunch_core::{Answer, TokenId};
use prelaunch_scenario::{ApiKind, ReplyMode};
use prelaunch_wire::{Api, ReplyRules};

use super::samples::{ArmHeader, Reply, Samples};

/// A file of samples does not say what a user's own tools mean. So a prompt's replies are read again only if the
/// first rules, with the built-in tools, give every action that is stored. Outages are dropped in any case.
pub(crate) fn read_by_latest_rules(samples: &mut Samples) {
    let is_chat =
        |header: &ArmHeader| !header.is_program && header.api.is_none_or(|api| api == ApiKind::Chat);
    for (arm, header) in samples.arms.iter().enumerate().filter(|(_, header)| is_chat(header)) {
        let find_token = |symbol: &str| {
            let mut listed = TokenId::all(header.symbols.len()).zip(&header.symbols);
            listed.find(|(_, listed)| listed.to_lowercase() == symbol.to_lowercase()).map(|(token, _)| token)
        };
        let decode = |rules, stored: &Reply| Api::default().decode_by(rules, stored.response.clone());
        // The mode decides only whether a call counts as recovered.
        let read = |rules, stored: &Reply| parse_reply(&decode(rules, stored), ReplyMode::Tools, find_token);
        let mut replies = samples.points.iter().filter_map(|point| point.replies.get(&arm));
        let is_first = replies.all(|stored| read(ReplyRules::First, stored).action == stored.answer.action);
        for point in &mut samples.points {
            point.replies.retain(|&at, stored| at != arm || !decode(ReplyRules::LATEST, stored).is_outage());
            if let Some(stored) = point.replies.get_mut(&arm).filter(|_| is_first) {
                let answer = read(ReplyRules::LATEST, stored);
                correct(stored, answer);
            }
        }
    }
}

fn correct(stored: &mut Reply, answer: Answer) {
    if answer.action != stored.answer.action {
        (stored.answer, stored.trade_probability, stored.labels) = (answer, None, None);
    }
}
