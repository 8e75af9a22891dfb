//! One choice's replies, with each feature cut into bins so that every threshold can be tried at once.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use prelaunch_agents::rules::{Condition, Feature, Test, TokenField, Unit};

/// A threshold is placed to within this share of a feature's values.
const QUANTILES: usize = 100;
/// Neighbouring thresholds test nearly the same thing, so however many there are, they count as this many tests.
const DISTINCT_THRESHOLDS: usize = 30;

pub(crate) struct Table {
    /// Prompt by prompt.
    pub rows: Vec<Row>,
    pub prompts: Vec<Range<usize>>,
    /// The number of options.
    pub width: usize,
    /// The sets of options that a rule may favour.
    pub targets: Vec<u64>,
    pub columns: Vec<Arc<Column>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// A position among the fit's replies.
    pub reply: usize,
    pub cluster: usize,
    /// A bit for each option that was open.
    pub open: u64,
    pub chosen: usize,
    /// The model's own probability of not taking option 0.
    pub soft_label: Option<f64>,
}

pub(crate) struct Column {
    pub feature: Feature,
    edges: Vec<f64>,
    /// For each row, or for each option of each row. 0 is no value, and otherwise it is 1 more than the edges below it.
    pub bins: Vec<u8>,
    /// Where there is a bin for each option: each row's options from the lowest bin to the highest.
    pub order: Vec<u8>,
    /// About how many independent tests it offers.
    pub tests: f64,
}

/// A condition, as the bins of a column that pass it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cut {
    pub column: usize,
    pub low: u8,
    pub high: u8,
}

impl Table {
    /// `columns` loses those that repeat an earlier one, and those that never vary.
    pub fn new(
        rows: Vec<Row>,
        prompts: Vec<Range<usize>>,
        width: usize,
        targets: Vec<u64>,
        mut columns: Vec<Arc<Column>>,
    ) -> Self {
        let mut known = BTreeSet::new();
        let is_kept = Vec::from_iter(columns.iter().map(|column| {
            let mut valued = column.bins.iter().filter(|&&bin| bin > 0);
            valued.next().is_some_and(|first| valued.any(|bin| bin != first)) && known.insert(&column.bins)
        }));
        let mut is_kept = is_kept.into_iter();
        columns.retain(|_| is_kept.next() == Some(true));
        Self { rows, prompts, width, targets, columns }
    }

    /// For each row, which of `options` are open and pass every cut.
    pub fn masks(&self, options: u64, cuts: &[Cut]) -> Arc<[u64]> {
        let mut masks = Vec::from_iter(self.rows.iter().map(|row| row.open & options));
        for cut in cuts {
            let (column, passes) = (&self.columns[cut.column], |bin: &u8| (cut.low..=cut.high).contains(bin));
            if column.is_by_option() {
                for (mask, bins) in masks.iter_mut().zip(column.bins.chunks(self.width)) {
                    *mask &= bins
                        .iter()
                        .enumerate()
                        .fold(0, |passed, (at, bin)| passed | u64::from(passes(bin)) << at);
                }
            } else {
                masks.iter_mut().zip(&column.bins).for_each(|(mask, bin)| *mask *= u64::from(passes(bin)));
            }
        }
        masks.into()
    }

    /// The cut that comes nearest to this condition, if the feature varies.
    pub fn cut(&self, feature: &Feature, test: Test) -> Option<Cut> {
        let at = self.columns.iter().position(|column| column.feature == *feature)?;
        let (column, Test::Over(value) | Test::AtMost(value) | Test::Is(value)) = (&self.columns[at], test);
        let distance = |edge: &usize| (column.edges[*edge] - value).abs();
        let bin = 1 + (0..column.edges.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))? as u8;
        let (low, high) = match test {
            Test::Over(_) => (bin + 1, column.top()),
            Test::AtMost(_) => (1, bin),
            Test::Is(_) => (bin, bin),
        };
        Some(Cut { column: at, low, high })
    }

    pub fn condition(&self, Cut { column, low, high }: Cut) -> Condition {
        let column = &self.columns[column];
        let edge = |bin: u8| column.edges[usize::from(bin) - 1];
        let test = match (low, high) {
            _ if low == high && column.has_levels() => Test::Is(edge(low)),
            (1, _) => Test::AtMost(edge(high)),
            _ => Test::Over(edge(low - 1)),
        };
        Condition { feature: column.feature.clone(), test }
    }

    /// The values that fail the cut, where those are one range.
    pub fn opposite(&self, cut: Cut) -> Option<Cut> {
        let top = self.columns[cut.column].top();
        match (cut.low, cut.high) {
            (1, high) => Some(Cut { low: high + 1, high: top, ..cut }),
            (low, high) => (high == top).then_some(Cut { low: 1, high: low - 1, ..cut }),
        }
    }
}

impl Column {
    /// `values` has one for each row or, given a `width`, that many for each row.
    pub fn new(feature: Feature, values: &[f64], width: Option<usize>, picked_from: f64) -> Self {
        let edges = edges(&feature, values);
        let bin = |&value: &f64| {
            if value.is_nan() { 0 } else { 1 + edges.partition_point(|&edge| edge < value) as u8 }
        };
        let bins = Vec::from_iter(values.iter().map(bin));
        let sorted = |bins: &[u8]| {
            let mut options = Vec::from_iter(0..bins.len() as u8);
            options.sort_by_key(|&option| bins[usize::from(option)]);
            options
        };
        let order = width.map(|width| bins.chunks(width).flat_map(sorted).collect()).unwrap_or_default();
        let tests = picked_from * edges.len().clamp(1, DISTINCT_THRESHOLDS) as f64;
        Self { feature, edges, bins, order, tests }
    }

    pub fn is_by_option(&self) -> bool {
        !self.order.is_empty()
    }

    /// Whether each bin is a category of its own.
    pub fn has_levels(&self) -> bool {
        unit(&self.feature) == Unit::Level
    }

    /// The highest bin.
    pub fn top(&self) -> u8 {
        self.edges.len() as u8 + u8::from(!self.has_levels())
    }
}

fn unit(feature: &Feature) -> Unit {
    use Feature::*;
    match feature {
        Poll(field) => field.unit(),
        Highest(field) | Lowest(field) | HighestHeld(field) | LowestHeld(field) | Token(field) => {
            field.unit()
        }
        _ => Unit::Number,
    }
}

/// The roundest number between each two quantiles, since a model's own thresholds are round too.
fn edges(feature: &Feature, values: &[f64]) -> Vec<f64> {
    match (feature, unit(feature)) {
        (Feature::RankFromTop(_) | Feature::RankFromBottom(_), _) => return vec![1.0, 2.0, 3.0],
        (_, Unit::Level) => return vec![1.0, 2.0, 3.0, 4.0, 5.0],
        _ => {}
    }
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
    sorted.sort_unstable_by(f64::total_cmp);
    let Some(&highest) = sorted.last() else { return Vec::new() };
    let mut quantiles = Vec::from_iter((0..=QUANTILES).map(|at| sorted[at * (sorted.len() - 1) / QUANTILES]));
    quantiles.extend(values.contains(&f64::INFINITY).then_some(2.0 * highest + 60.0));
    quantiles.dedup();
    let scale = if unit(feature) == Unit::Seconds { 60.0 } else { 1.0 };
    let is_count = unit(feature) == Unit::Number && sorted.iter().all(|value| value.fract() == 0.0);
    let edge = |pair: &[f64]| match *feature == Feature::Token(TokenField::Row) || is_count && pair[1] < 10.0
    {
        true => pair[0],
        false => scale * roundest(pair[0] / scale, pair[1] / scale),
    };
    quantiles.windows(2).map(edge).collect()
}

/// From `low` up to, and not including, `high`.
fn roundest(low: f64, high: f64) -> f64 {
    let largest = libm::floor(libm::log10(low.abs().max(high.abs()))) as i32 + 1;
    let steps = (largest - 8..=largest).rev().flat_map(|exponent| [(10.0, exponent), (5.0, exponent)]);
    let mut candidates = steps.filter_map(|(step, exponent)| {
        let multiple = libm::ceil(low / (step * libm::exp10(exponent.into())) - 1e-9) * step + 0.0;
        // Parsed, so that it is the float which prints as that short number.
        format!("{multiple}e{exponent}").parse::<f64>().ok()
    });
    candidates.find(|round| (low..high).contains(round)).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use prelaunch_agents::rules::PollField;

    use super::*;

    #[test]
    fn a_threshold_is_the_roundest_number_in_its_gap() {
        let gaps = [
            (9.3, 11.2),
            (-10.4, -9.9),
            (-0.2, 3.0),
            (2.31, 2.62),
            (0.0, 1.0),
            (3.1e-9, 3.25e-9),
            (-3.0, 0.0),
        ];
        assert_eq!(gaps.map(|(low, high)| roundest(low, high)), [10.0, -10.0, 0.0, 2.5, 0.0, 3.1e-9, -3.0]);
    }

    #[test]
    fn a_cut_and_its_condition_pass_the_same_values() {
        let mut values = Vec::from_iter((0..300).map(|at| f64::from(at * at % 977) * 7.0));
        values.extend([f64::NAN, f64::INFINITY]);
        let column = Column::new(Feature::Poll(PollField::SinceTrade), &values, None, 1.0);
        let rows = vec![Row { reply: 0, cluster: 0, open: 1, chosen: 0, soft_label: None }; values.len()];
        let (top, table) = (column.top(), Table::new(rows, Vec::new(), 1, Vec::new(), vec![column.into()]));
        assert!(top > 50);
        for cut in (1..top).map(|high| Cut { column: 0, low: 1, high }) {
            for cut in [cut, table.opposite(cut).unwrap()] {
                let passed = values.iter().map(|&value| u64::from(table.condition(cut).test.passes(value)));
                assert_eq!(Vec::from_iter(passed), *table.masks(1, &[cut]));
            }
        }
    }
}
