use std::collections::BTreeSet;
use std::iter;

use parquet::file::reader::FileReader;
use parquet::record::Field;
use prelaunch_core::{
    Action, Cut, Decision, Event, EventKind, Fill, Order, Outcome, Side, Situation, SqrtPrice, Time, TokenId,
    Tokens, Trade, VaultId, Wei, Words,
};
use prelaunch_scenario::Trace;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Sizes, arbitrary, as_parquet, header, place, read, sample, write};
use crate::events::batch::{Batch, Kind, OutcomeName, Tool};

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_stream_reads_back_equal(events in vec(arbitrary::event(), 0..300), sizes in sizes()) {
        let (_folder, path) = place();
        write(&path, header(Trace::Full), sizes, &events);
        prop_assert_eq!(read(&path).unwrap(), events);
    }
}

fn sizes() -> impl Strategy<Value = Sizes> {
    (prop_oneof![1..20u16, 20..300u16], 1..20_000usize)
        .prop_map(|(batch_rows, group_bytes)| Sizes { batch_rows, group_bytes })
}

#[test]
fn a_stream_of_many_groups_and_every_kind_reads_back_equal() {
    let (_folder, path) = place();
    let events = sample(999);
    let mut batch = Batch::default();
    events.iter().for_each(|event| batch.push(event));
    let kinds: BTreeSet<_> = (0..batch.rows).filter_map(|row| batch.kind.get(row)).collect();
    assert_eq!(Vec::from_iter(kinds), Kind::ALL);
    let events: Vec<_> = events.iter().cycle().take(70_000).cloned().collect();
    write(&path, header(Trace::Full), Sizes { group_bytes: 200_000, ..Sizes::default() }, &events);
    assert!(as_parquet(&path).num_row_groups() > 2);
    assert!(read(&path).unwrap() == events);
}

#[test]
fn a_trace_of_trades_drops_only_observations() {
    let (_folder, path) = place();
    let mut events = sample(200);
    write(&path, header(Trace::Trades), Sizes::default(), &events);
    events.retain(
        |event| !matches!(&event.kind, EventKind::Decision(made) if made.outcome == Outcome::Observed),
    );
    assert!(events.len() < 200);
    assert_eq!(read(&path).unwrap(), events);
}

#[test]
fn long_words_end_a_batch_early() {
    let (_folder, path) = place();
    let events: Vec<_> = iter::repeat_n(purchase(&"so ".repeat(200_000)), 4).collect();
    write(&path, header(Trace::Full), Sizes { group_bytes: 1, ..Sizes::default() }, &events);
    assert_eq!(as_parquet(&path).num_row_groups(), 2);
    assert!(read(&path).unwrap() == events);
}

#[test]
fn a_row_makes_sense_without_our_reader() {
    let (_folder, path) = place();
    write(&path, header(Trace::Full), Sizes::default(), &[purchase("It is rising")]);
    let row = as_parquet(&path).into_iter().next().unwrap().unwrap();
    let cells = row.get_column_iter().filter(|(_, cell)| **cell != Field::Null);
    let cells: Vec<_> = cells.map(|(name, cell)| format!("{name}={cell}")).collect();
    let expected = r#"time=612 kind="decision" vault="pilot/3" cohort="pilot" agent="llm" number=2 polled_at=600
        funded=true able=true moving=false tool="buy_token" token="WAFFLE" spend_pct=75.0 outcome="settled"
        reason="cut_to_max_trade" order_side="buy" order_token="WAFFLE" order_in_wei="2000000000000000000"
        order_quote_wei="9000000000000000000" order_cut="cut_to_max_trade" eth=2.0 eth_wei="2000000000000000000"
        tokens=8.0 token_wei="8000000000000000000" fee_eth=0.75 hook_fee_wei="500000000000000000"
        pool_fee_wei="250000000000000000" price_eth=0.25 sqrt_price_x96="158456325028528675187087900672"
        reasoning="It is rising" recovered=false"#;
    assert_eq!(cells.join(" "), expected.split_whitespace().collect::<Vec<_>>().join(" "));
}

#[test]
fn tools_and_outcomes_are_named_as_everywhere_else() {
    let mut batch = Batch::default();
    for (row, event) in (0..).zip(&sample(200)) {
        batch.push(event);
        if let EventKind::Decision(decision) = &event.kind {
            assert_eq!(batch.tool.get(row).map(Tool::name), decision.action.tool());
            assert_eq!(batch.outcome.get(row).map(OutcomeName::name), Some(decision.outcome.name()));
        }
    }
}

#[test]
fn the_manual_names_every_column_and_kind() {
    let manual = include_str!("../../../../../docs/reference/formats.md");
    let columns: Vec<_> = Batch::default().columns().iter().map(|column| column.name()).collect();
    for name in Kind::ALL.iter().map(|kind| kind.name()).chain(columns) {
        assert!(manual.contains(&format!("`{name}`")), "docs/reference/formats.md lacks `{name}`");
    }
}

fn purchase(reasoning: &str) -> Event {
    let (side, token, eth) = (Side::Buy, TokenId(1), Wei::whole(2));
    let order =
        Order { side, token, amount_in: eth.0, quoted_out: Tokens::whole(9).0, cut: Some(Cut::MaxTrade) };
    let fill = Fill {
        eth,
        tokens: Tokens::whole(8),
        hook_fee: Wei(eth.0 / 4),
        pool_fee: Wei(eth.0 / 8),
        price_after: SqrtPrice((2u128 << 96).try_into().unwrap()),
    };
    let decision = Decision {
        vault: VaultId(15),
        number: 2,
        polled_at: Time(600),
        situation: Situation { funded: true, able: true, moving: false },
        action: Action::Trade(Trade::new(side, token, 75.0)),
        words: Some(Box::new(Words { reasoning: Some(reasoning.to_owned()), ..Words::default() })),
        obedience: None,
        hook_error: None,
        outcome: Outcome::Settled(order, fill),
    };
    Event { time: Time(612), kind: EventKind::Decision(decision) }
}
