//! What each order pays, and what happens to a vault that cannot.

use prelaunch_core::{EventKind, Wei};

use crate::bench::{Run, buy, fill, run, scripted, sell};

const GAS: &str = "market.gas_eth = 0.01";

fn paid(run: &Run) -> Vec<f64> {
    let paid =
        |kind: &EventKind| if let EventKind::Gas { eth, .. } = kind { Some(eth.to_f64()) } else { None };
    run.events.iter().filter_map(|event| paid(&event.kind)).collect()
}

#[test]
fn every_order_pays_even_if_it_is_reverted_and_a_rejected_call_does_not() {
    let steps = [buy("0s", "A", 50), sell("5m", "B", 50), buy("10m", "A", 50)];
    let run = run(&[GAS, &scripted("v", "owners.actions = [{ at = '10m 11s', action = 'pause' }]", &steps)]);
    assert_eq!(run.ends("v"), ["settled", "rejected insufficient_balance", "reverted paused"]);
    assert_eq!((paid(&run), run.account("v").eth), (vec![0.01; 2], Wei::from_decimal("0.48").unwrap()));
}

#[test]
fn a_buy_leaves_room_for_its_gas_and_a_sale_pays_from_what_it_fetches() {
    let steps = [buy("0s", "A", 100), sell("5m", "A", 0.5), sell("10m", "A", 100)];
    let run = run(&[GAS, &scripted("v", "", &steps)]);
    assert_eq!(run.ends("v"), ["settled cut_to_gas", "rejected too_small", "settled"]);
    let (trades, gas) = (run.trades("v"), Wei::from_decimal("0.01").unwrap());
    assert_eq!((fill(trades[0]).eth, run.account("v").eth), (Wei::whole(1) - gas, fill(trades[2]).eth - gas));
    assert_eq!(run.seen("v", 0).tokens[0].largest_buy, Wei::whole(1) - gas);
}

#[test]
fn a_vault_pays_no_more_than_it_has() {
    let poor = run(&[GAS, &scripted("v", "deposit = 0.01", &[buy("0s", "A", 1)])]);
    assert_eq!((poor.ends("v"), paid(&poor)), (vec!["rejected insufficient_balance".to_owned()], vec![]));
    let keys = "deposit = 0.004\nholdings.A = 1e6\nowners.actions = [{ at = '11s', action = 'pause' }]";
    assert_eq!(paid(&run(&[GAS, &scripted("v", keys, &[sell("0s", "A", 100)])])), [0.004]);
}
