//! `[harvest]`.

use prelaunch_core::{Span, Time};

use crate::error::Result;
use crate::keys::{Kind, list, nested, span, table, time, whole};
use crate::limits;
use crate::read::Item;

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct HarvestPlan {}

    static HARVEST: HarvestKeys = {
        /// The times of the harvests, in rising order. A harvest at or after the end of the run is announced to
        /// the agents, and never happens.
        pub at: Vec<Time> =
            list(time(), limits::HARVESTS).read_with(rising).called("a list of times").or(Vec::new());
        /// How long it takes to spend the harvested ETH. It may be `"0s"`.
        pub buyback: Span = span(Span::ZERO).or(Span::HOUR);
        /// The number of equal buys in which that ETH is spent. They are evenly spaced, and the last is at the end
        /// of `buyback`.
        pub slices: u32 = whole(1..=limits::SLICES).or(12);
    };
}

pub(super) fn kind() -> Kind<HarvestPlan> {
    nested(&HARVEST, HarvestPlan::from_table)
}

fn rising(list: &Item) -> Result<Vec<Time>> {
    let mut at: Vec<Time> = Vec::new();
    for item in list.list(limits::HARVESTS)? {
        let time = item.time()?;
        if let Some(last) = at.last().filter(|&&last| last >= time) {
            return Err(item
                .error(format!("is not later than the harvest before it, at {last}"))
                .help("list each time once, in order, counted from the start of the run"));
        }
        item.warn_if_late(time);
        at.push(time);
    }
    Ok(at)
}
