//! The two tables of sliders: a cohort's, and that of an owner's action.

use prelaunch_core::{Level, Slider};
use serde_json::json;

use crate::error::Result;
use crate::keys::{Key, Kind, Setting, each_of, list, number, whole};
use crate::limits;
use crate::read::Item;

/// For each of `Slider::ALL`, the weights of levels 1 to 5.
pub(super) fn weights() -> Kind<[[f64; 5]; 5]> {
    for_each_slider(level_or_weights().or(only(Level::MIDDLE)))
}

/// A new level for some of `Slider::ALL`.
pub(super) fn levels() -> Kind<[Option<Level>; 5]> {
    for_each_slider(level().optional()).called("a level from 1 to 5 for each slider").then(|item, levels| {
        if levels == [None; 5] { Err(item.error("must set at least one slider")) } else { Ok(levels) }
    })
}

fn help(slider: Slider) -> &'static str {
    match slider {
        Slider::TradingActivity => "How often the vault should trade.",
        Slider::AssetRisk => "How risky its tokens may be.",
        Slider::TradeSize => "How large its trades should be.",
        Slider::HoldingStyle => "How long it should hold a token.",
        Slider::Diversification => "How widely it should spread its holdings.",
    }
}

fn for_each_slider<T: Setting + Copy>(key: Key<T>) -> Kind<[T; 5]> {
    let keys = Slider::ALL.iter().map(|&slider| key.clone().declared(slider.name(), help(slider)));
    each_of(keys).map(|_, values| Ok(std::array::from_fn(|at| values[at])), |values| values.to_vec())
}

fn level() -> Kind<Level> {
    whole(1..=Level::ALL.len()).map(|_, level| Ok(Level::ALL[level - 1]), |level| level.index() + 1)
}

fn level_or_weights() -> Kind<[f64; 5]> {
    let (level, weights) = (level(), list(number(0.0..=limits::WEIGHT), usize::MAX));
    let described = weights.clone();
    Kind::new(
        move || described.shape().called("a level from 1 to 5, or five weights"),
        move |item| if item.is_list() { five(item, weights.read(item)?) } else { level.read(item).map(only) },
        |weights, _| match Level::ALL.into_iter().find(|&level| only(level) == *weights) {
            Some(level) => json!(level),
            None => json!(weights),
        },
    )
}

fn five(list: &Item, weights: Vec<f64>) -> Result<[f64; 5]> {
    weights.try_into().ok().filter(|weights| *weights != [0.0; 5]).ok_or_else(|| {
        list.error("must be a level from 1 to 5, or five weights that are not all zero")
            .help("for example 3, or [1, 2, 4, 2, 1]")
    })
}

/// The weights that always give this level.
fn only(level: Level) -> [f64; 5] {
    Level::ALL.map(|other| f64::from(other == level))
}
