//! Runs that nobody has touched.

use serde_json::json;

use crate::harness::Project;
use crate::{MARKET, finished, passes, text};

#[test]
fn a_run_passes_on_either_chain_with_the_same_findings() {
    let native = finished(MARKET, "");
    let (audit, summary) = (passes(&native), native.read_json("run/summary.json"));
    assert_eq!(audit["checked"]["decisions"], summary["decisions"]);
    assert!(audit["checked"]["transactions"].as_u64() > summary["outcomes"]["settled"].as_u64());
    for (metric, recomputed) in audit["metrics"].as_object().unwrap() {
        let (stored, recomputed) =
            (summary["metrics"][metric].as_f64().unwrap(), recomputed.as_f64().unwrap());
        assert!((stored - recomputed).abs() < 1e-9, "{metric}: {stored} and {recomputed}");
        let tried_elsewhere = ["invalid_rate", "violations", "gas_eth", "bot_profit_eth", "lost_to_bots_eth"];
        assert!(stored != 0.0 || tried_elsewhere.contains(&&**metric), "{metric} is not tried");
    }
    for reason in ["cut_to_max_trade", "cut_to_price_impact", "cut_to_launch_cap", "slippage", "not_tradable"]
    {
        assert!(summary["reasons"].to_string().contains(reason), "{reason} is not tried");
    }

    let evm = Project::with(&[("s.toml", MARKET)]);
    evm.run("run s.toml --out run --chain evm").ok();
    assert_eq!(passes(&evm), audit);
}

#[test]
fn a_run_that_kept_only_trades_says_what_was_left_unchecked() {
    let (full, trades) = (passes(&finished(MARKET, "")), passes(&finished(MARKET, "--set trace=trades")));
    let gap = text(&trades["not_checked"][0]);
    assert!(gap.contains("digest") && gap.contains("paralysis") && gap.contains("trade_rate"), "{gap}");
    assert!(!full["not_checked"].to_string().contains("paralysis"));
    assert!(trades["metrics"].get("paralysis").is_none());
    for metric in ["herding", "capital_deployment", "fees_eth", "median_return"] {
        assert_eq!(trades["metrics"][metric], full["metrics"][metric]);
    }
    assert_eq!(trades["checked"]["transactions"], full["checked"]["transactions"]);
}

#[test]
fn a_run_inside_a_comparison_passes() {
    let project =
        Project::with(&[("s.toml", &format!("{MARKET}[variant.usual]\n[variant.dear]\nmarket.fee = '9%'"))]);
    project.run("compare s.toml --seeds 1 --out both --set duration=1h").ok();
    project.run("audit both").exits(2).says("prelaunch audit both/runs/dear/seed-1");
    project.run("audit both/runs/dear/seed-1").ok();
}

/// Blocks are slow, so that pauses, a harvest and further orders come between an order's guards and its block.
pub const UNGUARDED: &str = r#"
duration = "30m"
poll_every = "1m"
timing = { block = "5m", inference = "10s" }
market.tokens = ["OTTER", "WAFFLE"]
harvest = { at = ["11m"], buyback = "10m" }
guards = { recheck_pause = false, one_order_in_flight = false, halt_before_pull = false, fix_holders = false }

[cohort.hasty]
vaults = 2
agent = "script"
holdings = { WAFFLE = 1_000_000 }
owners.actions = [{ at = "4m", action = "pause" }, { at = "6m", action = "resume" }, { at = "18m", action = "close" }]
script = [
    { at = "0s", tool = "buy_token", token = "OTTER", spend_pct = 80 },
    { at = "1m", tool = "buy_token", token = "OTTER", spend_pct = 80 },
    { at = "10m", tool = "sell_token", token = "WAFFLE", spend_pct = 50 },
]
"#;

#[test]
fn a_run_with_its_guards_off_passes_with_its_violations_counted() {
    // Each vault commits each of the four.
    assert_eq!(passes(&finished(UNGUARDED, ""))["metrics"]["violations"], json!(8.0));
}
