//! A sweep's settings laid out along two of its axes, as curves and heat maps.
//!
//! Nothing is averaged over an axis, since that would hide how axes act together. Each combination of the other
//! axes has a panel of its own.

use std::collections::BTreeMap;
use std::iter::zip;

use prelaunch_core::Metric;
use prelaunch_results::{Estimate, Setting, Sweep};
use prelaunch_words::figures::{count, shortened};
use prelaunch_words::glossary::Glossary;

use crate::chart::{Axis, Ink, Key, Plot};
use crate::page::{Block, Cell, Section};

const MOST_PANELS: usize = 12;
/// Beyond this, dots and whiskers would cover their curves.
const MOST_DOTTED: usize = 40;
const MOST_VALUE_CHARS: usize = 80;

/// An axis, or the variants.
struct Dimension<'a> {
    key: &'a str,
    values: &'a [String],
    /// Its place in a setting's values. The variants have none.
    at: Option<usize>,
}

struct Grid<'a> {
    along: Dimension<'a>,
    across: Option<Dimension<'a>>,
    /// Each with its title, and its settings by their values along and across.
    panels: Vec<(String, Panel<'a>)>,
    left_out: usize,
}

type Panel<'a> = BTreeMap<(&'a str, &'a str), &'a Setting>;

pub fn curves(sweep: &Sweep) -> Section {
    let Some(grid) = Grid::new(sweep, Ink::SERIES.len()) else {
        return Section::new("Curves", "", Vec::new());
    };
    let keys = grid.across.iter().flat_map(|across| {
        zip(Ink::SERIES, across.values)
            .map(|(ink, value)| Key::Line { ink, text: assignment(across.key, value) })
    });
    let mut blocks = vec![Block::Legend(keys.collect())];
    let own = sweep.definitions.iter().map(|own| own.metric);
    let others = Metric::HEADLINE.into_iter().chain(own).filter(|&metric| metric != sweep.primary);
    let plots = |metric| grid.panels.iter().map(|panel| grid.curve(panel, metric, sweep)).collect::<Vec<_>>();
    blocks.extend([Block::Plots(plots(sweep.primary)), Block::Plots(others.flat_map(plots).collect())]);
    if !Axis::can_name(grid.along.values) {
        let rows = zip(1.., grid.along.values)
            .map(|(at, value): (u32, _)| [at.to_string(), shortened(value, MOST_VALUE_CHARS)]);
        blocks.push(Block::fold(
            "What the numbers on the axis stand for",
            vec![Block::table(&["Number", grid.along.key], 2, rows)],
        ));
    }
    blocks.extend(grid.note());
    let intro = "Means over seeds, with 95% intervals. An axis's values stand at even steps, in the scenario's order.";
    Section::new("Curves", intro, blocks)
}

pub fn heat_maps(sweep: &Sweep) -> Section {
    let (term, mut blocks) = (Glossary(&sweep.definitions).term(sweep.primary), Vec::new());
    let means = || sweep.ranking.iter().map(|rank| rank.estimate.mean);
    let (low, high) = (means().fold(f64::INFINITY, f64::min), means().fold(f64::NEG_INFINITY, f64::max));
    if let Some(grid) = Grid::new(sweep, usize::MAX)
        && let Some(across) = &grid.across
    {
        let corner = format!("{} ↓\u{2003}{} →", grid.along.key, across.key);
        let columns: Vec<String> =
            across.values.iter().map(|value| shortened(value, MOST_VALUE_CHARS)).collect();
        let header: Vec<&str> = [&corner].into_iter().chain(&columns).map(String::as_str).collect();
        for (title, panel) in &grid.panels {
            let cell = |along: &str, across: &str| {
                let mean = estimate(panel, along, across, sweep.primary).map(|estimate| estimate.mean);
                let shade = mean.map(|mean| if high > low { (mean - low) / (high - low) } else { 0.5 });
                Cell { shade, ..term.unit.value(mean).into() }
            };
            let rows = grid.along.values.iter().map(|along| {
                let cells = across.values.iter().map(|across| cell(along, across));
                [shortened(along, MOST_VALUE_CHARS).into()].into_iter().chain(cells)
            });
            blocks.extend((!title.is_empty()).then(|| Block::Heading(title.clone())));
            blocks.push(Block::table(&header, 1, rows));
        }
        blocks.extend(grid.note());
    }
    Section::new(
        "Heat map",
        format!("The mean {}. The stronger the colour, the higher it is.", term.name),
        blocks,
    )
}

pub fn assignment(key: &str, value: &str) -> String {
    format!("{key} = {}", shortened(value, MOST_VALUE_CHARS))
}

impl<'a> Grid<'a> {
    /// The longest axis runs along, and the next that is short enough runs across.
    fn new(sweep: &'a Sweep, most_across: usize) -> Option<Self> {
        let axes = sweep.axes.iter().enumerate();
        let axes = axes.map(|(at, axis)| Dimension { key: &axis.key, values: &axis.values, at: Some(at) });
        let variants = Dimension { key: "variant", values: &sweep.variants, at: None };
        let mut rest: Vec<Dimension> = axes.chain([variants]).filter(|each| each.values.len() > 1).collect();
        rest.sort_by_key(|each| (each.at.is_none(), std::cmp::Reverse(each.values.len())));
        let along = (!rest.is_empty() && !sweep.ranking.is_empty()).then(|| rest.remove(0))?;
        let across = rest.iter().position(|each| each.values.len() <= most_across).map(|at| rest.remove(at));

        let (mut panels, mut places) = (Vec::new(), BTreeMap::new());
        for setting in &sweep.settings {
            let values: Vec<&str> = rest.iter().map(|each| each.of(setting)).collect();
            let place = *places.entry(values).or_insert_with(|| {
                let title: Vec<String> =
                    rest.iter().map(|each| assignment(each.key, each.of(setting))).collect();
                panels.push((title.join(", "), Panel::new()));
                panels.len() - 1
            });
            panels[place].1.insert(
                (along.of(setting), across.as_ref().map_or("", |across| across.of(setting))),
                setting,
            );
        }
        let left_out = panels.len().saturating_sub(MOST_PANELS);
        panels.truncate(MOST_PANELS);
        Some(Self { along, across, panels, left_out })
    }

    /// The panels of one metric share a scale.
    fn curve(&self, (title, panel): &(String, Panel), metric: Metric, sweep: &Sweep) -> Plot {
        let (term, values) = (Glossary(&sweep.definitions).term(metric), self.along.values);
        let all = sweep.settings.iter().filter_map(|setting| setting.estimates.get(metric.name()));
        let y = Axis::of(term, all.flat_map(|estimate| estimate.interval.unwrap_or([estimate.mean; 2])));
        let x = match Axis::can_name(values) {
            true => Axis::categories(self.along.key, values.iter().cloned()),
            false => Axis::numbered(format!("{}, by number", self.along.key), values.len()),
        };
        let role = if metric == sweep.primary { "primary" } else { "" };
        let caption =
            [role, title].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
        let mut plot = Plot::new(term.title(), x, y).captioned(caption);
        let series = self
            .across
            .as_ref()
            .map_or(vec![""], |across| across.values.iter().map(String::as_str).collect());
        for (ink, across) in zip(Ink::SERIES, series) {
            let points = || {
                zip((0..).map(f64::from), values)
                    .map(|(at, along)| (at, estimate(panel, along, across, metric)))
            };
            plot.line(ink, points().map(|(at, estimate)| (at, estimate.map(|estimate| estimate.mean))));
            for (at, estimate) in points().filter(|_| values.len() <= MOST_DOTTED) {
                let Some(Estimate { mean, interval, .. }) = estimate else { continue };
                interval.into_iter().for_each(|ends| plot.hair(ink, ends.map(|end| (at, end))));
                plot.dot(ink, at, mean, term.unit.value(mean));
            }
        }
        plot
    }

    fn note(&self) -> Option<Block> {
        let more = count(self.left_out, "more combination");
        (self.left_out > 0)
            .then(|| Block::Note(format!("Not shown: {more} of the other axes. `results.csv` has them.")))
    }
}

impl Dimension<'_> {
    fn of<'a>(&self, setting: &'a Setting) -> &'a str {
        self.at.map_or(Some(&setting.variant), |at| setting.values.get(at)).map_or("", String::as_str)
    }
}

fn estimate(panel: &Panel, along: &str, across: &str, metric: Metric) -> Option<Estimate> {
    panel.get(&(along, across))?.estimates.get(metric.name()).copied()
}
