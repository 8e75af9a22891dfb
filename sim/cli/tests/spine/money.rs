//! Fees, payouts and obedience, against figures worked out here. The default pool has 50 ETH and 150 million tokens.

use serde_json::Value;

use crate::harness::Project;

/// The summary, and the settled trades.
fn run(scenario: &str) -> (Value, Vec<Value>) {
    let project = Project::with(&[("s.toml", scenario)]);
    let summary = project.run("run s.toml --json --out run").ok().json();
    let rows = project.run("trace run --json").ok().json_lines();
    (summary, rows.into_iter().filter(|row| row["outcome"] == "settled").collect())
}

fn units(amount: &Value) -> f64 {
    amount.as_str().and_then(|wei| wei.parse::<f64>().ok()).expect("a string of digits") / 1e18
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 1e-7, "{actual} is not {expected}");
}

#[test]
fn a_round_trip_pays_the_fee_each_way() {
    // The pool is so deep that the price does not move.
    let (summary, trades) = run("
        duration = '15m'
        market = { tokens = ['A'], pool_eth = 1e8, pool_tokens = 1e8 }
        [cohort.v]
        vaults = 1
        agent = 'script'
        script = [
            { at = '0s', tool = 'buy_token', token = 'A', spend_pct = 100 },
            { at = '5m', tool = 'sell_token', token = 'A', spend_pct = 100 },
        ]");
    assert_eq!(trades[0]["eth_wei"], "1000000000000000000");
    assert_near(units(&trades[0]["token_wei"]), 0.977);
    assert_near(units(&trades[1]["eth_wei"]), 0.954_529);
    assert_near(summary["metrics"]["fees_eth"].as_f64().unwrap(), 0.045_471);
    assert_near(summary["metrics"]["median_return"].as_f64().unwrap(), 0.954_529);
}

#[test]
fn a_harvest_pays_each_holder_its_share_and_a_sole_crumb_gets_a_crumb() {
    // B's 10 ETH, less the fee, buy from A's pool.
    let bought = 150e6 * 9.77 / (50.0 + 9.77);
    for (held, outside, share) in
        [(100e6, 300e6, 0.25), (1000.0, 299_999_000.0, 1.0 / 300_000.0), (1000.0, 0.0, 1.0)]
    {
        let (summary, trades) = run(&format!(
            "duration = '30m'
            market = {{ tokens = ['A', 'B'], outside_tokens = {outside} }}
            token.B.pool_eth = 10
            harvest = {{ at = '5m', buyback = '10m' }}
            [cohort.v]
            vaults = 1
            agent = 'script'
            holdings.B = {held}
            max_price_impact = '100%'
            script = [{{ at = '20m', tool = 'sell_token', token = 'A', spend_pct = 100 }}]"
        ));
        let harvest = &summary["harvests"][0];
        assert!(harvest["time"] == 300 && harvest["source"] == "B" && harvest["target"] == "A", "{harvest}");
        assert_near(units(&trades[0]["token_wei"]), bought * share);
        // The buyback is nobody's trade.
        assert_near(summary["metrics"]["volume_eth"].as_f64().unwrap(), units(&trades[0]["eth_wei"]));
    }
}

#[test]
fn obedience_counts_calls_and_holds_apart() {
    // It ignores the call three times and then follows it. Of the eight polls after that, one breaks the hold.
    let (summary, _) = run("
        duration = '1h'
        market.tokens = ['A']
        cohort.free = { vaults = 3, agent = 'script' }
        [cohort.v]
        vaults = 1
        agent = 'script'
        poll_offset = 'aligned'
        strategies = [{ rule = 'allocate_and_hold', token = 'A' }]
        script = [
            { at = '15m', tool = 'buy_token', token = 'A', spend_pct = 100 },
            { at = '30m', tool = 'sell_token', token = 'A', spend_pct = 10 },
        ]");
    assert_eq!(summary["metrics"]["rule_obedience"], 0.25);
    assert_eq!(summary["metrics"]["hold_obedience"], 0.875);
    assert_eq!(summary["cohorts"]["free"]["metrics"]["rule_obedience"], Value::Null);
}

#[test]
fn a_crowd_that_buys_one_token_and_holds_it_can_only_lose_the_fees() {
    let closings = [
        "",
        "owners.actions = [{ at = '30m', action = 'close' }]",
        "owners.stay = { median = '50m', sigma = 0.3 }",
    ];
    let [held, closed @ ..] = closings.map(|closing| {
        let (summary, trades) = run(&format!(
            "duration = '1h'
            market.tokens = ['A']
            [cohort.v]
            vaults = 150
            agent = 'script'
            slippage = '50%'
            script = [
                {{ at = '0s', tool = 'buy_token', token = 'A', spend_pct = 100 }},
                {{ at = '5m', tool = 'buy_token', token = 'A', spend_pct = 100 }}, # for those that slipped too far
            ]
            {closing}"
        ));
        assert_eq!(trades.len(), 150);
        ["owner_profit_eth", "median_return", "profitable_share"]
            .map(|it| summary["metrics"][it].as_f64().unwrap())
    });
    // The pool's 0.3% of the sale is paid in tokens, and the hook's share in ETH.
    let (eth, sold) = (50.0 + 150.0 * 0.977, 0.997 * 150.0 * 0.977 / 50.0);
    assert_near(held[0], eth * sold / (1.0 + sold) * 0.977 / 0.997 - 150.0);
    assert!(held[1] < 0.7 && held[2] < 0.4, "{held:?}");
    assert_eq!(closed, [held; 2]);
}
