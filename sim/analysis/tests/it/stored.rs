//! Measures as JSON.

use prelaunch_analysis::{Measures, Meter, Metrics};
use prelaunch_core::Metric::{self, *};
use prelaunch_core::{EventKind, Wei};
use serde::{Deserialize, Serialize};

use crate::market::{A, B, C, Market};

#[test]
fn an_idle_run_lists_every_metric_as_zero_or_null() {
    let json = serde_json::to_value(Market::unopened("1h", 1, "").measures()).unwrap();
    let metrics = json["metrics"].as_object().unwrap();
    assert!(metrics.keys().eq(Metric::ALL.iter().map(|metric| metric.name())));
    let zeros = [
        PeakBuyers,
        PeakBuyersChance,
        SellCascades,
        SellCascadesChance,
        MaxDrawdown,
        VolumeEth,
        FeesEth,
        DepositedEth,
        Violations,
        OwnerProfitEth,
        GasEth,
        BotProfitEth,
        LostToBotsEth,
    ];
    for metric in Metric::ALL {
        let expected = if zeros.contains(metric) { "0.0" } else { "null" };
        assert_eq!(metrics[metric.name()].to_string(), expected, "{metric}");
    }
}

#[test]
fn measures_survive_being_flattened_into_a_summary() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Summary {
        seed: u64,
        #[serde(flatten)]
        measures: Measures,
    }
    let mut market = Market::new("2h", 2, "cohort.other.vaults = 1\nwindow.w.to = '1h'");
    market.buy(0, A, 3.0).buy(2, A, 7.0).observe(1).at(99).sell_all(0, A);
    market.emit(EventKind::Harvest { source: C, target: B, eth: Wei::whole(100) });
    let summary = Summary { seed: 1, measures: market.measures() };
    let text = serde_json::to_string(&summary).unwrap();
    assert!(
        text.contains(
            r#"{"time":99,"source":"C","target":"B","eth_wei":"100000000000000000000","eth":100.0}"#
        )
    );
    assert_eq!(serde_json::from_str::<Summary>(&text).unwrap(), summary);
}

#[test]
fn another_versions_metrics_can_be_read() {
    let metrics: Metrics = serde_json::from_str(r#"{"paralysis": 0.5, "not_invented_yet": 1}"#).unwrap();
    assert_eq!([metrics.get(Paralysis), metrics.get(Herding)], [Some(0.5), None]);
}

const _: fn() = || {
    fn can_be_forked<T: Clone + Send>() {}
    can_be_forked::<Meter>();
};
