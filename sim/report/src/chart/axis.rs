//! A range of values, and the round numbers that label it.

use prelaunch_core::{Level, Span, Time};
use prelaunch_words::figures::{Unit, shortened};
use prelaunch_words::glossary::Term;
use serde::Serialize;

/// More would collide on a phone.
const MOST_GAPS: f64 = 4.0;
const MOST_TIME_GAPS: u32 = 7;
/// Side by side under the narrowest chart.
const LABEL_CHARS: usize = 32;

#[derive(Clone, Serialize)]
pub struct Axis {
    title: String,
    ticks: Vec<Tick>,
    #[serde(skip)]
    range: [f64; 2],
}

#[derive(Clone, Serialize)]
struct Tick {
    at: f64,
    text: String,
    /// Its line is drawn darker.
    zero: bool,
}

impl Axis {
    /// From one round number to another, with all of `values` inside.
    pub fn around(title: impl Into<String>, unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        Self::round(title.into(), values, 0.0, |value| unit.tick(value))
    }

    /// For values of a metric, and titled with its name.
    pub fn of(term: Term, values: impl IntoIterator<Item = f64>) -> Self {
        let unit = match term.unit {
            Unit::Eth => ", in ETH",
            Unit::Hours => ", in hours",
            Unit::Times => ", where 1 is break-even",
            Unit::Share | Unit::Plain => "",
        };
        Self::around(term.title() + unit, term.unit, values)
    }

    /// From zero, with whole numbers for ticks.
    pub fn counting(title: impl Into<String>, most: f64) -> Self {
        Self::round(title.into(), [0.0, most.max(1.0)], 1.0, |value| Unit::Plain.tick(value))
    }

    /// Up and down from zero on one scale, and labelled without signs.
    pub fn two_sided([up, down]: [f64; 2]) -> Self {
        // The shorter side keeps room for its label.
        let least = if up.max(down) > 0.0 { up.max(down) * 0.3 } else { 1.0 };
        let [up, down] = [up, down]
            .map(|most| round_up(most.max(least), &[1.0, 1.2, 1.6, 2.0, 2.4, 3.0, 4.0, 5.0, 6.0, 8.0]));
        Self::with_ticks(
            "",
            [-down, up],
            [-down, 0.0, up].map(|value| (value, Unit::Plain.tick(value.abs()))),
        )
    }

    /// From exactly one end to the other, with round ticks between them.
    pub fn between(title: &str, unit: Unit, [low, high]: [f64; 2]) -> Self {
        let step = round_up((high - low) / (MOST_GAPS + 2.0), &[1.0, 2.0, 5.0]);
        let ticks = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        Self::with_ticks(
            title,
            [low, high],
            ticks.map(|at| at as f64 * step).map(|value| (value, unit.tick(value))),
        )
    }

    /// In seconds, from the start of a run.
    pub fn time(end: Time) -> Self {
        let (unit, title, steps): (_, _, &[u32]) = match Span(end.0) {
            span if span > Span::days(3) => (Span::DAY, "Days", &[1, 2, 3, 7, 14, 30, 60, 180, 365, 3650]),
            span if span > Span::hours(2) => (Span::HOUR, "Hours", &[1, 2, 3, 6, 12]),
            _ => (Span::MINUTE, "Minutes", &[1, 2, 5, 10, 15, 30]),
        };
        let whole = end.0 / unit.0;
        let step = steps.iter().copied().find(|step| whole / step <= MOST_TIME_GAPS).unwrap_or(whole);
        let ticks = (0..=whole).step_by(step as usize).map(|at| (f64::from(at * unit.0), at.to_string()));
        Self::with_ticks(format!("{title} since the start"), [0.0, end.0.into()], ticks)
    }

    /// The first is at 0, the next at 1, and so on. Names are cut to fit.
    pub fn categories(title: impl Into<String>, names: impl ExactSizeIterator<Item = String>) -> Self {
        let (count, room) = (names.len(), LABEL_CHARS / names.len().max(1));
        Self::discrete(title.into(), count, names.map(|name| shortened(&name, room)).enumerate())
    }

    /// Whether [`Self::categories`] has room for these in full.
    pub fn can_name(names: &[String]) -> bool {
        names.iter().all(|name| name.chars().count() <= LABEL_CHARS / names.len())
    }

    /// As [`Self::categories`], labelled from 1.
    pub fn numbered(title: String, count: usize) -> Self {
        let labelled = (0..count).step_by(count.div_ceil(MOST_TIME_GAPS as usize).max(1));
        Self::discrete(title, count, labelled.map(|at| (at, (at + 1).to_string())))
    }

    /// Of a slider.
    pub fn levels() -> Self {
        Self::numbered("Level".to_owned(), Level::ALL.len())
    }

    /// From 0 to 100.
    pub fn place(&self, value: f64) -> f64 {
        let [low, high] = self.range;
        hundredths((100.0 * (value - low) / (high - low)).clamp(0.0, 100.0))
    }

    fn discrete(title: String, count: usize, labels: impl Iterator<Item = (usize, String)>) -> Self {
        let mut axis =
            Self::with_ticks(title, [-0.5, count as f64 - 0.5], labels.map(|(at, text)| (at as f64, text)));
        axis.ticks.iter_mut().for_each(|tick| tick.zero = false);
        axis
    }

    fn round(
        title: String,
        values: impl IntoIterator<Item = f64>,
        least_step: f64,
        text: impl Fn(f64) -> String,
    ) -> Self {
        let extremes =
            values.into_iter().map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = match extremes.unwrap_or_default() {
            [low, high] if high - low > 1e-6 * high.abs().max(1e-3) => [low, high],
            [0.0, _] => [0.0, 0.01],
            [flat, _] => [-1.0, 1.0].map(|side| flat + side * (flat.abs() * 0.01).max(1e-4)),
        };
        let step = round_up((high - low) / MOST_GAPS, &[1.0, 2.0, 5.0]).max(least_step);
        let [first, last] = [(low / step + 1e-9).floor(), (high / step - 1e-9).ceil()];
        let ticks = (first as i64..=last as i64).map(|at| at as f64 * step).map(|value| (value, text(value)));
        Self::with_ticks(title, [first * step, last * step], ticks)
    }

    fn with_ticks(
        title: impl Into<String>,
        range: [f64; 2],
        ticks: impl IntoIterator<Item = (f64, String)>,
    ) -> Self {
        let mut axis = Self { title: title.into(), ticks: Vec::new(), range };
        let tick = |(value, text)| Tick { at: axis.place(value), text, zero: value == 0.0 };
        axis.ticks = ticks.into_iter().map(tick).collect();
        axis
    }
}

pub fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

/// To one of `digits` times a power of ten.
fn round_up(value: f64, digits: &[f64]) -> f64 {
    let power = 10_f64.powi(value.log10().floor() as i32);
    digits
        .iter()
        .map(|digit| digit * power)
        .find(|&round| round >= value * (1.0 - 1e-9))
        .unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|tick| tick.text.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(&Axis::around("", Unit::Share, [-0.03, 0.12])), ["−5%", "0%", "5%", "10%", "15%"]);
        assert_eq!(labels(&Axis::counting("", 1.0)), ["0", "1"]);
        assert_eq!(labels(&Axis::two_sided([27.0, 1.0])), ["10", "0", "30"]);
        assert_eq!(labels(&Axis::time(Time(21 * 86_400))), ["0", "3", "6", "9", "12", "15", "18", "21"]);
    }

    #[test]
    fn flat_or_absent_values_still_give_a_range() {
        for values in [vec![], vec![0.0], vec![-7.0, -7.0], vec![1e-30], vec![1e15, 1e15 + 1.0]] {
            let axis = Axis::around("", Unit::Plain, values.clone());
            assert!((2..=7).contains(&axis.ticks.len()), "{values:?}");
            assert!(axis.ticks.is_sorted_by(|a, b| a.at < b.at), "{values:?}");
        }
    }
}
