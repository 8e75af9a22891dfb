//! Simulated time, in whole seconds.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// Seconds since the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub u32);

/// A length of simulated time, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span(pub u32);

impl Time {
    pub const START: Self = Self(0);
    /// Later than anything in any run.
    pub const NEVER: Self = Self(u32::MAX);

    /// The time `span` earlier, or the start.
    #[inline]
    pub fn back(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0))
    }

    /// The time `span` later, or [`Time::NEVER`]: for spans that are drawn, and so have no bound.
    #[inline]
    pub fn saturating_add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }

    /// The first multiple of `step` that is later than this time.
    #[inline]
    pub fn next_multiple(self, step: Span) -> Self {
        Self(self.0 - self.0 % step.0) + step
    }

    /// The time of the block that holds what happens now.
    #[inline]
    pub fn in_block(self, block: Span) -> Self {
        Self(self.0.next_multiple_of(block.0))
    }
}

impl Span {
    pub const ZERO: Self = Self(0);
    pub const MINUTE: Self = Self(60);
    pub const HOUR: Self = Self(3600);
    pub const DAY: Self = Self(86_400);

    pub const fn minutes(count: u32) -> Self {
        Self(count * Self::MINUTE.0)
    }

    pub const fn hours(count: u32) -> Self {
        Self(count * Self::HOUR.0)
    }

    pub const fn days(count: u32) -> Self {
        Self(count * Self::DAY.0)
    }

    #[inline]
    pub fn as_hours(self) -> f64 {
        f64::from(self.0) * (1.0 / 3600.0)
    }
}

impl Add<Span> for Time {
    type Output = Self;

    #[inline]
    fn add(self, span: Span) -> Self {
        Self(self.0.checked_add(span.0).expect("simulated time overflowed"))
    }
}

impl Sub for Time {
    type Output = Span;

    #[inline]
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.checked_sub(earlier.0).expect("simulated time went back"))
    }
}

/// As a scenario writes it: `2d 12h`, `90s` as `1m 30s`, and `0s`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [self.0 / 86_400, self.0 / 3600 % 24, self.0 / 60 % 60, self.0 % 60];
        let parts: Vec<String> = std::iter::zip(counts, ["d", "h", "m", "s"])
            .filter(|(count, _)| *count > 0)
            .map(|(count, unit)| format!("{count}{unit}"))
            .collect();
        f.pad(&if parts.is_empty() { "0s".to_owned() } else { parts.join(" ") })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Span(self.0).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_print_as_scenarios_write_them() {
        assert_eq!(Span(0).to_string(), "0s");
        assert_eq!(Span(90).to_string(), "1m 30s");
        assert_eq!(Span::hours(60).to_string(), "2d 12h");
    }

    #[test]
    fn the_next_multiple_is_strictly_later() {
        assert_eq!(Time(4).next_multiple(Span(2)), Time(6));
        assert_eq!(Time(5).next_multiple(Span(2)), Time(6));
    }
}
