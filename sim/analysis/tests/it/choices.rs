//! Which token is bought.

use prelaunch_analysis::Measures;
use prelaunch_core::Metric::{self, FirstRowShare, TopGainerShare, TopInflowShare, TopTokenShare};
use prelaunch_core::{
    Action, EventKind, Outcome, Rejection, Revert, Side, Time, TokenId, Trade, VaultId, Wei,
};

use crate::market::{A, B, C, HOUR, Market};

const ALL: [Metric; 4] = [TopTokenShare, TopGainerShare, TopInflowShare, FirstRowShare];

/// A buy that the guards reject, so that it moves no price.
fn propose(market: &mut Market, vault: u32, token: impl Into<Option<TokenId>>, polled_at: u32) {
    market.decide(vault, |decision| {
        decision.polled_at = Time(polled_at);
        decision.action = Action::Trade(Trade { token: token.into(), ..Trade::new(Side::Buy, A, 1.0) });
        decision.outcome = Outcome::Rejected(Rejection::TooSmall);
    });
}

/// Vault 0 is the crowd, which moves the prices. Vault 1 is the cohort `watched`.
fn watched(more: &str) -> Market {
    Market::new("3h", 1, &format!("cohort.watched.vaults = 1\n{more}"))
}

fn shares(measures: &Measures, cohort: Option<&str>, window: Option<&str>) -> [Option<f64>; 4] {
    ALL.map(|metric| measures.get(metric, cohort, window))
}

/// The token that a buy which ends now must name to count, if it was polled at that time.
fn target(market: &Market, metric: Metric, polled_at: u32) -> Option<TokenId> {
    [A, B, C].into_iter().find(|&token| {
        let mut market = market.clone();
        propose(&mut market, 1, token, polled_at);
        market.measures().get(metric, Some("watched"), None) == Some(1.0)
    })
}

#[test]
fn sales_and_observations_are_no_buys() {
    let mut market = Market::new("1h", 1, "");
    market.presale(0, A, 5.0).at(10).sell(0, A, 1.0).at(20).sell(0, A, 1.0).observe(0);
    assert_eq!(shares(&market.measures(), None, None), [None; 4]);
}

#[test]
fn rejected_reverted_and_unlisted_buys_count_and_those_at_a_tie_are_left_out() {
    let mut market = Market::new("1h", 1, "");
    market.at(10).buy(0, A, 10.0).at(20);
    assert_eq!(shares(&market.measures(), None, None), [Some(1.0), None, None, Some(1.0)]);
    let order = market.order(Side::Buy, A, 1000);
    market.decide(0, |decision| {
        decision.action = Action::Trade(Trade::new(Side::Buy, A, 1.0));
        decision.outcome = Outcome::Reverted(order, Revert::Slippage);
    });
    [Some(B), None, None, None].into_iter().for_each(|token| propose(&mut market, 0, token, 15));
    let measures = market.measures();
    assert_eq!(shares(&measures, None, None), [2.0 / 6.0, 0.2, 0.2, 2.0 / 6.0].map(Some));
    assert_eq!(ALL.map(|metric| measures.out_of.step(metric)), [1.0 / 6.0, 0.2, 0.2, 1.0 / 6.0]);
}

#[test]
fn two_tokens_that_rose_alike_tie_and_one_token_alone_leads_nothing() {
    let mut market = watched("");
    market.at(10).buy(0, A, 0.3).buy(0, B, 0.1).buy(0, B, 0.2).at(30);
    assert_eq!([TopGainerShare, TopInflowShare].map(|metric| target(&market, metric, 20)), [None; 2]);

    let mut market = watched("token.A.launch_at = '1h'\ntoken.C.launch_at = '1h'");
    market.at(10).buy(0, B, 1.0).at(30);
    assert_eq!([TopGainerShare, FirstRowShare].map(|metric| target(&market, metric, 20)), [None, Some(B)]);
}

#[test]
fn the_leader_is_that_of_the_poll_and_not_of_the_block() {
    let mut market = watched("cohort.watched.row_order = 'market_cap'");
    market.at(100).buy(0, B, 10.0).at(120).buy(0, C, 20.0).at(140);
    for metric in [TopGainerShare, TopInflowShare, FirstRowShare] {
        // A poll sees the swaps of its own second.
        assert_eq!(
            [100, 119, 120].map(|poll| target(&market, metric, poll)),
            [B, B, C].map(Some),
            "{metric}"
        );
    }
    // The vault's own order makes A the leader, but it saw C.
    market.settle(1, market.order(Side::Buy, A, Wei::whole(50).0), 130);
    assert_eq!(shares(&market.measures(), Some("watched"), None), [1.0, 0.0, 0.0, 0.0].map(Some));
}

#[test]
fn a_leader_fades_an_hour_after_its_swap_with_no_event_to_say_so() {
    let mut market = watched("");
    market.at(100).buy(0, B, 20.0).at(110).buy(0, C, 10.0).at(HOUR + 130);
    for metric in [TopGainerShare, TopInflowShare] {
        let seen = [99, 100, 109, 110].map(|second| target(&market, metric, HOUR + second));
        assert_eq!(seen, [Some(B), Some(C), Some(C), None], "{metric}");
    }
}

#[test]
fn the_top_gainer_need_not_have_the_top_inflow_and_sales_count_against_both() {
    // 5 ETH lifts the thin pool by 125%, and 20 ETH lifts B by 44%.
    let mut market = watched("token.C.pool_eth = 10");
    market.at(10).buy(0, C, 5.0).buy(0, B, 20.0).buy(0, A, 1.0).at(20).sell_all(0, B).sell_all(0, C).at(30);
    let seen = |poll| [TopGainerShare, TopInflowShare].map(|metric| target(&market, metric, poll));
    assert_eq!([seen(15), seen(25)], [[Some(C), Some(B)], [Some(A), Some(A)]]);
}

#[test]
fn the_first_row_follows_the_order_and_the_tokens_that_traded_at_the_poll() {
    for (order, expected) in [("listed", [B, A, A]), ("reversed", [C, C, B]), ("market_cap", [B, A, A])] {
        let mut market = watched(&format!("cohort.watched.row_order = '{order}'\ntoken.A.launch_at = '1m'"));
        market.at(60).emit(EventKind::Launch { token: A });
        market.at(70).emit(EventKind::Harvest { source: C, target: B, eth: Wei::whole(100) }).at(80);
        assert_eq!(
            [59, 60, 70].map(|poll| target(&market, FirstRowShare, poll)),
            expected.map(Some),
            "{order}"
        );
    }
}

#[test]
fn shuffled_rows_are_those_of_each_decision() {
    let mut market = watched("cohort.watched.row_order = 'shuffled'");
    let mut firsts = Vec::new();
    for number in 0..40 {
        let screen = market.world.observe(VaultId(1), number).screen();
        firsts.push(screen[0]);
        market.decide(1, |decision| {
            decision.number = number;
            decision.action = Action::Trade(Trade::new(Side::Buy, screen[usize::from(number >= 30)], 1.0));
            decision.outcome = Outcome::Rejected(Rejection::TooSmall);
        });
    }
    assert!([A, B, C].iter().all(|token| firsts.contains(token)));
    assert_eq!(market.measures().metrics.get(FirstRowShare), Some(0.75));
}

#[test]
fn the_top_token_is_that_of_each_scope_in_the_hour_of_the_poll() {
    let mut market = watched("window.middle = { from = '30m', to = '90m' }");
    // The time at which it ends, the vault, the token and the poll. One of the first hour ends after one of the second.
    for (end, vault, token, poll) in [
        (20, 0, A, 10),
        (2000, 1, B, 1990),
        (HOUR + 10, 1, C, HOUR),
        (HOUR + 20, 0, A, HOUR - 1),
        (HOUR + 30, 1, C, HOUR + 10),
        (HOUR + 2000, 1, A, HOUR + 1990),
        (HOUR + 2010, 0, C, HOUR + 2000),
        (3 * HOUR + 5, 0, B, 3 * HOUR - 10),
    ] {
        propose(market.at(end), vault, token, poll);
    }
    let measures = market.measures();
    let share = |cohort, window| measures.get(TopTokenShare, cohort, window);
    // A B A, then C C A C, then B.
    assert_eq!(share(None, None), Some((2.0 + 3.0 + 1.0) / 8.0));
    assert_eq!([share(Some("crowd"), None), share(Some("watched"), None)], [Some(1.0), Some(0.75)]);
    // B A, then C C.
    assert_eq!(
        [share(None, Some("middle")), share(Some("watched"), Some("middle"))],
        [Some(0.75), Some(1.0)]
    );
    assert_eq!(measures.get(FirstRowShare, None, Some("middle")), Some(0.25));
}
