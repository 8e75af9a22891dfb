//! Pairs of a better and a worse reply, from forks of one decision.

use std::slice::from_ref;

use prelaunch_core::{Action, Decision, Draws, Outcome, Side, TokenSet, Trade};
use prelaunch_market::{Decider, Observation};
use prelaunch_project::Error;

use super::prompts::{Question, describe};
use super::row::Row;
use super::walk::{DrawPurpose, Pass, Sink};
use crate::chat::write_reply;
use crate::fork::Forks;

/// Of a random trade, in percent.
const SIZES: [f64; 4] = [10.0, 25.0, 50.0, 100.0];
/// Selling in two parts and selling at once differ by rounding, which is no reason to prefer either.
const TIE_WEI: i128 = 1_000_000_000;

/// Gives the number of decisions at which every action did alike.
pub(super) fn write(pass: &Pass<'_>, sink: &mut Sink<'_>) -> Result<u64, Error> {
    let cohorts = pass.run.scenario.cohorts.iter();
    let driven: u32 = cohorts
        .filter(|cohort| is_replayed(Decider::of_agent(cohort.agent.kind())))
        .map(|cohort| cohort.vaults)
        .sum();
    let (mut forks, mut tied) = (None, 0);
    pass.for_each_kept(|decision, kept, world, picker| {
        let (policy, agent) = (picker.policy(decision, world), pass.agent(decision.vault));
        let Question { snapshot, messages, tools } =
            Question::new(pass.options, &[], policy, decision, world)?;
        // A sample may hold no decision of this run, which then need not be repeated.
        let forks = match &mut forks {
            Some(forks) => forks,
            unopened => unopened.insert(Forks::open(&pass.entry.folder)?),
        };
        let fork = forks.at(&snapshot.vault, decision.number)?;
        let mut draws = pass.stream(DrawPurpose::Candidates, decision.vault).at(decision.number);
        let mut played = Vec::new();
        for action in candidates(decision, &snapshot.observation(), &mut draws) {
            let Some(reply) = write_reply(policy.model, &snapshot, &action, None) else {
                continue;
            };
            // What is scored is what the reply says, which may be rounded.
            let result = fork.play(fork.read(&reply)?, pass.options.horizon)?;
            if matches!(result.outcome, Outcome::Observed | Outcome::Settled(..)) {
                played.push((pass.options.in_form(reply), result));
            }
        }
        played.sort_by_key(|(_, result)| -result.reward.total());
        let pair = played.first().zip(played.last());
        let Some(((chosen, best), (rejected, worst))) =
            pair.filter(|((_, best), (_, worst))| best.reward.total() - worst.reward.total() > TIE_WEI)
        else {
            tied += 1;
            return Ok(());
        };
        let mut row = Row::default();
        row.put("prompt", &messages[..])
            .put("chosen", from_ref(chosen))
            .put("rejected", from_ref(rejected))
            .put("tools", &tools[..]);
        describe(&mut row, pass, decision, kept);
        row.amount(["chosen_return", "chosen_return_wei"], best.reward.total())
            .amount(["rejected_return", "rejected_return_wei"], worst.reward.total())
            .put("chosen_tool", best.action.tool())
            .put("rejected_tool", worst.action.tool())
            .put("chosen_was_taken", best.action == decision.action)
            .put("rejected_was_taken", worst.action == decision.action)
            .put("horizon_elapsed", best.elapsed.0)
            .put("replayed_vaults", driven - u32::from(is_replayed(pass.decider(decision))));
        sink(agent, &row)
    })?;
    Ok(tied)
}

/// In a fork, nobody is there to ask.
fn is_replayed(decider: Decider) -> bool {
    matches!(decider, Decider::Model | Decider::Policy)
}

/// Observing, what was done, and a buy and a sale that the vault has the means for and that no rule forbids.
fn candidates(decision: &Decision, seen: &Observation<'_>, draws: &mut Draws) -> Vec<Action> {
    let mut random = |side, tokens: TokenSet| {
        let token = tokens.iter().nth(draws.below(tokens.len() as u32) as usize)?;
        Some(Trade::new(side, token, SIZES[draws.below(SIZES.len() as u32) as usize]))
    };
    let buy = random(Side::Buy, seen.buyable.without(seen.duty.no_buy));
    let sale = random(Side::Sell, seen.sellable.without(seen.duty.no_sell));
    let taken = decision.action.trade().copied();
    let others = [buy, sale].into_iter().flatten().filter(|&trade| Some(trade) != taken);
    std::iter::once(Action::Observe).chain(taken.into_iter().chain(others).map(Action::Trade)).collect()
}
