//! Seeded random scenarios. `PRELAUNCH_SCENARIOS=N` runs the first N instead of the usual few.

use std::collections::BTreeSet;

use prelaunch_core::{BotAct, Decision, EventKind, Outcome, Side, Time, TokenSet, Tokens};
use prelaunch_engine::Ticket;
use prelaunch_market::Snapshot;
use prelaunch_runner::Chain;

use crate::choices::assert_as_seen;
use crate::generate::scenario;
use crate::live::{Live, Log};
use crate::stored::{Stored, draws};
use crate::worth::assert_payable;

const USUAL: u64 = 30;

#[test]
fn every_invariant_holds_and_both_chains_agree() {
    let asked = std::env::var("PRELAUNCH_SCENARIOS").map(|count| count.parse().expect("a whole number"));
    let (mut met, mut failed) = (BTreeSet::new(), Vec::new());
    for seed in 0..asked.unwrap_or(USUAL).max(USUAL) {
        match std::panic::catch_unwind(|| check(seed)) {
            Ok(ends) => met.extend(ends),
            Err(_) => failed.push(seed),
        }
    }
    assert!(failed.is_empty(), "these failed: {failed:?}. The first is:\n{}", scenario(failed[0]));
    let usual =
        ["settled", "slippage", "paused", "not_tradable", "too_small", "cut_to_price_impact", "payout"];
    for end in usual.into_iter().chain(["cut_to_gas", "cut_to_liquidity", "bot"]) {
        assert!(met.contains(end), "no scenario came to {end}, only to {met:?}");
    }
}

/// The engine checks its books against the chain by itself. Gives the ways in which trades ended.
fn check(seed: u64) -> BTreeSet<&'static str> {
    let stored = Stored::run(&scenario(seed));
    let mut live = Live::new(&stored.setup, Chain::Native);
    live.advance(Time::NEVER, &stored.answers, &mut draws(seed));
    stored.assert_repeated_by(&live);
    for seen in live.log.seen.values().step_by(10) {
        // A number that is not finite would come back as an error.
        assert_eq!(&serde_json::from_value::<Snapshot>(serde_json::json!(seen)).expect("finite"), seen);
    }
    assert_payable(&stored.setup.scenario, &live.log.events);
    assert_as_seen(&stored.summary, &live.log);
    check_events(&live.log)
}

fn check_events(log: &Log) -> BTreeSet<&'static str> {
    assert!(log.events.is_sorted_by_key(|event| event.time));
    let (mut trading, mut owed, mut ends) = (TokenSet::EMPTY, Tokens::ZERO, BTreeSet::new());
    for event in &log.events {
        match event.kind {
            EventKind::Launch { token } => trading.insert(token),
            EventKind::Harvest { source, target, .. } => {
                trading.remove(source);
                assert!(trading.contains(target) && owed.is_zero());
            }
            EventKind::Buyback { fill: Some(fill), .. } => owed += fill.tokens,
            EventKind::Bot { act: BotAct::Trade { token, .. }, .. } => {
                assert!(trading.contains(token));
                ends.insert("bot");
            }
            EventKind::Payout { tokens, .. } | EventKind::Bot { act: BotAct::Payout { tokens, .. }, .. } => {
                owed -= tokens;
                ends.insert("payout");
            }
            EventKind::OutsidePayout { tokens, .. } => assert_eq!(std::mem::take(&mut owed), tokens),
            EventKind::Decision(ref decision) => {
                let seen = &log.seen[&Ticket { vault: decision.vault, number: decision.number }];
                check_settlement(decision, seen, trading);
                ends.insert(decision.reason().unwrap_or(decision.outcome.name()));
            }
            _ => {}
        }
    }
    ends
}

fn check_settlement(decision: &Decision, seen: &Snapshot, trading: TokenSet) {
    let Outcome::Settled(order, fill) = decision.outcome else { return };
    assert!(trading.contains(order.token) && seen.board.tradable.contains(order.token));
    let (paid, had) = match order.side {
        Side::Buy => (fill.eth.0, seen.account.eth.0),
        Side::Sell => (fill.tokens.0, seen.account.balance(order.token).0),
    };
    // A share has nine decimal places.
    let share = decision.action.trade().expect("a trade settled").spend_pct / 100.0 + 1e-9;
    assert!(paid == order.amount_in && paid as f64 <= had as f64 * share, "{decision:?}");
    let least = order.quoted_out as f64 * (1.0 - seen.account.limits.slippage.to_f64() - 1e-12) - 1.0;
    assert!(fill.amount_out(order.side) as f64 >= least.max(1.0), "{decision:?}");
}
