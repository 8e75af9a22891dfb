//! Learners are valued as if they sold together, so their rewards cannot come to more than the pools could pay.

use prelaunch_agents::policy::numeric_action;
use prelaunch_core::{Action, Answer};
use prelaunch_rl::env::Episode;
use prelaunch_rl::reward::{profit, to_eth};

use crate::{Written, all};

const OBSERVE: [f64; 3] = [0.0; 3];
const BUY: [f64; 3] = [1.0, 0.0, 100.0];
const SELL: [f64; 3] = [2.0, 0.0, 100.0];
/// What is left of ETH that pays the default fee on the way in and on the way out.
const ROUND_TRIP: f64 = 0.977 * 0.977;

/// Learners with 1 ETH each, and nobody else.
fn alone(vaults: u32, more: &str) -> Episode {
    let written = Written::new("");
    let scenario = format!(
        "duration = '2h'\nmarket.tokens = ['OTTER', 'WAFFLE', 'SIGMA']\n[cohort.learner]\nvaults = {vaults}\n\
         deposit = 1\nslippage = '50%'\nmax_price_impact = '100%'\n{more}"
    );
    written.write("scenario.toml", &scenario);
    written.episode(1)
}

/// Plays to the end, and gives each learner's rewards in all.
fn play(mut episode: Episode, mut answers: impl FnMut(&Episode, u32) -> Vec<Option<Answer>>) -> Vec<f64> {
    let (mut totals, mut step) = (vec![0.0; episode.reports().len()], 0);
    while !episode.is_over() {
        episode.step(answers(&episode, step)).unwrap();
        for (total, report) in totals.iter_mut().zip(episode.reports()) {
            assert!(report.took_part || report.reward() == 0.0);
            *total += report.reward();
        }
        step += 1;
    }
    totals
}

/// Orders that revert for slippage are tried again, until all the ETH is spent.
fn buy_and_hold(episode: &Episode, _: u32) -> Vec<Option<Answer>> {
    all(episode, BUY)
}

#[track_caller]
fn assert_only_fees_are_lost(totals: &[f64]) {
    let mean = totals.iter().sum::<f64>() / totals.len() as f64;
    // The pool's fee on a large sale is paid in the tokens that fetch least, so it costs a little less than its rate.
    assert!((ROUND_TRIP - 1.0..ROUND_TRIP - 0.996).contains(&mean), "{mean}");
}

#[test]
fn a_thousand_learners_who_buy_one_token_lose_the_fees() {
    assert_only_fees_are_lost(&play(alone(1000, ""), buy_and_hold));
}

#[test]
fn closing_makes_no_money_however_it_is_timed() {
    let closings = [
        "owners.actions = [{ at = '1h', action = 'close' }]",
        "owners.actions = [{ at = '1h', action = 'close', share = '50%' }]",
        "owners.stay = { median = '90m', sigma = 0.2 }",
    ];
    for closing in closings {
        assert_only_fees_are_lost(&play(alone(100, closing), buy_and_hold));
        let then_sell = |episode: &Episode, step| all(episode, if step < 14 { BUY } else { SELL });
        assert_only_fees_are_lost(&play(alone(100, closing), then_sell));
    }
}

#[test]
fn learners_who_close_in_one_step_share_pro_rata() {
    let held = play(alone(100, ""), buy_and_hold);
    let closed = play(alone(100, "owners.actions = [{ at = '1h', action = 'close' }]"), buy_and_hold);
    assert!(held.iter().zip(&closed).all(|(held, closed)| (held - closed).abs() < 1e-9));
}

#[test]
fn a_presale_that_is_left_alone_earns_nothing() {
    let totals = play(alone(50, "presale = { share = '80%' }"), |episode, _| all(episode, OBSERVE));
    assert!(totals.iter().all(|total| total.abs() < 1e-12), "{totals:?}");
}

#[test]
fn at_every_step_a_learners_profit_is_what_an_export_would_say() {
    let learners =
        "[cohort.learner]\nvaults = 5\ndeposit = 3\npresale = { share = '100%', total = 30_000_000 }";
    let mut claims = 0;
    play(Written::new(learners).episode(2), |episode, step| {
        for (vault, report) in episode.spec().learners().zip(episode.reports()).filter(|_| step > 0) {
            assert!((report.profit - to_eth(profit(episode.world(), vault))).abs() < 1e-11);
            claims += u32::from(episode.world().account(vault).claim.is_some());
        }
        let answer = |learner: u32| {
            let numbers = [(step + learner) % 3, (step / 3 + learner) % 3, 30].map(f64::from);
            let action: Action = numeric_action(numbers, 3).unwrap();
            Some(action.into())
        };
        (0..5).map(answer).collect()
    });
    assert!(claims > 0, "no step fell within the buyback");
}
