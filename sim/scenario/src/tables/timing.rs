//! `[timing]`.

use std::ops::RangeInclusive;

use prelaunch_core::{Draws, Span};

use crate::error::Result;
use crate::keys::{Kind, Table, list, nested, span, span_in, table};

table! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Timing {
        /// The inference delay is uniform from `delay_min` to `delay_max`, and at least a second.
        pub delay_min: Span,
        pub delay_max: Span,
        /// What each level of `holding_style` means by a minimum hold.
        pub min_hold: [Span; 5],
    }

    static TIMING: TimingKeys = {
        /// The time between blocks.
        pub block: Span = up_to_a_day().or(Span(2));
        /// The delay from a poll to the agent's answer. Give a range to have each delay drawn uniformly from it.
        inference: RangeInclusive<Span> = range("delay").or(Span(13)..=Span(53))
            => |timing| timing.delay_min..=timing.delay_max;
        /// The shortest time for which an agent should hold a token, at each level of the `holding_style` slider.
        /// Agents are told it, but no guard enforces it.
        min_hold: [Span; 5] = five_times().or([30, 120, 360, 1440, 4320].map(Span::minutes))
            => |timing| timing.min_hold;
    };
}

impl Timing {
    /// From a poll to the arrival of its answer. It is the first of that decision's draws for `Purpose::Timing`.
    #[inline]
    pub fn delay(&self, draws: &mut Draws) -> Span {
        Span(draws.between(self.delay_min.0, self.delay_max.0))
    }

    /// No decision takes longer from its poll to its end: the longest delay, and then the wait for a block.
    pub fn longest_flight(&self) -> Span {
        Span(self.delay_max.0.saturating_add(self.block.0))
    }
}

pub(super) fn kind() -> Kind<Timing> {
    nested(&TIMING, read)
}

/// A fault in `block` is reported after those in the other two keys.
fn read(table: &Table) -> Result<Timing> {
    let (delay_min, delay_max) = table.read(&TIMING.inference)?.into_inner();
    Timing::from_table(table, delay_min, delay_max, table.read(&TIMING.min_hold)?)
}

/// One time, or the two ends of a range. `what` names such a time in messages.
pub(super) fn range(what: &'static str) -> Kind<RangeInclusive<Span>> {
    let times =
        list(up_to_a_day(), usize::MAX).called("one time, or the shortest and the longest, from 1s to 1d");
    times.map(
        move |item, times| match times[..] {
            [only] => Ok(only..=only),
            [min, max] if min <= max => Ok(min..=max),
            _ => Err(item
                .error(format!("must be one {what}, or the shortest and then the longest"))
                .help("for example [\"13s\", \"53s\"]")),
        },
        |range| vec![*range.start(), *range.end()],
    )
}

fn up_to_a_day() -> Kind<Span> {
    span_in(Span(1)..=Span::DAY)
}

fn five_times() -> Kind<[Span; 5]> {
    list(span(Span::ZERO), usize::MAX).called("a list of five times").map(
        |item, times| {
            times.try_into().map_err(|_| {
                item.error("must be five times, one for each level of `holding_style`")
                    .help("for example [\"30m\", \"2h\", \"6h\", \"1d\", \"3d\"]")
            })
        },
        |times: &[Span; 5]| times.to_vec(),
    )
}
