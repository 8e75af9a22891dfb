//! `[cohort.NAME.owners]`: what a cohort's owners do. By default they join at the start and never act again.

use prelaunch_core::{Share, Span, Time};

use super::owner_action;
use crate::error::Result;
use crate::keys::{Key, Kind, Table, any_percentage, list, nested, number, sigma, span, table, time};
use crate::{TimedOwnerAction, limits};

table! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Owners {
        /// In time order.
        pub actions: Vec<TimedOwnerAction>,
    }

    static OWNERS: OwnersKeys = {
        /// When the owners join. Give one time, or waves such as `{ from = "0s", to = "1h" }`. An owner picks a
        /// wave by its weight, and then a time in it, uniformly.
        pub join: Vec<Wave> = list(wave(), limits::STEPS).or(Vec::new()).unset("at the start");
        /// How long an owner stays, from joining to closing the vault. Give one time for all of them, or a table to
        /// have each stay drawn from a log-normal distribution.
        pub stay: Option<Stay> = stay().optional().unset("to the end");
        /// Makes owners deposit more at random times. Its `size` is a share of the owner's first deposit.
        pub top_up: Option<Recurring> = nested(&RECURRING, Recurring::from_table).optional();
        /// Makes owners take ETH out at random times. Its `size` is a share of the vault's ETH at the time.
        pub withdraw: Option<Recurring> = nested(&RECURRING, Recurring::from_table).optional();
        /// Makes owners stop their agents for a while, at random times.
        pub pause: Option<PauseHabit> = nested(&PAUSE, PauseHabit::from_table).optional();
        /// The mean time between an owner's changes to the sliders. Each change draws one slider again from the
        /// cohort's weights.
        pub change_sliders_every: Option<Span> = mean_gap().optional();
        /// What owners do at fixed times.
        actions: Vec<TimedOwnerAction> = owner_action::kind().or(Vec::new()) => |owners| owners.actions.clone();
    };
}

table! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Wave {}

    static WAVE: WaveKeys = {
        /// When the wave starts.
        pub from: Time = time().or(Time::START);
        /// When the wave ends.
        to: Option<Time> = time().optional().unset("its start") => |wave| Some(wave.to);
        pub to: Time = from end_of_wave;
        /// How likely an owner is to pick this wave, relative to the others.
        pub weight: f64 = number(0.0..=limits::WEIGHT).above_zero().called("a number above zero").or(1.0);
    };
}

table! {
    /// A log-normal time from joining to closing.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Stay {}

    static STAY: StayKeys = {
        /// The median of the stays.
        pub median: Span = span(Span(1)).required("\"5d\"");
        /// How widely the stays are spread: the standard deviation of their logarithm.
        pub sigma: f64 = sigma().or(0.0);
        /// For this long before it closes, the vault is told to sell everything. With zero it closes as it stands.
        pub wind_down: Span = span(Span::ZERO).or(Span::ZERO);
    };
}

table! {
    /// Happens at random, with a mean gap of `every`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Recurring {}

    static RECURRING: RecurringKeys = {
        /// The mean time between an owner's deposits, or between withdrawals.
        pub every: Span = every();
        /// The size of each deposit or withdrawal.
        pub size: Share = any_percentage().above_zero().required("\"50%\"");
    };
}

table! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct PauseHabit {}

    static PAUSE: PauseKeys = {
        /// The mean time for which the agent runs before a pause.
        pub every: Span = every();
        /// The mean length of a pause.
        pub lasts: Span = span(Span(1)).required("\"6h\"");
    };
}

/// A fault in `actions` is reported before any other.
pub(super) fn kind() -> Kind<Owners> {
    nested(&OWNERS, |table| Owners::from_table(table, table.read(&OWNERS.actions)?))
}

fn wave() -> Kind<Wave> {
    let at_once = |at| Ok(Wave { from: at, to: at, weight: Table::empty().read(&WAVE.weight)? });
    nested(&WAVE, Wave::from_table).or_short(time(), at_once).then(|item, wave| {
        item.get("from").as_ref().unwrap_or(item).warn_if_late(wave.from);
        Ok(wave)
    })
}

fn end_of_wave(table: &Table) -> Result<Time> {
    let from = table.read(&WAVE.from)?;
    let to = table.read(&WAVE.to)?.unwrap_or(from);
    if to < from {
        return Err(table
            .error(&["to"], "ends before it starts")
            .help("both times count from the start of the run"));
    }
    Ok(to)
}

fn stay() -> Kind<Stay> {
    let exactly = |median| Ok(Stay { median, sigma: 0.0, wind_down: Span::ZERO });
    nested(&STAY, Stay::from_table).or_short(span(Span(1)), exactly)
}

fn every() -> Key<Span> {
    mean_gap().required("\"3d\"")
}

fn mean_gap() -> Kind<Span> {
    span(Span::MINUTE)
}
