//! Each cut, rejection and revert. Expected amounts come from x * y = k on the default pool.

use prelaunch_core::Wei;

use crate::bench::{A, assert_near, buy, fill, run, scripted, sell};

const POOL_ETH: f64 = 50.0;
const POOL_TOKENS: f64 = 150e6;

/// What `eth` buys once earlier buys have added `added` to the pool.
fn bought(eth: f64, added: f64) -> f64 {
    let before = POOL_ETH + added;
    POOL_ETH * POOL_TOKENS * (1.0 / before - 1.0 / (before + 0.977 * eth))
}

#[test]
fn a_buy_is_cut_to_the_largest_trade_and_a_sale_is_not() {
    let steps = [buy("0s", "A", 80), buy("5m", "A", 25), sell("10m", "A", 100)];
    let run = run(&[&scripted("v", "deposit = 2\nmax_trade = '25%'", &steps)]);
    assert_eq!(run.ends("v"), ["settled cut_to_max_trade", "settled", "settled"]);
    assert_eq!(fill(run.trades("v")[0]).eth, Wei::from_f64(0.5));
    assert_eq!(fill(run.trades("v")[1]).eth, Wei::from_f64(0.375));
    assert!(run.account("v").positions.is_empty());
}

#[test]
fn either_side_is_cut_to_the_price_impact() {
    let keys = "deposit = 100\nholdings = { B = 100_000_000 }\nmax_price_impact = '20%'";
    let run = run(&[&scripted("v", keys, &[buy("0s", "A", 100), sell("5m", "B", 100)])]);
    assert_eq!(run.ends("v"), ["settled cut_to_price_impact"; 2]);
    // x / (reserve + x) is a fifth when x, net of fees, is a quarter of the reserve.
    assert_near(fill(run.trades("v")[0]).eth.to_f64(), POOL_ETH / 4.0 / 0.977, 1e-8);
    assert_near(fill(run.trades("v")[1]).tokens.to_f64(), POOL_TOKENS / 4.0 / 0.997, 1e-8);
    assert_near(run.world.board().row(A).price_eth, POOL_ETH / POOL_TOKENS / 0.8 / 0.8, 1e-8);

    let shown = &run.seen("v", 0).tokens;
    assert_eq!(shown[0].largest_buy, fill(run.trades("v")[0]).eth);
    assert_eq!(shown[1].largest_sell, fill(run.trades("v")[1]).tokens);
}

#[test]
fn the_launch_cap_doubles_and_then_ends() {
    let steps = ["10m", "15m", "20m", "25m"].map(|at| buy(at, "C", 100));
    let market = "token.C.launch_at = '10m'\nmarket.launch_cap.lasts = '15m'";
    let run = run(&[market, &scripted("v", "", &steps)]);
    let spent: Vec<Wei> = run.trades("v").into_iter().map(|trade| fill(trade).eth).collect();
    assert_eq!(spent, [0.01, 0.02, 0.04, 0.93].map(Wei::from_f64));
    assert_eq!(run.ends("v")[2..], ["settled cut_to_launch_cap", "settled"]);
}

#[test]
fn a_token_must_be_trading_at_the_poll() {
    let steps = [buy("0s", "C", 1), sell("5m", "C", 1), buy("10m", "C", 1)];
    let run = run(&["token.C.launch_at = '5m 5s'", &scripted("v", "holdings = { C = 1000 }", &steps)]);
    assert_eq!(run.ends("v"), ["rejected not_tradable", "rejected not_tradable", "settled"]);
}

#[test]
fn an_order_needs_a_balance_and_must_fetch_something() {
    let steps = [buy("0s", "A", 100), sell("5m", "A", 100), sell("10m", "B", 100)];
    let run = run(&[&scripted("v", "deposit = 0\nholdings = { B = '0.000000000000001' }", &steps)]);
    let lacking = "rejected insufficient_balance";
    assert_eq!(run.ends("v"), [lacking, lacking, "rejected too_small"]);
}

#[test]
fn slippage_is_measured_against_the_quote_at_the_poll() {
    // The whale's order is mined at 12: after the poll at 10, and before the guards look at its answer.
    let lost = 1.0 - bought(1.0, 0.977 * 3.0) / bought(1.0, 0.0);
    assert!((0.106..0.107).contains(&lost), "{lost}");
    let follower = |slippage: &str| {
        let whale = scripted("whale", "deposit = 3", &[buy("0s", "A", 100)]);
        let follower = scripted("v", &format!("slippage = '{slippage}'"), &[buy("10s", "A", 100)]);
        run(&["duration = '20s'\npoll_every = '10s'", &whale, &follower])
    };
    let (tight, loose) = (follower("10.6%"), follower("10.7%"));
    assert_eq!(tight.ends("v"), ["reverted slippage"]);
    assert_eq!(tight.account("v").eth, Wei::whole(1));
    let trade = loose.trades("v")[0];
    assert_near(trade.outcome.order().unwrap().quoted_out as f64 / 1e18, bought(1.0, 0.0), 1e-8);
    assert_near(fill(trade).tokens.to_f64(), bought(1.0, 0.977 * 3.0), 1e-8);
}

#[test]
fn what_an_owner_does_after_the_poll_stops_the_order() {
    for (at, action, end) in [
        ("10s", "'pause'", "rejected paused"),
        ("11s", "'pause'", "reverted paused"),
        ("12s", "'pause'", "reverted paused"),
        ("13s", "'pause'", "settled"),
        ("5s", "'close'", "rejected paused"),
        ("11s", "'close'", "reverted paused"),
        ("5s", "'withdraw', size = '70%'", "rejected insufficient_balance"),
        ("11s", "'withdraw', size = '70%'", "reverted insufficient_balance"),
        ("5s", "'withdraw', size = '30%'", "settled cut_to_max_trade"),
        ("11s", "'withdraw', size = '30%'", "reverted max_trade"),
    ] {
        let keys = format!("max_trade = '50%'\nowners.actions = [{{ at = '{at}', action = {action} }}]");
        let run = run(&["duration = '1m'", &scripted("v", &keys, &[buy("0s", "A", 40)])]);
        assert_eq!(run.ends("v"), [end], "{action} at {at}");
    }
}

#[test]
fn the_share_is_of_the_balance_at_the_poll() {
    let keys = "owners.actions = [{ at = '5s', action = 'deposit', eth = 9 }]";
    let run = run(&[&scripted("v", keys, &[buy("0s", "A", 12.5)])]);
    assert_eq!(fill(run.trades("v")[0]).eth, Wei::from_f64(0.125));
}

#[test]
fn a_harvest_stops_orders_in_flight_and_pays_their_vaults() {
    for (at, end) in [("10s", "rejected not_tradable"), ("12s", "reverted not_tradable")] {
        let harvest = format!("harvest = {{ at = '{at}', buyback = '1m' }}");
        let seller = scripted("seller", "holdings = { C = 1000 }", &[sell("0s", "C", 100)]);
        let run = run(&[&harvest, &seller, &scripted("buyer", "", &[buy("0s", "C", 100)])]);
        assert_eq!([run.ends("seller"), run.ends("buyer")], [[end]; 2]);
        assert_eq!(run.account("buyer").eth, Wei::whole(1));
        assert!(!run.account("seller").balance(A).is_zero());
    }
}

#[test]
fn surrogates_go_on_beside_a_pool_that_has_been_sold_down_to_nothing() {
    let market = "duration = '3h'\ntoken.A = { pool_eth = 0.000001, pool_tokens = 1, supply = 1e15 }";
    let dump = scripted("v", "holdings.A = 1e14\nmax_price_impact = '100%'", &[sell("0s", "A", 100)]);
    let run = run(&[market, &dump, "[cohort.crowd]\nvaults = 20\nowners.join = '2h'"]);
    assert_eq!(run.seen("v", 90).board.row(A).pool_eth, 0.0);
    assert!(run.decisions().any(|(time, decision)| time > 7200 && decision.action.trade().is_some()));
}
