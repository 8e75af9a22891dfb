//! What one entry gives, shown on a table that no scenario has.

use std::path::Path;

use prelaunch_core::{Span, Wei};
use serde_json::json;

use super::{Unset, eth, grouped, nested, span, table, whole};
use crate::error::Result;
use crate::read::Item;
use crate::source;

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub(crate) struct Bot {}

    static BOT: BotKeys = {
        /// How many there are.
        pub count: u32 = whole(1..=9).or(1);
        /// What each pays
        /// for gas.
        pub gas_eth: Wei = eth(Wei::ZERO).or(Wei::ZERO).omit_default();
        /// When it rests.
        pub rest: Rest = nested(&REST, Rest::from_table).or_empty().omit_default();
    };
}

table! {
    #[derive(Clone, Debug, PartialEq)]
    pub(crate) struct Rest {}

    static REST: RestKeys = {
        /// For how long.
        pub lasts: Span = span(Span(1)).or(Span::HOUR);
    };
}

fn read(text: &str) -> Result<Bot> {
    Bot::from_table(&BOT.open(&Item::root(&source::from_text(text, Path::new(""))?))?)
}

#[test]
fn a_key_can_be_left_out_of_the_resolved_text_while_it_has_its_default() {
    let written = |text| BOT.write(&read(text).unwrap(), &[]);
    let defaults = json!({ "count": 1, "gas_eth": null, "rest": null });
    assert_eq!(written(""), defaults);
    assert_eq!(written("gas_eth = 0.0\nrest.lasts = '60m'"), defaults);
    assert_eq!(
        written("gas_eth = 0.5\nrest.lasts = '2h'"),
        json!({ "count": 1, "gas_eth": "0.5", "rest": { "lasts": "2h" } })
    );
}

#[test]
fn an_entry_gives_the_messages() {
    let message = |text| read(text).unwrap_err().to_string();
    assert!(message("count = 10").contains("`count` must be from 1 to 9"));
    assert!(message("colour = 1").contains("choose from `count`, `gas_eth`, `rest`"));
}

#[test]
fn an_entry_gives_the_documentation() {
    let key = &BOT.about()[1];
    assert_eq!((key.name, key.help), ("gas_eth", "What each pays for gas."));
    assert_eq!(key.shape.words(), "an amount of ETH");
    assert!(matches!(&key.unset, Unset::Value(default) if *default == 0));
}

#[test]
fn long_numbers_are_grouped_in_thousands() {
    let shown = ["2048", "50000", "150000000", "1000000000", "0.00001"].map(grouped);
    assert_eq!(shown, ["2048", "50_000", "150_000_000", "1_000_000_000", "0.00001"]);
}
