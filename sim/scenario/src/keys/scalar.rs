//! The kinds of single value.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use prelaunch_core::{Share, Span, Time, TokenId, Tokens, Wei};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{Kind, Setting, Shape, grouped};
use crate::error::Result;
use crate::limits;
use crate::read::Item;

pub(crate) fn text() -> Kind<String> {
    Kind::new(|| Shape::Text("text".to_owned()), |item| item.string(), shown)
}

/// Text that is not blank.
pub(crate) fn filled_text() -> Kind<String> {
    text().read_with(|item| item.filled_string())
}

/// A file that can be read, as an absolute path.
pub(crate) fn file() -> Kind<PathBuf> {
    Kind::new(Shape::path, |item| item.file(), |path, tokens| shown(&path.display(), tokens))
}

pub(crate) fn switch() -> Kind<bool> {
    let read = |item: &Item| item.keyword(&[true, false], |on| if on { "true" } else { "false" });
    Kind::new(|| Shape::Switch, read, |&on, _| on.into())
}

/// One of `all`, by its name in any letter case.
pub(crate) fn keyword<T: Setting + Copy>(all: &'static [T], name: fn(T) -> &'static str) -> Kind<T> {
    Kind::new(
        move || Shape::Keyword(all.iter().copied().map(name).collect()),
        move |item| item.keyword(all, name),
        move |&choice, _| name(choice).into(),
    )
}

/// The symbol of one of the market's tokens.
pub(crate) fn token() -> Kind<TokenId> {
    Kind::new(
        || Shape::Text("a token's symbol".to_owned()),
        |item| item.token_named(item.text()?).map_err(|error| error.at(&item.node.origin)),
        |id, tokens| tokens[id.index()].symbol.as_str().into(),
    )
}

pub(crate) fn whole<T>(range: RangeInclusive<T>) -> Kind<T>
where
    T: Setting + TryFrom<u128> + PartialOrd + Display + Serialize,
{
    ranged(Shape::Number, "a whole number", range, |item, range| item.whole(range), |value| json!(value))
}

pub(crate) fn number(range: RangeInclusive<f64>) -> Kind<f64> {
    ranged(Shape::Number, "a number", range, |item, range| item.float(range), |&value| value.into())
}

/// The spread of a log-normal draw.
pub(crate) fn sigma() -> Kind<f64> {
    number(0.0..=limits::SIGMA)
}

pub(crate) fn percentage(range: RangeInclusive<Share>) -> Kind<Share> {
    ranged(
        Shape::Percentage,
        "a percentage",
        range,
        |item, range| item.share(range),
        |share| shown(share, &[]),
    )
}

pub(crate) fn any_percentage() -> Kind<Share> {
    percentage(Share::ZERO..=Share::ALL)
}

pub(crate) fn eth(least: Wei) -> Kind<Wei> {
    Kind::new(
        move || Shape::Number(at_least("an amount of ETH", least)),
        move |item| item.eth(least),
        |eth, _| amount(eth.0),
    )
}

pub(crate) fn token_amount(least: Tokens) -> Kind<Tokens> {
    Kind::new(
        move || Shape::Number(at_least("a number of tokens", least)),
        move |item| item.tokens(least),
        |tokens, _| amount(tokens.0),
    )
}

/// A length of time.
pub(crate) fn span(least: Span) -> Kind<Span> {
    Kind::new(
        move || Shape::Time(at_least("a time", least)),
        move |item| item.span(least..=limits::TIME),
        shown,
    )
}

pub(crate) fn span_in(range: RangeInclusive<Span>) -> Kind<Span> {
    ranged(Shape::Time, "a time", range, |item, range| item.span(range), |span| shown(span, &[]))
}

/// A point in time, counted from the start of the run.
pub(crate) fn time() -> Kind<Time> {
    Kind::new(|| Shape::Time("a time".to_owned()), |item| item.time(), shown)
}

/// As [`time`], with a warning if the run ends before it.
pub(crate) fn time_in_run() -> Kind<Time> {
    time().then(|item, time| {
        item.warn_if_late(time);
        Ok(time)
    })
}

fn ranged<T: Setting + Display>(
    shape: fn(String) -> Shape,
    noun: &'static str,
    range: RangeInclusive<T>,
    read: fn(&Item, RangeInclusive<T>) -> Result<T>,
    write: fn(&T) -> Json,
) -> Kind<T> {
    let (least, most) = range.clone().into_inner();
    Kind::new(
        move || shape(format!("{noun} from {} to {}", grouped(&least), grouped(&most))),
        move |item| read(item, range.clone()),
        move |value, _| write(value),
    )
}

/// The upper limits that all times and amounts share are on the page of limits, and not beside each key.
fn at_least<T: Display + Default + PartialEq>(noun: &str, least: T) -> String {
    if least == T::default() { noun.to_owned() } else { format!("{noun}, at least {least}") }
}

fn shown<T: Display>(value: &T, _: &[crate::Token]) -> Json {
    value.to_string().into()
}

/// From the smallest unit. One with a fraction goes in quotes, so that no other reader rounds it.
fn amount(units: u128) -> Json {
    let text = Wei(units).to_string();
    text.parse::<i64>().map_or_else(|_| text.into(), Json::from)
}
