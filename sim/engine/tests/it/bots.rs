//! Bots, against the constant-product formula in floats. The default pool has 50 ETH, and the fee is 2.3%.

use prelaunch_core::{BotAct, BotId, EventKind, Side};

use crate::bench::{A, C, Run, assert_near, buy, fill, run, scripted, sell};

const SANDWICH: &str = "bot.mev.kind = 'sandwich'";
const LAUNCH: &str = "token.A.launch_at = '10m'\nmarket.launch_cap.lasts = '0s'";
const HARVEST: &str = "harvest = { at = '10m', buyback = '20m' }";

/// The pool's ETH and tokens.
#[derive(Clone, Copy)]
struct Curve(f64, f64);

impl Curve {
    const OPENING: Self = Self(50.0, 150e6);

    fn buy(&mut self, eth: f64) -> f64 {
        let tokens = self.1 * 0.977 * eth / (self.0 + 0.977 * eth);
        *self = Self(self.0 + 0.977 * eth, self.1 - tokens);
        tokens
    }

    fn sell(self, tokens: f64) -> f64 {
        self.0 * 0.997 * tokens / (self.1 + 0.997 * tokens) * 0.977 / 0.997
    }

    /// Of buying for `spend`, and selling after another's buy.
    fn profit(mut self, spend: f64, other: f64) -> f64 {
        let tokens = self.buy(spend);
        self.buy(other);
        self.sell(tokens) - spend
    }

    /// Over every thousandth of an ETH.
    fn best_profit(self, most: u32, other: f64) -> f64 {
        (0..=most * 1000).map(|spend| self.profit(f64::from(spend) / 1e3, other)).fold(0.0, f64::max)
    }
}

fn whale(eth: f64, keys: &str) -> String {
    scripted("whale", &format!("deposit = {eth}\n{keys}"), &[buy("10m", "A", 100)])
}

/// The time, the bot, the side and the ETH of each.
fn trades(run: &Run) -> Vec<(u32, u8, Side, f64)> {
    let trades = run.events.iter().filter_map(|event| match event.kind {
        EventKind::Bot { bot, act: BotAct::Trade { side, fill, .. } } => {
            Some((event.time.0, bot.0, side, fill.eth.to_f64()))
        }
        _ => None,
    });
    trades.collect()
}

fn profit(run: &Run, bot: u8) -> f64 {
    run.world.purse(BotId(bot)).eth.to_f64() - run.world.scenario().bots[usize::from(bot)].eth.to_f64()
}

#[test]
fn a_sandwich_takes_all_that_slippage_allows() {
    let run = run(&[SANDWICH, &whale(5.0, "")]);
    // The victim gets 85% of its quote where (50 + x)(50 + x + a) = 50 (50 + a) / 0.85, both amounts after fees.
    let a: f64 = 5.0 * 0.977;
    let spend = (((a * a + 200.0 * (50.0 + a) / 0.85).sqrt() - a) / 2.0 - 50.0) / 0.977;
    let [(612, 0, Side::Buy, paid), (612, 0, Side::Sell, _)] = trades(&run)[..] else {
        panic!("{:?}", trades(&run))
    };
    assert_near(paid, spend, 1e-8);
    assert_near(profit(&run, 0), Curve::OPENING.profit(spend, 5.0), 1e-7);
    let victim = run.trades("whale")[0];
    let least = run.account("whale").limits.slippage.rest().of(victim.outcome.order().unwrap().quoted_out);
    assert!((least..least + 1_000_000_000).contains(&fill(victim).tokens.0));
}

#[test]
fn a_sandwich_stops_where_more_would_only_cost_fees_or_where_its_money_ends() {
    let loose = run(&[SANDWICH, &whale(1.5, "slippage = '50%'")]);
    assert_near(profit(&loose, 0), Curve::OPENING.best_profit(30, 1.5), 1e-5);
    assert!(trades(&loose)[0].3 < 10.0);
    let poor = run(&[SANDWICH, "bot.mev.eth = 1\nmarket.gas_eth = 0.01", &whale(5.01, "")]);
    assert_near(profit(&poor, 0), Curve::OPENING.profit(0.98, 5.0) - 0.02, 1e-7);
}

#[test]
fn nothing_is_sandwiched_that_would_not_pay_or_would_not_settle() {
    let paused = whale(5.0, "owners.actions = [{ at = '10m 11s', action = 'pause' }]");
    let seller = scripted("whale", "holdings.A = 15_000_000", &[sell("10m", "A", 100)]);
    for (market, vault, end) in [
        ("", whale(1.1, ""), "settled"),
        ("market.gas_eth = 0.4", whale(5.0, ""), "settled cut_to_gas"),
        ("bot.mev.eth = 0", whale(5.0, ""), "settled"),
        ("", paused, "reverted paused"),
        ("", seller, "settled"),
    ] {
        let run = run(&[SANDWICH, market, &vault]);
        assert_eq!((trades(&run), run.ends("whale")), (vec![], vec![end.to_owned()]), "{market} {vault}");
    }
}

#[test]
fn the_bot_that_would_make_most_gets_the_sandwich_and_the_seed_settles_a_tie() {
    let bots = "bot.a = { kind = 'sandwich', eth = 1 }\nbot.b.kind = 'sandwich'\nbot.c.kind = 'sandwich'";
    let winner = |seed| match trades(&run(&[&format!("seed = {seed}"), bots, &whale(5.0, "")]))[..] {
        [(_, buyer, ..), (_, seller, ..)] if buyer == seller => buyer,
        ref other => panic!("{other:?}"),
    };
    assert_eq!(std::collections::BTreeSet::from_iter((1..=12).map(winner)), [1, 2].into());
}

#[test]
fn a_sniper_buys_in_the_first_block_and_sells_to_those_who_came_later() {
    let run = run(&[LAUNCH, "bot.s = { kind = 'sniper', hold = '15m' }", &whale(5.0, "")]);
    let spend = 50.0 * 0.12 / 0.88 / 0.977;
    let [(602, 0, Side::Buy, paid), (1502, 0, Side::Sell, _)] = trades(&run)[..] else {
        panic!("{:?}", trades(&run))
    };
    assert_near(paid, spend, 1e-8);
    // The whale saw the opening price, and the sniper has raised it by more than its slippage.
    assert_eq!(run.ends("whale"), ["reverted slippage"]);
    assert_near(profit(&run, 0), Curve::OPENING.profit(spend, 0.0), 1e-7);
    let seen = run.seen("whale", 15);
    assert_near(seen.tokens[A.index()].volume_eth.h1, spend, 1e-8);
    assert_near(seen.tokens[A.index()].change.h1, 1.0 / (0.88 * 0.88) - 1.0, 1e-8);
    assert_eq!((seen.board.row(A).holders, seen.tokens[A.index()].traders_5m), (0, 0));
}

#[test]
fn bots_sell_before_their_token_is_harvested_and_when_the_run_ends() {
    let market = "token.C = { launch_at = '1m', pool_eth = 5 }\nbot.s = { kind = 'sniper', hold = '1d' }";
    for (harvest, time) in [("", 3600), (HARVEST, 600)] {
        let run = run(&[market, harvest, &scripted("idle", "", &[])]);
        assert!(matches!(trades(&run)[..], [(62, 0, Side::Buy, _), (at, 0, Side::Sell, _)] if at == time));
        assert!(run.world.held_by_bots(C).is_zero());
    }
}

#[test]
fn a_bot_that_cannot_sell_is_paid_like_any_holder() {
    // The dump leaves its few tokens worth less than a wei.
    let market = "token.C = { launch_at = '1m', pool_tokens = 1, supply = 1e15, outside_tokens = 0 }";
    let keys = "holdings.C = 1e12\nmax_price_impact = '100%'\nslippage = '50%'";
    let run = run(&[market, HARVEST, "bot.s.kind = 'sniper'", &scripted("v", keys, &[sell("5m", "C", 100)])]);
    let paid =
        |kind: &EventKind| matches!(kind, EventKind::Bot { act: BotAct::Payout { target: A, .. }, .. });
    assert_eq!(run.events.iter().filter(|event| paid(&event.kind)).count(), 1);
    assert!(run.world.held_by_bots(C).is_zero());
}

#[test]
fn a_bot_runs_ahead_of_the_buyback_with_the_amount_that_makes_most() {
    let idle = scripted("idle", "", &[]);
    let rich = run(&[HARVEST, "bot.h = { kind = 'harvest', eth = 1000 }", &idle]);
    assert!(matches!(trades(&rich)[..], [(600, 0, Side::Buy, _), (1800, 0, Side::Sell, _)]));
    assert_near(profit(&rich, 0), Curve::OPENING.best_profit(1000, 50.0), 1e-7);
    // Half of the slices fall after the end, and it does not count on those.
    let cut = run(&["duration = '20m'", HARVEST, "bot.h = { kind = 'harvest', eth = 1000 }", &idle]);
    assert_near(profit(&cut, 0), Curve::OPENING.best_profit(1000, 25.0), 1e-7);
}

#[test]
fn rivals_for_a_buyback_sell_in_the_order_in_which_they_bought() {
    let bots = "bot.a = { kind = 'harvest', eth = 10 }\nbot.b = { kind = 'harvest', eth = 10 }";
    let run = run(&[HARVEST, bots, &scripted("idle", "", &[])]);
    let [first, second, third, fourth] = Vec::from_iter(trades(&run).iter().map(|trade| trade.1))[..] else {
        panic!("{:?}", trades(&run))
    };
    assert_eq!((first, second), (third, fourth));
    assert_near(profit(&run, first), Curve::OPENING.profit(10.0, 60.0), 1e-7);
    assert!(0.0 < profit(&run, second) && profit(&run, second) < profit(&run, first));
}
