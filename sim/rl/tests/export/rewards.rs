use std::collections::BTreeSet;
use std::sync::Arc;

use prelaunch_core::{EventKind, Metric, OwnerAct, Violation};
use prelaunch_market::{Sellers, World};
use prelaunch_results::StoredRun;
use prelaunch_rl::reward::{Ledger, PARTS, profit, to_eth};
use serde_json::json;

use crate::{BUSY, Stored, float, total, wei};

/// Checks the ledger after every event. Gives the last world, and the kinds of event that were met.
fn fold(stored: &Stored) -> (World, BTreeSet<&'static str>) {
    let run = StoredRun::open(&stored.folder).unwrap();
    let (mut world, mut ledger) = (World::new(Arc::clone(&run.scenario)), Ledger::new(&run.scenario));
    let mut met = BTreeSet::new();
    for event in run.all_events().unwrap().unwrap().map(Result::unwrap) {
        ledger.record(&event, &world);
        met.extend(match event.kind {
            EventKind::Owner { act: OwnerAct::Presale { token, .. }, vault } => {
                Some(if world.account(vault).held().contains(token) { "second lot" } else { "presale" })
            }
            EventKind::Owner { act: OwnerAct::Deposit(_), .. } => Some("deposit"),
            EventKind::Owner { act: OwnerAct::Withdraw(_), .. } => Some("withdrawal"),
            EventKind::Owner { act: OwnerAct::Close, vault }
                if !world.account(vault).positions.is_empty() =>
            {
                Some("close with tokens")
            }
            EventKind::Payout { .. } => Some("payout"),
            EventKind::Violation { violation: Violation::PayoutLost, .. } => Some("lost claim"),
            _ => None,
        });
        world.apply(&event);
        for (vault, account) in world.accounts() {
            met.extend(account.claim.filter(|_| event.kind == EventKind::End).map(|_| "unpaid claim"));
            let earned = ledger.earned(&world, vault);
            assert_eq!(earned.total(), profit(&world, vault), "{vault:?} after {event:?}");
            // The whale is a cohort of one, which nobody sells beside.
            if account.cohort == 1 {
                let alone = account.eth + world.token_value(account) + account.taken_out;
                assert_eq!(earned.total(), alone.0 as i128 - account.put_in.0 as i128);
            }
        }
    }
    (world, met)
}

#[test]
fn a_vaults_rewards_add_up_to_the_profit_that_the_run_reports() {
    for (set, extra) in [("guards.fix_holders=true", None), ("guards.fix_holders=false", Some("lost claim"))]
    {
        let stored = Stored::run(BUSY, &[set]);
        let (world, met) = fold(&stored);
        let wanted =
            ["presale", "second lot", "deposit", "withdrawal", "close with tokens", "payout", "unpaid claim"];
        assert_eq!(met, wanted.into_iter().chain(extra).collect());

        let data = stored.export(json!({}));
        for row in &data.rows {
            let parts = PARTS.map(|part| wei(row, &format!("reward_{part}_wei")));
            assert_eq!(parts.iter().sum::<i128>(), wei(row, "reward_wei"));
            assert_eq!(float(row, "reward"), to_eth(wei(row, "reward_wei")));
        }
        let (profits, mut crowd) = (data.profits(), Vec::new());
        for (vault, account) in world.accounts() {
            let rewards = profits[&*world.scenario().vault_name(vault).unwrap()];
            assert_eq!(rewards, profit(&world, vault));
            let put_in = world.joint_sale(Sellers::Cohort(account.cohort)).worth(vault).put_in;
            crowd.extend((account.cohort == 0).then_some((rewards, put_in.0 as i128)));
        }
        let reported = |metric| stored.summary.measures.get(metric, Some("crowd"), None).unwrap();
        let mut returns =
            Vec::from_iter(crowd.iter().map(|&(profit, put_in)| to_eth(put_in + profit) / to_eth(put_in)));
        returns.sort_by(f64::total_cmp);
        assert_eq!(returns[14].midpoint(returns[15]), reported(Metric::MedianReturn));
        let gainers = crowd.iter().filter(|(profit, _)| *profit > 0).count();
        assert_eq!(gainers as f64 / 30.0, reported(Metric::ProfitableShare));
        assert_eq!(to_eth(crowd.iter().map(|(profit, _)| profit).sum()), reported(Metric::OwnerProfitEth));
    }
}

#[test]
fn a_cohort_that_buys_one_token_has_no_gain_in_its_rewards_values_or_returns() {
    let script =
        "slippage = '50%'\nscript = [{ at = '0s', tool = 'buy_token', token = 'OTTER', spend_pct = 100 }]";
    let stored = Stored::run(&format!("{ALONE}{script}"), &["cohort.one.vaults=15"]);
    let data = stored.export(json!({"horizon": 900}));
    let sum = |step: u64, column| {
        total(&Vec::from_iter(data.rows.iter().filter(|row| row["step"] == step)), column)
    };
    let lost = sum(0, "reward_wei");
    assert!((to_eth(lost) / 15.0 - (0.98 * 0.98 - 1.0)).abs() < 1e-3, "{lost}");
    assert_eq!([sum(0, "horizon_return_wei"), sum(1, "value_wei") - 15 * 10_i128.pow(18)], [lost; 2]);
}

const ALONE: &str = "
duration = '30m'
market = { tokens = ['OTTER', 'WAFFLE'], fee = '2%', pool_eth = 50 }
[cohort.one]
vaults = 1
agent = 'script'
poll_offset = 'aligned'
deposit = 1
";

#[test]
fn a_round_trip_in_a_still_market_loses_its_fees_and_each_part_is_what_the_pool_implies() {
    let script = "script = [{ at = '0s', tool = 'buy_token', token = 'OTTER', spend_pct = 100 },
                            { at = '10m', tool = 'sell_token', token = 'OTTER', spend_pct = 100 }]";
    let data = Stored::run(&format!("{ALONE}{script}"), &[]).export(json!({"horizon": 900}));
    let [buy, wait, sale, ..] = &data.rows[..] else { panic!("there are six steps") };
    // 0.98 ETH enters a pool of 50, and buys tokens that were worth `before` and are then worth `after`.
    let (before, after) = (0.98 * 50.0 / 50.98, 0.98 * 50.98 / 50.0);
    let expected = [-0.02, before - 0.98, 0.0, after - before, 0.98 * 0.98 - after];
    for (part, expected) in PARTS.into_iter().zip(expected) {
        assert!((float(buy, &format!("reward_{part}")) - expected).abs() < 1e-4, "{part}: {buy}");
        assert_eq!(wei(wait, &format!("reward_{part}_wei")), 0);
    }
    assert_eq!((wei(sale, "reward_wei"), wei(sale, "eth_wei")), (0, wei(wait, "value_wei")));
    assert_eq!(wei(buy, "reward_exit_cost_wei"), -wei(sale, "reward_exit_cost_wei"));
    assert_eq!(wei(buy, "horizon_return_wei"), wei(sale, "eth_wei") - 10_i128.pow(18));
}

#[test]
fn a_harvest_is_its_own_part_and_an_owners_money_is_no_reward() {
    let rest = "holdings = { WAFFLE = 1_000_000 }
        owners.actions = [{ at = '2m', action = 'deposit', eth = 5 }, { at = '7m', action = 'withdraw', size = '50%' }]
        script = []
        [harvest]
        at = ['12m']
        buyback = '10m'";
    let data = Stored::run(&format!("{ALONE}{rest}"), &[]).export(json!({}));
    let column = |name| Vec::from_iter(data.rows.iter().map(|row| wei(row, name).signum()));
    assert_eq!(column("reward_wei"), [0, 0, -1, 0, 1, 0]);
    assert_eq!(column("reward_harvest_wei"), [0, 0, -1, 0, 1, 0]);
    // The pool's 50 ETH are shared among 301 million tokens, of which the vault has a million.
    assert!((float(&data.rows[3], "value") - (3.0 + 50.0 / 301.0)).abs() < 1e-9);
    let rows = Vec::from_iter(&data.rows);
    assert_eq!(["reward_spot_wei", "reward_fees_wei"].map(|part| total(&rows, part)), [0, 0]);
}
