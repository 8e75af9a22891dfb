//! A scope's vaults are valued as if they sold together, once.

use prelaunch_core::Metric::{CapitalDeployment, MedianReturn, OwnerProfitEth, ProfitableShare};
use prelaunch_core::{EventKind, OwnerAct, Side, TokenId, Tokens, VaultId, Wei};
use proptest::prelude::*;

use crate::market::{A, C, HOUR, Market};
use crate::near;

/// They hold 20 and 30 tokens of A, whose pool then has 200 ETH and 50 tokens. Together, a token fetches 2 ETH.
fn two_buyers(vaults: u32, more: &str) -> Market {
    let mut market = Market::unopened("3h", vaults, more);
    market.open(0, 25).open(1, 75).buy(0, A, 25.0).buy(1, A, 75.0);
    market
}

#[track_caller]
fn assert_returns(market: &Market, cohort: Option<&str>, window: Option<&str>, median: f64, profit: f64) {
    let measures = market.measures();
    near(measures.get(MedianReturn, cohort, window), median);
    near(measures.get(OwnerProfitEth, cohort, window), profit);
}

#[test]
fn holders_share_the_proceeds_of_one_sale() {
    let market = two_buyers(2, "");
    assert_returns(&market, None, None, (40.0 / 25.0 + 60.0 / 75.0) / 2.0, 0.0);
    near(market.measures().metrics.get(ProfitableShare), 0.5);
    let returns = market.timeline().returns;
    assert_eq!([returns.gains, returns.losses].map(|bins| bins.iter().sum::<u32>()), [1, 1]);
}

#[test]
fn each_cohort_sells_by_itself_and_the_market_as_one() {
    let market = two_buyers(1, "cohort.late.vaults = 1");
    assert_returns(&market, None, None, 1.2, 0.0);
    assert_returns(&market, Some("crowd"), None, 400.0 / 7.0 / 25.0, 400.0 / 7.0 - 25.0);
    assert_returns(&market, Some("late"), None, 1.0, 0.0);
}

#[test]
fn capital_deployment_still_values_each_vault_alone() {
    let mut market = two_buyers(2, "");
    market.owner(1, OwnerAct::Deposit(Wei::whole(25)));
    near(market.measures().metrics.get(CapitalDeployment), (1.0 + 0.75) / 2.0);
}

#[test]
fn a_window_values_both_of_its_ends_together() {
    let mut market = two_buyers(2, "window.still = { from = '1h', to = '2h' }\nwindow.sale.from = '2h'");
    market.at(2 * HOUR).sell_all(1, A);
    assert_returns(&market, None, Some("still"), 1.0, 0.0);
    assert_returns(&market, None, Some("sale"), (25.0 / 40.0 + 75.0 / 60.0) / 2.0, 0.0);
}

#[test]
fn a_presale_that_many_hold_untouched_breaks_exactly_even() {
    let mut market = Market::new("1h", 2, "market.fee = '2.3%'\ncohort.other.vaults = 1");
    let measures = market.presale(0, A, 30.0).presale(1, A, 70.0).presale(2, A, 11.0).measures();
    for cohort in [None, Some("crowd"), Some("other")] {
        let values = [MedianReturn, ProfitableShare, OwnerProfitEth].map(|it| measures.get(it, cohort, None));
        assert_eq!(values, [Some(1.0), Some(0.0), Some(0.0)]);
    }
}

#[test]
fn tokens_that_leave_with_their_owner_are_part_of_the_same_sale() {
    let mut market = two_buyers(2, "window.after.from = '1h'");
    assert_returns(market.owner(0, OwnerAct::Close), None, None, 1.2, 0.0);
    assert_returns(market.clone().owner(1, OwnerAct::Close), None, None, 1.2, 0.0);
    // The vault that stays sells first, for 75 ETH, which leaves 25 for the other's tokens.
    market.at(HOUR).sell_all(1, A);
    assert_returns(&market, None, None, 1.0, 0.0);
    assert_returns(&market, None, Some("after"), 75.0 / 60.0, 0.0);
}

#[test]
fn a_group_sells_when_its_last_vault_closes() {
    let mut market = two_buyers(1, "cohort.late.vaults = 1");
    market.owner(0, OwnerAct::Close).sell_all(1, A);
    assert_returns(&market, Some("crowd"), None, 400.0 / 7.0 / 25.0, 400.0 / 7.0 - 25.0);
}

/// Vault 0 has half of all C, which is then harvested, and half of the 100 ETH have bought A.
fn during_a_buyback(leaves: bool) -> Market {
    let mut market = Market::unopened("2h", 2, "");
    market.open(0, 0).presale(0, C, 100.0).open(1, 50).buy(1, A, 50.0);
    if leaves {
        market.owner(0, OwnerAct::Close);
    }
    market.emit(EventKind::Harvest { source: C, target: A, eth: Wei::whole(100) });
    let fill = market.world.pool(A).quote(Side::Buy, Wei::whole(50).0);
    market.emit(EventKind::Buyback { target: A, fill });
    market
}

#[test]
fn the_eth_that_a_buyback_has_spent_counts_once() {
    // The pool has 200 ETH and 50 tokens. Vault 1's 100/3 tokens and the claim's 25/3 fetch 1000/11 together.
    for leaves in [false, true] {
        near(during_a_buyback(leaves).measures().metrics.get(OwnerProfitEth), 1000.0 / 11.0 + 25.0 - 100.0);
    }
}

#[test]
fn a_harvest_pays_an_owner_who_has_left() {
    let mut market = during_a_buyback(true);
    let tokens: Tokens = market.world.unpaid_harvest().unwrap().bought;
    market.emit(EventKind::OutsidePayout { target: A, tokens });
    near(market.measures().metrics.get(OwnerProfitEth), 1000.0 / 11.0 - 100.0);
}

proptest! {
    /// Nobody starts with tokens, so the pools' own ETH is out of reach.
    #[test]
    fn owners_who_bring_only_eth_can_only_lose_it_to_each_other_and_to_fees(
        fee in prop::sample::select(vec!["0%", "2.3%"]),
        moves in prop::collection::vec((0..6u32, 0..3u8, 0..8u8, 0.05..1.0f64), 0..60),
    ) {
        let more = format!("market.fee = '{fee}'\ncohort.other.vaults = 2\nwindow.early.to = '30m'\nwindow.late.from = '30m'");
        let mut market = Market::new("1h", 4, &more);
        for (minute, (vault, token, kind, share)) in (0..).zip(moves) {
            let (account, token) = (market.world.account(VaultId(vault)).clone(), TokenId(token));
            let (eth, tokens) = (account.eth.to_f64() * share, account.balance(token).to_f64() * share);
            market.at(60 * minute);
            match kind {
                0..4 if eth > 1e-3 => market.buy(vault, token, eth),
                4..6 if tokens > 1e-3 => market.sell(vault, token, tokens),
                6 if eth > 1e-3 => market.owner(vault, OwnerAct::Withdraw(Wei::from_f64(eth))),
                7 if account.status.is_open() => market.owner(vault, OwnerAct::Close),
                _ => continue,
            };
        }
        let measures = market.measures();
        let profit = |cohort, window| measures.get(OwnerProfitEth, cohort, window).unwrap();
        prop_assert!(profit(None, None) <= 0.0);
        prop_assert!(fee != "0%" || profit(None, None) > -1e-9);
        prop_assert!(profit(Some("crowd"), None) <= 200.0 && profit(Some("other"), None) <= 400.0);
        for cohort in [None, Some("crowd"), Some("other")] {
            let parts = profit(cohort, Some("early")) + profit(cohort, Some("late"));
            prop_assert!((parts - profit(cohort, None)).abs() < 1e-9);
        }
    }
}
