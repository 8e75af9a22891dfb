//! From events to transactions, and what those cost.

use prelaunch_chain::Op;
use prelaunch_chain::evm::{BareEvm, Encoder, Transaction};
use prelaunch_core::{
    Action, Decision, Event, EventKind, Order, Outcome, OwnerAct, Rejection, Revert, Side, Situation, Time,
    Tokens, Wei,
};

use crate::twins::{ANN, BEN, FERN, MOSS, REED, Twins, buy, genesis, opening, sell};

const GAS_BUDGET: u64 = 144_000;

/// After the [`opening`].
pub fn opened() -> (Encoder, BareEvm) {
    let encoder = Encoder::new(&genesis()).unwrap();
    let mut evm = BareEvm::new(&encoder).unwrap();
    send_all(&mut evm, &opening().map(|op| encoded(&encoder, &op)));
    (encoder, evm)
}

pub fn encoded(encoder: &Encoder, op: &Op) -> Transaction {
    let [only] = encoder.encode(op, Time::START).unwrap().try_into().unwrap();
    only
}

/// Each must succeed.
pub fn send_all(evm: &mut BareEvm, transactions: &[Transaction]) {
    for transaction in transactions {
        assert!(evm.send(transaction).unwrap().succeeded, "{transaction:?}");
    }
}

#[test]
fn a_swap_stays_within_its_gas_budget() {
    let (encoder, mut evm) = opened();
    let mut gas = |op| {
        let sent = evm.send(&encoded(&encoder, &op)).unwrap();
        assert!(sent.succeeded);
        sent.gas
    };
    let (eth, tokens) = (Wei::whole(1), Tokens::whole(1_000_000));
    // Each of these fills slots that were empty, which happens once in a pool's life.
    let pool_firsts = [buy(BEN, MOSS, eth), sell(BEN, MOSS, tokens)].map(&mut gas);
    let usual = [buy(ANN, MOSS, eth), buy(ANN, MOSS, eth), sell(ANN, MOSS, tokens)].map(&mut gas);
    assert!(usual.iter().all(|&gas| gas <= GAS_BUDGET), "{usual:?}");

    let ([first_buy, first_sell], [new_position, buy, sell]) = (pool_firsts, usual);
    let table = format!(
        "buy: {buy}\nbuy of a token not held: {new_position}\nsell: {sell}\n\
         the chain's first buy: {first_buy}\na pool's first sell: {first_sell}"
    );
    insta::assert_snapshot!("gas", table);
}

#[test]
fn a_replay_reports_reverts_and_goes_on() {
    let (encoder, mut evm) = opened();
    let ops = [buy(ANN, MOSS, Wei::whole(6)), buy(ANN, REED, Wei(1)), buy(ANN, MOSS, Wei::whole(6))];
    let succeeded = ops.map(|op| evm.send(&encoded(&encoder, &op)).unwrap().succeeded);
    assert_eq!(succeeded, [true, false, false]);
}

#[test]
fn only_events_that_reached_the_chain_are_operations() {
    let of = |kind| Op::of(&Event { time: Time(0), kind });
    let decided = |outcome| {
        of(EventKind::Decision(Decision {
            vault: BEN,
            number: 0,
            polled_at: Time(0),
            situation: Situation::default(),
            action: Action::Observe,
            words: None,
            obedience: None,
            outcome,
            hook_error: None,
        }))
    };
    let order = Order { side: Side::Buy, token: FERN, amount_in: 1_000, quoted_out: 0, cut: None };
    let swap = Op::Swap { vault: BEN, order };
    let fill = Twins::opened(&genesis()).filled(swap);

    assert_eq!(decided(Outcome::Settled(order, fill)), Some(swap));
    assert_eq!(decided(Outcome::Reverted(order, Revert::Slippage)), Some(swap));
    assert_eq!(decided(Outcome::Rejected(Rejection::TooSmall)), None);
    assert_eq!(
        of(EventKind::Buyback { target: FERN, fill: Some(fill) }),
        Some(Op::Buyback { eth: Wei(1_000) })
    );
    assert_eq!(of(EventKind::Buyback { target: FERN, fill: None }), None);
    let owner = |act| of(EventKind::Owner { vault: ANN, act });
    assert_eq!(owner(OwnerAct::Resume), Some(Op::SetPaused { vault: ANN, paused: false }));
    assert_eq!(owner(OwnerAct::WindDown), None);
}
