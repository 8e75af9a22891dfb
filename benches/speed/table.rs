//! The figures, as a Markdown table that is printed as they come.

use std::fmt;

pub struct Table {
    missed: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    Under(f64),
}

impl Table {
    pub fn start() -> Self {
        println!("| What | Measured | Target | Result | From |\n|---|---|---|---|---|");
        Self { missed: false }
    }

    /// `from` gives the measurements behind the figure.
    pub fn figure(&mut self, what: &str, value: f64, target: Target, from: &str) {
        self.row(what, &format!("{value:.2}"), &target.to_string(), target.is_met_by(value), from);
    }

    /// A figure that has no target, and explains one that has.
    pub fn aside(&self, what: &str, value: f64, from: &str) {
        println!("| {what} | {value:.2} | | | {from} |");
    }

    /// A count of disagreements, which must be zero.
    pub fn differences(&mut self, what: &str, count: usize, from: &str) {
        self.row(what, &count.to_string(), "0", count == 0, from);
    }

    pub fn all_met(&self) -> bool {
        !self.missed
    }

    fn row(&mut self, what: &str, value: &str, target: &str, met: bool, from: &str) {
        self.missed |= !met;
        println!("| {what} | {value} | {target} | {} | {from} |", if met { "met" } else { "**missed**" });
    }
}

impl Target {
    /// A run too short to measure divides by zero, and that meets no target.
    fn is_met_by(self, value: f64) -> bool {
        value.is_normal()
            && match self {
                Self::AtMost(limit) => value <= limit,
                Self::AtLeast(limit) => value >= limit,
                Self::Under(limit) => value < limit,
            }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(limit) => write!(formatter, "at most {limit}"),
            Self::AtLeast(limit) => write!(formatter, "at least {limit}"),
            Self::Under(limit) => write!(formatter, "under {limit}"),
        }
    }
}

/// A count with its thousands set apart.
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}
