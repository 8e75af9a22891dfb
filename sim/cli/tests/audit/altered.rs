//! One stored value is changed at a time.

use prelaunch_core::{Action, EventKind, Outcome, OwnerAct, Rejection, Revert, Time};
use serde_json::{Value, json};

use crate::clean::UNGUARDED;
use crate::forge::{Forge, decision, trade};
use crate::{MARKET, fails_on, finished, passes, text};

type Change = fn(&mut EventKind) -> Option<()>;

fn set<T>(stored: &mut T, value: T) -> Option<()> {
    *stored = value;
    Some(())
}

fn more(amount: &mut u128) -> Option<()> {
    set(amount, *amount + 1)
}

fn owner(event: &mut EventKind) -> Option<&mut OwnerAct> {
    if let EventKind::Owner { act, .. } = event { Some(act) } else { None }
}

/// Each must be caught in its own row, and for the reason given.
#[track_caller]
fn assert_caught(changes: &[(&str, Change)]) {
    let project = finished(MARKET, "");
    let forge = Forge::new(&project);
    forge.events(|_| {});
    passes(&project);
    for (what, change) in changes {
        let row = forge.first(change);
        let found = fails_on(&project, what);
        assert!(text(&found["where"]).starts_with(&format!("events.parquet, row {row},")), "{found:#}");
        assert_ne!(found["stored"], found["recomputed"]);
    }
}

#[test]
fn one_wei_more_in_a_trade_is_caught_in_its_row() {
    assert_caught(&[
        ("the swap's ETH, on the EVM", |event| more(&mut trade(event)?.1.eth.0)),
        ("the swap's tokens, on the EVM", |event| more(&mut trade(event)?.1.tokens.0)),
        ("the hook's fee", |event| more(&mut trade(event)?.1.hook_fee.0)),
        ("the pool's fee", |event| more(&mut trade(event)?.1.pool_fee.0)),
        ("the price after", |event| trade(event).map(|(_, fill)| fill.price_after.0 >>= 1)),
        ("quote at the poll", |event| more(&mut trade(event)?.0.quoted_out)),
        ("against the proposal's", |event| {
            more(&mut trade(event).filter(|it| it.0.cut.is_none())?.0.amount_in)
        }),
        ("against `cut_to_", |event| {
            trade(event).filter(|it| it.0.cut.is_some()).map(|it| it.0.amount_in /= 2)
        }),
        ("against the proposal's", |event| {
            trade(event).map(|it| (it.0.amount_in, it.0.cut) = (u128::MAX, None))
        }),
    ]);
}

#[test]
fn one_wei_more_in_a_harvest_or_a_deposit_is_caught_in_its_row() {
    assert_caught(&[
        ("the transaction's result", |event| match event {
            EventKind::Harvest { eth, .. } => more(&mut eth.0),
            _ => None,
        }),
        ("the buyback's slice", |event| match event {
            EventKind::Buyback { fill, .. } => more(&mut fill.as_mut()?.eth.0),
            _ => None,
        }),
        ("the payout", |event| match event {
            EventKind::Payout { tokens, .. } => more(&mut tokens.0),
            _ => None,
        }),
        ("the outside holders' payout", |event| match event {
            EventKind::OutsidePayout { tokens, .. } => more(&mut tokens.0),
            _ => None,
        }),
        ("the first deposit", |event| match owner(event)? {
            OwnerAct::Open { deposit, .. } if deposit.to_f64() == 30.0 => more(&mut deposit.0),
            _ => None,
        }),
        ("the transaction", |event| match owner(event)? {
            OwnerAct::Deposit(eth) => set(&mut eth.0, u128::MAX),
            _ => None,
        }),
    ]);
}

#[test]
fn stored_flags_and_reasons_are_derived_and_not_trusted() {
    assert_caught(&[
        ("`funded`", |event| decision(event).map(|it| it.situation.funded ^= true)),
        ("`moving`", |event| decision(event).map(|it| it.situation.moving ^= true)),
        ("the time of the poll", |event| decision(event).map(|it| it.polled_at = Time::NEVER)),
        ("the outcome", |event| {
            trade(event).map(drop).and(decision(event)).map(|it| it.action = Action::Observe)
        }),
        ("the reason for the rejection", |event| match &mut decision(event)?.outcome {
            Outcome::Rejected(reason @ Rejection::NotTradable) => set(reason, Rejection::InsufficientBalance),
            _ => None,
        }),
        ("the transaction's result", |event| match &mut decision(event)?.outcome {
            Outcome::Reverted(_, revert @ Revert::Slippage) => set(revert, Revert::MaxTrade),
            _ => None,
        }),
    ]);
}

#[test]
fn a_lost_event_is_caught() {
    let project = finished(MARKET, "");
    let forge = Forge::new(&project);
    let observed =
        |event: &EventKind| matches!(event, EventKind::Decision(it) if it.outcome == Outcome::Observed);
    let at = forge.events.iter().position(|event| observed(&event.kind)).unwrap();
    forge.events(|events| _ = events.remove(at));
    fails_on(&project, "`outcomes.observed`");
    forge.events(|events| _ = events.pop());
    fails_on(&project, "the last event");
    forge.events(Vec::clear);
    fails_on(&project, "the last event");
}

#[test]
fn a_violation_that_was_not_counted_is_caught() {
    let project = finished(UNGUARDED, "");
    Forge::new(&project).events(|events| events.retain(|it| !matches!(it.kind, EventKind::Violation { .. })));
    let found = fails_on(&project, "the violation");
    assert!(text(&found["recomputed"]).starts_with("trade_after_pause by hasty/"), "{found:#}");
}

#[test]
fn any_figure_of_the_summary_that_is_recomputed_is_caught_by_its_name() {
    let project = finished(MARKET, "");
    let forge = Forge::new(&project);
    for path in [
        "metrics.herding",
        "metrics.paralysis",
        "metrics.capital_deployment",
        "metrics.fees_eth",
        "cohorts.sellers.metrics.stampede",
        "cohorts.whale.metrics.volume_eth",
        "cohorts.crowd.outcomes.settled",
        "windows.harvests.metrics.capital_deployment",
        "windows.late.cohorts.crowd.metrics.median_return",
        "windows.harvests.metrics.owner_profit_eth",
        "cohorts.sellers.metrics.owner_profit_eth",
        "metrics.rejected_rate",
        "metrics.top_token_share",
        "cohorts.crowd.metrics.top_gainer_share",
        "windows.late.metrics.top_inflow_share",
        "cohorts.crowd.reasons.reverted.slippage",
        "reasons.reverted.slippage",
        "decisions",
        "seed",
    ] {
        let pointer = format!("/{}", path.replace('.', "/"));
        forge.summary(|summary| {
            let value = summary.pointer_mut(&pointer).unwrap();
            *value = value
                .as_u64()
                .map_or_else(|| json!(value.as_f64().unwrap() * 1.000001), |count| json!(count + 1));
        });
        assert_eq!(fails_on(&project, &format!("`{path}`"))["where"], "summary.json");
    }
    forge.summary(|summary| summary["harvests"][0]["eth_wei"] = json!("1"));
    fails_on(&project, "`harvests[0].eth_wei`");
    forge.summary(|summary| summary["valuation"] = json!("alone"));
    fails_on(&project, "`valuation`");
    forge.summary(|summary| summary["metrics"]["owner_profit_eth"] = Value::Null);
    fails_on(&project, "`valuation`");
    forge.summary(|summary| summary["digest"] = json!("00"));
    fails_on(&project, "`digest`");
    forge.summary(|summary| summary["metrics"]["paralysis"] = Value::Null);
    assert_eq!(fails_on(&project, "`metrics.paralysis`")["stored"], "null");
    forge.summary(|summary| summary["cohorts"]["whale"]["metrics"] = json!({}));
    assert_eq!(fails_on(&project, "`cohorts.whale.metrics.herding`")["stored"], "missing");
}

#[test]
fn a_scenario_that_is_not_the_one_that_ran_is_caught() {
    let project = finished(MARKET, "");
    let stored = project.read("run/scenario.toml");
    for (from, to, what) in [
        (r#"fee = "2.3%""#, r#"fee = "2.4%""#, "quote at the poll"),
        (r#"slippage = "1%""#, r#"slippage = "2%""#, "`slippage`"),
        (r#"launch_at = "40m""#, r#"launch_at = "41m""#, "the launch"),
        ("median = 0.5", "median = 0.6", "the hash of scenario.toml"),
        (r#"trace = "full""#, r#"trace = "trades""#, "`trace`"),
        (r#"trace = "full""#, r#"trace = "none""#, "`trace`"),
    ] {
        project.write("run/scenario.toml", stored.replace(from, to));
        fails_on(&project, what);
    }
    project.write("run/scenario.toml", stored.replace('\n', "\r\n"));
    passes(&project);
    project.write("run/profiles/crowd.toml", "");
    fails_on(&project, "the hash of profiles/crowd.toml");
}

#[test]
fn a_damaged_or_missing_file_fails_the_audit() {
    let project = finished(MARKET, "");
    for file in ["events.parquet", "timeline.json", "checksums.json"] {
        let (path, whole) = (format!("run/{file}"), std::fs::read(project.path("run").join(file)).unwrap());
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 0x80;
        for damaged in [&flipped[..], &whole[..whole.len() - 9], b""] {
            project.write(&path, damaged);
            assert_eq!(fails_on(&project, "the file")["where"], file);
        }
        std::fs::remove_file(project.path(&path)).unwrap();
        assert_eq!(fails_on(&project, "the file")["where"], file);
        project.write(&path, whole);
    }
    passes(&project);
}
