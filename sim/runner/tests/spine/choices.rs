//! The meter works out from events alone which tokens led at a poll. Here that is held against what the vault was shown.

use prelaunch_core::{EventKind, Metric, Side, TokenId};
use prelaunch_engine::Ticket;
use prelaunch_market::{Row, Snapshot};
use prelaunch_runner::Summary;

use crate::live::Log;

pub fn assert_as_seen(summary: &Summary, log: &Log) {
    let buys = log.events.iter().filter_map(|event| {
        let EventKind::Decision(decision) = &event.kind else { return None };
        let trade = decision.action.trade().filter(|trade| trade.side == Side::Buy)?;
        Some((trade.token, &log.seen[&Ticket { vault: decision.vault, number: decision.number }]))
    });
    let check = |metric: Metric, target: &dyn Fn(&Snapshot) -> Option<TokenId>| {
        let named: Vec<bool> =
            buys.clone().filter_map(|(token, seen)| Some(token == Some(target(seen)?))).collect();
        let share = named.iter().filter(|&&named| named).count() as f64 / named.len() as f64;
        assert_eq!(summary.measures.metrics.get(metric), (!named.is_empty()).then_some(share), "{metric}");
    };
    check(Metric::TopGainerShare, &|seen| leader(seen, |row| row.change_1h));
    check(Metric::TopInflowShare, &|seen| leader(seen, |row| row.net_flow_1h_eth));
    check(Metric::FirstRowShare, &|seen| seen.observation().screen().first().copied());
}

fn leader(seen: &Snapshot, value: fn(&Row) -> f64) -> Option<TokenId> {
    seen.board.tradable.sole_leader(|token| value(seen.board.row(token)))
}
