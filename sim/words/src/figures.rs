//! Numbers as people read them.

/// What stands for a `null`.
pub const NO_VALUE: &str = "n/a";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// From 0 to 1. It is shown in percent, and a difference in points.
    Share,
    /// A multiple of what was put in.
    Times,
    Eth,
    Hours,
    Plain,
}

impl Unit {
    pub fn value(self, value: impl Into<Option<f64>>) -> String {
        let [shown] = self.values([value.into()]);
        shown
    }

    /// To the same number of decimals, so that they can be compared at a glance.
    pub fn values<const N: usize>(self, values: [Option<f64>; N]) -> [String; N] {
        let decimals = self.decimals(values.into_iter().flatten());
        let shown = |value: f64| match self {
            Self::Share => format!("{}%", near(value * 100.0, 100.0, decimals)),
            Self::Times => format!("{}×", near(value, 1.0, decimals)),
            _ => fixed(value, decimals) + self.suffix(),
        };
        values.map(|value| value.map_or(NO_VALUE.to_owned(), shown))
    }

    /// With its sign and its unit.
    pub fn difference(self, difference: impl Into<Option<f64>>) -> String {
        self.estimate(difference.into(), None).0
    }

    /// A difference without its sign.
    pub fn gap(self, difference: f64) -> String {
        fixed(self.scaled(difference).abs(), self.decimals([difference])) + self.suffix()
    }

    /// Of a difference.
    pub fn interval(self, ends: [f64; 2]) -> String {
        self.estimate(None, Some(ends)).1
    }

    /// A difference and its interval, to the same number of decimals. The second is empty without an interval.
    pub fn estimate(self, difference: Option<f64>, interval: Option<[f64; 2]>) -> (String, String) {
        let decimals = self.decimals(interval.into_iter().flatten().chain(difference));
        let signed =
            |by: f64| format!("{}{}", if by > 0.0 { "+" } else { "" }, fixed(self.scaled(by), decimals));
        (
            difference.map_or(NO_VALUE.to_owned(), |by| signed(by) + self.suffix()),
            interval.map_or(String::new(), |[low, high]| {
                format!("{} to {}{}", signed(low), signed(high), self.suffix())
            }),
        )
    }

    /// Of values.
    pub fn range(self, ends: [f64; 2]) -> String {
        self.values(ends.map(Some)).join(" to ")
    }

    /// For an axis, whose title names the unit. Ticks are round, so no digit is dropped.
    pub fn tick(self, value: f64) -> String {
        let scaled = self.scaled(value);
        let digits = match scaled.abs() {
            1e6.. => format!("{}M", trimmed(scaled / 1e6, 3)),
            1e4.. => format!("{}k", trimmed(scaled / 1e3, 3)),
            _ => trimmed(scaled, 8),
        };
        match self {
            Self::Share => digits + "%",
            Self::Times => digits + "×",
            _ => digits,
        }
    }

    /// A share has one, and anything else enough for three figures of the largest value. Counts have none.
    fn decimals(self, values: impl IntoIterator<Item = f64>) -> usize {
        let values = Vec::from_iter(values.into_iter().map(|value| self.scaled(value).abs()));
        let largest = values.iter().copied().fold(0.0, f64::max);
        match self {
            Self::Share if largest == 0.0 || largest >= 0.1 => 1,
            Self::Share => decimals(largest) - 1,
            Self::Times if largest >= 0.001 => 3,
            Self::Plain if values.iter().all(|value| value.fract() == 0.0) => 0,
            _ => decimals(largest),
        }
    }

    fn scaled(self, value: f64) -> f64 {
        if self == Self::Share { value * 100.0 } else { value }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Share => "\u{a0}points",
            Self::Times => "×",
            Self::Eth => "\u{a0}ETH",
            Self::Hours => "\u{a0}h",
            Self::Plain => "",
        }
    }
}

/// Three significant figures, or all the whole ones. Only a true zero reads 0.
pub fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        999.5.. => format!("{}{}", if value < 0.0 { "−" } else { "" }, grouped(value.abs().round() as u64)),
        size if size.fract() == 0.0 => trimmed(value, 0),
        _ => format!("{value:.*}", decimals(value)).replace('-', "−"),
    }
}

/// A change of price, such as `+12.0%`.
pub fn change(share: f64) -> String {
    Unit::Share.difference(share).replace(Unit::Share.suffix(), "%")
}

/// `1 seed`, `3,505 vaults`.
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn p_value(p: Option<f64>) -> String {
    p.map_or(NO_VALUE.to_owned(), |p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") })
}

/// With the signs that a keyboard has, for a terminal or a stored result.
pub fn typed(text: &str) -> String {
    text.replace('\u{a0}', " ").replace('−', "-").replace('×', "x")
}

/// With an ellipsis if it is longer than `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}

/// With enough decimals that a value close to `landmark` does not read as it: 99.97% is not "all".
fn near(value: f64, landmark: f64, usual: usize) -> String {
    let gap = (value - landmark).abs();
    fixed(value, if gap == 0.0 { usual } else { usual.max(decimals(gap).saturating_sub(2).min(8)) })
}

/// Only a true zero reads as one: a value that would round to it gets more decimals.
fn fixed(value: f64, usual: usize) -> String {
    let (sign, size) = (if value < 0.0 { "−" } else { "" }, value.abs());
    match size {
        999.5.. => format!("{sign}{}", grouped(size.round() as u64)),
        _ if size == 0.0 || 2.0 * size >= 0.1_f64.powi(usual as i32) => format!("{sign}{size:.usual$}"),
        _ => format!("{sign}{size:.*}", decimals(size) - 2),
    }
}

/// For three significant figures.
fn decimals(value: f64) -> usize {
    if value == 0.0 { 0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 20.0) as usize }
}

fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{:.decimals$}", value.abs());
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    format!("{}{text}", if value < 0.0 && text != "0" { "−" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_size_and_sign() {
        let shown = [0.0, 0.96214, -0.00002, 12.0, 123.456, 999.7, -1_010_400.4].map(number);
        assert_eq!(shown, ["0", "0.962", "−0.0000200", "12", "123", "1,000", "−1,010,400"]);
    }

    #[test]
    fn nearly_all_and_nearly_even_do_not_read_as_exact() {
        assert_eq!(
            [0.9621, 0.99997, 1.0].map(|share| Unit::Share.value(share)),
            ["96.2%", "99.997%", "100.0%"]
        );
        assert_eq!(
            [0.9712, 0.99998, 1.0].map(|times| Unit::Times.value(times)),
            ["0.971×", "0.99998×", "1.000×"]
        );
    }

    #[test]
    fn shares_differ_by_points_and_null_is_not_zero() {
        assert_eq!(Unit::Share.interval([-0.0012, 0.025]), "−0.1 to +2.5\u{a0}points");
        assert_eq!(Unit::Share.interval([0.00002, 0.12]), "+0.002 to +12.0\u{a0}points");
        assert_eq!(Unit::Plain.values([Some(12.0), Some(3.25)]), ["12.0", "3.2"]);
        assert_eq!(Unit::Plain.values([Some(1523.0), Some(3.0)]), ["1,523", "3"]);
        assert_eq!(Unit::Eth.value(None), NO_VALUE);
    }
}
