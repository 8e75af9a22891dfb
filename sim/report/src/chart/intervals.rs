//! Rows of estimates, each drawn as a dot on its interval.

use prelaunch_words::figures::Unit;
use serde::Serialize;

use super::Axis;
use crate::page::Badge;

#[derive(Serialize)]
pub struct Intervals {
    /// Over the names, the context, the drawings and the figures.
    header: [String; 4],
    rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct IntervalRow {
    pub name: String,
    pub note: String,
    pub badges: Vec<Badge>,
    /// What it is an estimate of, such as the two means that it is the difference of.
    pub context: String,
    pub value: Option<f64>,
    pub interval: Option<[f64; 2]>,
    /// It is drawn solid, and not hollow.
    pub firm: bool,
    #[serde(skip)]
    pub unit: Unit,
}

#[derive(Serialize)]
struct Row {
    estimate: IntervalRow,
    figure: String,
    range: String,
    at: Option<f64>,
    span: Option<[f64; 2]>,
    zero: Option<f64>,
}

impl Intervals {
    /// Each row has its own unit, and so its own scale, with zero in the middle.
    pub fn of_differences(header: [&str; 4], estimates: impl IntoIterator<Item = IntervalRow>) -> Self {
        Self::around_zero(header, estimates, f64::MIN_POSITIVE)
    }

    /// Differences in one metric, on one scale.
    pub fn of_effects(header: [&str; 4], estimates: Vec<IntervalRow>) -> Self {
        let reach =
            estimates.iter().flat_map(IntervalRow::extent).map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
        Self::around_zero(header, estimates, reach)
    }

    fn around_zero(
        header: [&str; 4],
        estimates: impl IntoIterator<Item = IntervalRow>,
        least_reach: f64,
    ) -> Self {
        let row = |estimate: IntervalRow| {
            let reach = estimate.extent().map(f64::abs).fold(least_reach, f64::max);
            let place = |value: f64| super::axis::hundredths(50.0 + 48.0 * (value / reach));
            let (figure, range) = estimate.unit.estimate(estimate.value, estimate.interval);
            Row {
                figure,
                range,
                at: estimate.value.map(place),
                span: estimate.interval.map(|interval| interval.map(place)),
                zero: Some(50.0),
                estimate,
            }
        };
        Self { header: header.map(str::to_owned), rows: estimates.into_iter().map(row).collect() }
    }

    /// Values of one metric, on one scale.
    pub fn of_values(header: [&str; 4], estimates: Vec<IntervalRow>) -> Self {
        let axis = Axis::around("", Unit::Plain, estimates.iter().flat_map(IntervalRow::extent));
        let row = |estimate: IntervalRow| Row {
            figure: estimate.unit.value(estimate.value),
            range: estimate.interval.map(|ends| estimate.unit.range(ends)).unwrap_or_default(),
            at: estimate.value.map(|value| axis.place(value)),
            span: estimate.interval.map(|interval| interval.map(|end| axis.place(end))),
            zero: None,
            estimate,
        };
        Self { header: header.map(str::to_owned), rows: estimates.into_iter().map(row).collect() }
    }
}

impl IntervalRow {
    fn extent(&self) -> impl Iterator<Item = f64> + use<> {
        self.interval.into_iter().flatten().chain(self.value)
    }
}
