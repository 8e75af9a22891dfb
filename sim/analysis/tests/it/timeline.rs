//! The timeline, by hand and against the metrics.

use prelaunch_analysis::timeline::{Timeline, TokenCourse};
use prelaunch_core::Metric::*;
use prelaunch_core::{OwnerAct, Span, Time, TokenId, VaultId};
use proptest::prelude::*;

use crate::market::{A, B, HOUR, Market};
use crate::{near, within};

fn total<T: Copy + Into<f64>>(timeline: &Timeline, of: fn(&TokenCourse) -> &Vec<T>) -> f64 {
    timeline.tokens.iter().flat_map(of).map(|&value| value.into()).sum()
}

#[test]
fn a_step_keeps_the_lowest_the_highest_and_the_last_price() {
    let mut market = Market::new("15m", 2, "token.C.launch_at = '10m'");
    // A pool of 100 ETH and 100 tokens: 100 ETH more makes the price 4, and 30 tokens back make it 1.5625.
    market.at(300).buy(0, A, 100.0).at(599).sell(0, A, 30.0).at(905).buy(1, B, 1.0);
    let Timeline { step, tokens, .. } = market.timeline();
    assert_eq!(step, Span::minutes(5));
    assert_eq!(tokens[0].prices, [[1.0; 3], [1.0, 4.0, 1.5625], [1.5625; 3]].map(Some));
    assert_eq!((&tokens[0].buys, &tokens[0].sold_eth), (&vec![0, 1, 0], &vec![0.0, 75.0, 0.0]));
    assert_eq!(tokens[1].buys, [0, 0, 1], "an order that settles after the end is in the last step");
    assert_eq!((tokens[2].launched, &tokens[2].prices), (None, &vec![None; 3]));
}

#[test]
fn a_longer_run_has_longer_steps_and_not_more() {
    for (duration, steps) in [("1m", 1), ("6h", 72), ("21d", 168), ("365d", 122)] {
        assert_eq!(Market::new(duration, 1, "").timeline().tokens[0].prices.len(), steps, "{duration}");
    }
}

#[test]
fn a_cascade_keeps_its_largest_sales() {
    let mut market = Market::new("1h", 10, "");
    for vault in 0..10 {
        market.presale(vault, B, 10.0).at(100 + vault).sell(
            vault,
            B,
            if vault % 4 == 0 { 10.0 } else { 1.0 },
        );
    }
    let [cascade] = &market.timeline().cascades[..] else { panic!("not one cascade") };
    assert_eq!((cascade.token, cascade.from, cascade.to, cascade.sales), (B, Time(100), Time(109), 10));
    assert_eq!(Vec::from_iter(cascade.samples.iter().map(|sale| sale.vault)), [0, 4, 8].map(VaultId));
    near(cascade.eth, 100.0 - 10_000.0 / 137.0);
    near(cascade.price_change, (100.0_f64 / 137.0).powi(2) - 1.0);
}

#[test]
fn returns_fall_into_bins_on_either_side_of_break_even() {
    let mut market = Market::new("1h", 3, "");
    // They get 50 tokens and 9.3, which together fetch 146 ETH. So the first gains 23 ETH, and the other loses them.
    market.buy(0, A, 100.0).buy(1, A, 46.0);
    let returns = market.timeline().returns;
    assert_eq!((returns.width, returns.gains.len(), returns.gains.last()), (0.025, 10, Some(&1)));
    assert_eq!((returns.even, returns.losses.len(), returns.losses.last()), (1, 10, Some(&1)));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn it_agrees_with_the_metrics(acts in prop::collection::vec((0..50_u32, 0..16_u32, 0..2_u8, 0..4_u8), 400)) {
        let (mut market, mut now) = (Market::new("3h", 16, "market.fee = '2.3%'"), 0);
        (0..16).for_each(|vault| _ = market.presale(vault, A, 5.0).presale(vault, B, 5.0));
        for (wait, vault, token, act) in acts {
            now += wait;
            match act {
                0 => market.at(now).buy(vault, TokenId(token), 1.0),
                _ => market.at(now).sell(vault, TokenId(token), 0.05),
            };
        }
        market.owner(0, OwnerAct::Close);
        let (timeline, measures) = (market.timeline(), market.measures());
        let metric = |metric| measures.metrics.get(metric).unwrap();

        prop_assert!(metric(SellCascades) > 0.0);
        near(total(&timeline, |token| &token.cascades), metric(SellCascades));
        near(total(&timeline, |token| &token.buys) / 400.0, metric(BuyShare));
        near(total(&timeline, |token| &token.sells) / 400.0, 1.0 - metric(BuyShare));
        let volume = total(&timeline, |token| &token.bought_eth) + total(&timeline, |token| &token.sold_eth);
        within(volume, metric(VolumeEth), 1e-4);
        let hourly = timeline.deployment.iter().filter(|sample| sample.time.0 % HOUR == 0);
        within(hourly.map(|sample| f64::from(sample.market.unwrap())).sum::<f64>() / 3.0, metric(CapitalDeployment), 1e-6);
        near(f64::from(timeline.returns.gains.iter().sum::<u32>()) / 16.0, metric(ProfitableShare));
    }
}
