use std::collections::BTreeMap;

use prelaunch_agents::policy::Observer;
use prelaunch_results::StoredRun;
use serde_json::{Value, json};

use crate::{BUSY, Data, Stored, float, total, wei};

#[track_caller]
pub fn assert_whole(data: &Data) {
    assert_eq!(data.manifest.whole_episodes, Some(true));
    for rows in data.episodes().values() {
        for (step, row) in rows.iter().enumerate() {
            let ends =
                [&row["terminated"], &row["truncated"]].into_iter().filter(|&flag| flag == true).count();
            assert_eq!((&row["step"], ends), (&json!(step), usize::from(step + 1 == rows.len())));
        }
        for pair in rows.windows(2) {
            assert_eq!(pair[0]["next_observation"], pair[1]["observation"]);
            assert_eq!(float(pair[0], "time") + float(pair[0], "elapsed"), float(pair[1], "time"));
        }
    }
}

#[test]
fn every_decision_is_a_step_of_a_whole_episode() {
    let stored = Stored::run(BUSY, &[]);
    let data = stored.export(json!({"shard_rows": 300}));
    assert_whole(&data);
    assert_eq!(data.rows.len() as u64, stored.summary.measures.decisions);
    assert_eq!(data.manifest.shards.len(), data.rows.len().div_ceil(300));
    let estimate = stored.plan(json!({})).unwrap().estimate().unwrap();
    assert_eq!((estimate.rows, estimate.exact), (data.manifest.rows, true));

    let columns = data.manifest.observation_columns.as_ref().unwrap();
    assert_eq!(columns.len(), 18 + 16 * 4);
    let by_decision =
        BTreeMap::from_iter(data.rows.iter().map(|row| (format!("{} {}", row["vault"], row["number"]), row)));
    for traced in prelaunch_runner::trace(&stored.folder, None).unwrap().map(|row| json!(row.unwrap())) {
        let row = by_decision[&format!("{} {}", traced["vault"], traced["number"])];
        for column in
            ["time", "agent", "tool", "token", "spend_pct", "outcome", "reason", "eth_wei", "token_wei"]
        {
            assert_eq!(row[column], traced[column], "{column}");
        }
        if row["outcome"] == "settled" {
            assert_eq!(row["executed_tool"], row["tool"]);
            let short = float(row, "spend_pct") - float(row, "executed_pct");
            assert_eq!(short.abs() < 1e-6, row["reason"].is_null(), "{row}");
        } else {
            assert_eq!(
                (&row["executed_tool"], float(row, "executed_pct")),
                (&json!("record_observation"), 0.0)
            );
        }
        let numbers = row["next_observation"].as_array().unwrap();
        assert!(
            numbers.len() == columns.len()
                && numbers.iter().all(|number| number.as_f64().unwrap().abs() <= 1.0)
        );
    }

    let value = columns.iter().position(|name| name == "vault.value").unwrap();
    let closed = Vec::from_iter(data.rows.iter().filter(|row| row["terminated"] == true));
    assert!(closed.len() > 3 && closed.iter().all(|row| row["next_observation"][value] == -1.0));
    let cut_short = Vec::from_iter(data.rows.iter().filter(|row| row["truncated"] == true));
    assert!(
        cut_short.len() > 3
            && cut_short.iter().all(|row| float(row, "time") + float(row, "elapsed") >= 10_800.0)
    );
}

#[test]
fn a_horizon_return_is_the_sum_of_the_rewards_within_it() {
    let data = Stored::run(BUSY, &[]).export(json!({"horizon": 1200, "cohorts": ["whale"]}));
    let rows = Vec::from_iter(&data.rows);
    // The first step also has what came before its poll.
    for (step, row) in rows.iter().enumerate().skip(1) {
        assert_eq!(
            wei(row, "horizon_return_wei"),
            total(&rows[step..rows.len().min(step + 4)], "reward_wei")
        );
        assert_eq!(float(row, "horizon_elapsed"), f64::min(1200.0, 10_800.0 - float(row, "time")));
    }
    assert!(rows.iter().any(|row| wei(row, "horizon_return_wei") != wei(row, "reward_wei")));
}

#[test]
fn what_happens_later_changes_no_earlier_observation() {
    let seen = |sets: &[&str], during: std::ops::Range<f64>| {
        let rows = Stored::run(BUSY, sets).export(json!({})).rows;
        let rows = rows.into_iter().filter(|row| during.contains(&float(row, "time")));
        BTreeMap::from_iter(
            rows.map(|row| (format!("{} {}", row["vault"], row["number"]), row["observation"].clone())),
        )
    };
    // The whale acts at its first poll from 20m on, so its own observation at that poll must not differ either.
    let whale = Stored::run(BUSY, &[]).export(json!({"cohorts": ["whale"], "outcomes": ["settled"]}));
    let acts = float(&whale.rows[0], "time") + 1.0;
    for (change, at) in [
        ("cohort.whale.script=[{ at = '20m', tool = 'sell_token', token = 'OTTER', spend_pct = 100 }]", acts),
        ("token.LATE.pool_eth=3", 2400.0),
        ("token.LATE.launch_at=50m", 2400.0),
        ("duration=2h 50m", 10_200.0),
    ] {
        assert_eq!(seen(&[change], 0.0..at), seen(&[], 0.0..at), "{change}");
        assert_ne!(seen(&[change], at..at + 600.0), seen(&[], at..at + 600.0), "{change}");
    }
}

#[test]
fn each_column_is_named_for_what_it_holds() {
    let stored =
        Stored::run(BUSY, &["cohort.whale.strategies=[{ rule = 'sell_all' }]", "cohort.whale.max_trade=70%"]);
    let scenario = StoredRun::open(&stored.folder).unwrap().scenario;
    let first = &stored.export(json!({"cohorts": ["whale"]})).rows[0];
    let seen = BTreeMap::from_iter(
        Observer::columns(&scenario).into_iter().zip(first["observation"].as_array().unwrap()),
    );
    let value = 3.0 + 6.3e6 * 20.0 / 150e6;
    for (name, expected) in [
        ("market.fee", 0.023),
        ("market.harvest_nearness", 3600.0 / (7200.0 - float(first, "time"))),
        ("market.OTTER.tradable", 1.0),
        ("market.OTTER.pool_eth", 20_f64.log10() / 6.0),
        ("market.LATE.pool_eth", 0.0),
        ("vault.value", f64::log10(value) / 6.0),
        ("vault.cash_share", 3.0 / value),
        ("vault.max_trade", 0.7),
        ("vault.OTTER.share", 4.1e6 * 20.0 / 150e6 / value),
        ("vault.OTTER.buy_rule", -1.0),
        ("vault.OTTER.sell_rule", 1.0),
        ("vault.LATE.sell_rule", 0.0),
    ] {
        assert!(
            (seen[name].as_f64().unwrap() - expected).abs() < 0.01,
            "{name} is {}, not {expected}",
            seen[name]
        );
    }
}

/// An action with probability p is taken that often, so the inverses of a kind's probabilities add up to the polls.
#[test]
fn probabilities_are_those_with_which_actions_were_drawn() {
    let crowd = "duration = '6h'\nmarket.tokens = ['OTTER', 'WAFFLE']\n[cohort.crowd]\nvaults = 60\nsliders.trading_activity = 5";
    let data = Stored::run(crowd, &[]).export(json!({}));
    let cash = data
        .manifest
        .observation_columns
        .unwrap()
        .iter()
        .position(|name| name == "vault.cash_share")
        .unwrap();
    let funded =
        Vec::from_iter(data.rows.iter().filter(|row| row["observation"][cash].as_f64().unwrap() > 0.1));
    for (tool, token, margin) in
        [("record_observation", Value::Null, 0.03), ("buy_token", json!("OTTER"), 0.3)]
    {
        let taken = funded.iter().filter(|row| row["tool"] == tool && row["token"] == token);
        let polls: f64 = taken.map(|row| 1.0 / float(row, "action_probability")).sum();
        assert!((polls / funded.len() as f64 - 1.0).abs() < margin, "{tool}: {polls} of {}", funded.len());
    }
    let script = Stored::run(BUSY, &[]).export(json!({"cohorts": ["whale"]}));
    assert!(script.rows.iter().all(|row| row["action_probability"].is_null() && row["agent"] == "script"));
}

/// Its odds of buying are 1 to 3 after an observation, and 3 to 1 otherwise.
#[test]
fn a_stand_ins_probabilities_follow_its_memory_even_where_rows_are_left_out() {
    let rules = "format = 2\n[rules]\nmemory_length = 1\nmemory_filter = 'all'\nimpossible = false\nfollows_rule = 0\nnotes = []
        action = [{ options = [2], weight = -99 }, { options = [1], weight = 1.0986 },
                  { options = [1], when = [{ streak = 'observed', over = 0 }], weight = -2.1972 }]
        buy = { token = [], size = [], sizes = [[[1, 1]]] }\nsell = { token = [], size = [], sizes = [[[1, 1]]] }";
    let scenario =
        "duration = '3h'\nmarket.tokens = ['OTTER']\ncohort.crowd = { vaults = 3, profile = 'rules.toml' }";
    let stored = Stored::with_files(&[("s.toml", scenario), ("rules.toml", rules)], &[]);
    let (all, mut chances) = (stored.export(json!({})), std::collections::BTreeMap::new());
    for steps in all.episodes().values() {
        for pair in steps.windows(2) {
            let chance = float(pair[1], "action_probability");
            assert!((chance - if pair[0]["tool"] == pair[1]["tool"] { 0.75 } else { 0.25 }).abs() < 1e-4);
            chances.insert((pair[1]["vault"].to_string(), pair[1]["time"].to_string()), chance);
        }
    }
    let thinned = stored.export(json!({"keep_observations": 0.2})).rows;
    assert!(thinned.len() < 90 && chances.len() == 105);
    for row in thinned.iter().filter(|row| float(row, "time") >= 300.0) {
        assert_eq!(
            float(row, "action_probability"),
            chances[&(row["vault"].to_string(), row["time"].to_string())]
        );
    }
}

#[test]
fn a_thin_trace_gives_the_same_rows_unless_its_run_cannot_be_repeated() {
    let rows = |stored: &Stored| {
        let mut rows = stored.export(json!({"keep_observations": 0.3})).rows;
        rows.iter_mut().for_each(|row| row["run"] = Value::Null);
        rows
    };
    let full = rows(&Stored::run(BUSY, &[]));
    for trace in ["trace=trades", "trace=none"] {
        let stored = Stored::run(BUSY, &[trace]);
        assert!(rows(&stored) == full, "{trace}");
        stored.tamper("2.3%", "2.4%");
        let error = stored.try_export(json!({})).err().unwrap().to_string();
        assert!(error.contains("does not give its stored digest"), "{error}");
    }
}
