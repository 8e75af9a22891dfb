//! Metrics of what vaults hold, and of what they made.

use prelaunch_core::Metric::*;
use prelaunch_core::{EventKind, OwnerAct, Side, Time, Tokens, VaultId, Wei};

use crate::market::{A, B, C, HOUR, Market};
use crate::near;

#[test]
fn deployment_is_sampled_before_each_whole_hour_and_at_the_end() {
    let mut market = Market::new("150m", 1, "");
    market.at(HOUR - 1).buy(0, A, 10.0).at(HOUR).buy(0, B, 20.0).at(2 * HOUR + 1).buy(0, C, 50.0);
    let metrics = market.measures().metrics;
    near(metrics.get(CapitalDeployment), (0.1 + 0.3 + 0.8) / 3.0);
    near(metrics.get(TokensHeld), 2.0);
}

#[test]
fn quiet_hours_are_sampled_and_the_last_only_once() {
    let mut market = Market::new("4h", 1, "");
    market.at(3 * HOUR).buy(0, A, 40.0);
    near(market.measures().metrics.get(CapitalDeployment), 0.1);
}

#[test]
fn deployment_is_over_open_vaults_that_are_worth_something() {
    let mut market = Market::unopened("2h", 5, "");
    market.open(0, 100).open(1, 0).open(2, 100).buy(0, A, 60.0).owner(0, OwnerAct::Pause);
    market.at(HOUR).owner(2, OwnerAct::Close);
    near(market.measures().metrics.get(CapitalDeployment), (0.3 + 0.6) / 2.0);
}

#[test]
fn overlap_is_over_vaults_that_hold_something() {
    let mut market = Market::new("1h", 5, "");
    assert_eq!(market.buy(0, A, 1.0).measures().metrics.get(HoldingsOverlap), None);
    market.buy(1, A, 1.0).buy(2, A, 1.0).buy(2, B, 1.0).buy(3, B, 1.0).buy(3, C, 1.0);
    let metrics = market.measures().metrics;
    near(metrics.get(HoldingsOverlap), (1.0 + 0.5 + 0.5 + 1.0 / 3.0) / 6.0);
    near(metrics.get(TokensHeld), 1.5);
}

#[test]
fn returns_value_a_position_at_what_it_would_fetch() {
    let mut market = Market::unopened("1h", 5, "");
    market.open(0, 25).open(1, 75).open(2, 10).open(3, 0);
    // Of the pool's 200 ETH and 50 tokens, 20 tokens fetch 40 and 30 fetch 60, if they are sold together.
    market.buy(0, A, 25.0).buy(1, A, 75.0);
    market.owner(2, OwnerAct::Deposit(Wei::whole(5))).owner(2, OwnerAct::Withdraw(Wei::whole(12)));
    let metrics = market.measures().metrics;
    near(metrics.get(ProfitableShare), 1.0 / 3.0);
    near(metrics.get(MedianReturn), 1.0);
    near(metrics.get(DepositedEth), 115.0);
}

#[test]
fn an_untouched_presale_breaks_exactly_even() {
    let metrics = Market::new("1h", 1, "market.fee = '2.3%'").presale(0, A, 30.0).measures().metrics;
    let values = [MedianReturn, ProfitableShare, DepositedEth].map(|metric| metrics.get(metric));
    assert_eq!(values, [Some(1.0), Some(0.0), Some(100.0)]);
}

#[test]
fn a_harvest_moves_prices_and_holdings_but_is_no_trade() {
    let mut market = Market::unopened("2h", 1, "");
    // It is worth 50 ETH at the opening, and is half of all that is held.
    market.open(0, 50).presale(0, C, 100.0);
    market.at(1800).emit(EventKind::Harvest { source: C, target: A, eth: Wei::whole(100) });
    let unpaid = market.measures();
    near(unpaid.metrics.get(CapitalDeployment), 0.5);
    assert_eq!(unpaid.metrics.get(TokensHeld), None);
    let harvest = &unpaid.harvests[0];
    assert_eq!(
        (harvest.time, &*harvest.source, &*harvest.target, harvest.eth),
        (Time(1800), "C", "A", 100.0)
    );

    let fill = market.world.pool(A).quote(Side::Buy, Wei::whole(100).0);
    market.emit(EventKind::Buyback { target: A, fill });
    let paid =
        market.emit(EventKind::Payout { vault: VaultId(0), target: A, tokens: Tokens::whole(25) }).measures();
    assert_eq!([VolumeEth, PeakBuyers].map(|metric| paid.metrics.get(metric)), [Some(0.0); 2]);
    near(paid.metrics.get(MedianReturn), (50.0 + 200.0 / 3.0) / 100.0);

    // From the buyback's peak of 4 ETH a token to 16/9.
    near(market.sell_all(0, A).measures().metrics.get(MaxDrawdown), 5.0 / 9.0);
}

#[test]
fn the_opening_price_is_a_peak() {
    let mut market = Market::new("2h", 1, "token.C.launch_at = '1h'\ncohort.other.vaults = 1");
    market.presale(0, C, 25.0).at(HOUR).emit(EventKind::Launch { token: C }).sell_all(0, C);
    near(market.measures().get(MaxDrawdown, Some("other"), None), 1.0 - 0.64);
}
