//! What the vaults did in a run, and how they fared.

use std::collections::BTreeMap;

use prelaunch_analysis::timeline::{Returns, Timeline};
use prelaunch_analysis::{ByLevel, Measures};
use prelaunch_core::{Level, Metric, Revert, Slider};
use prelaunch_results::{Summary, Valuation};
use prelaunch_words::figures::{Unit, count, grouped};
use prelaunch_words::glossary::{term, worded};

use crate::chart::{Axis, Ink, Plot};
use crate::page::{Block, Section};

/// The metric that is nearest to each slider's purpose.
const STEERED: [(Slider, Metric); 5] = [
    (Slider::TradingActivity, Metric::TradeRate),
    (Slider::AssetRisk, Metric::CapitalDeployment),
    (Slider::TradeSize, Metric::MeanSpend),
    (Slider::HoldingStyle, Metric::HoursHeld),
    (Slider::Diversification, Metric::TokensHeld),
];

pub fn capital(timeline: &Timeline, summary: &Summary) -> Section {
    let deployed = |title: &str, cohort: Option<usize>| {
        let points = deployment_points(timeline, cohort);
        let y = Axis::around(
            "Value in tokens",
            Unit::Share,
            points.iter().filter_map(|point| point.1).chain([0.0]),
        );
        let mut plot = Plot::new(title, Axis::time(timeline.end), y);
        plot.line(Ink::Blue, points);
        plot
    };
    let plots = vec![deployed("Capital deployed", None), returns(&timeline.returns)];
    let mut blocks = vec![Block::Plots(plots)];
    if summary.agents.len() > 1 {
        let cohorts = summary.agents.keys().enumerate().map(|(at, name)| deployed(name, Some(at)));
        blocks.extend([
            Block::Heading("Capital deployed by cohort".to_owned()),
            Block::Multiples(cohorts.collect()),
        ]);
    }
    let valued = match summary.valuation {
        Valuation::Alone => "The returns do too, so gains can add up to more than the pools could pay.",
        _ => {
            "In the returns they count at the vault's share of what they would fetch if all vaults sold together."
        }
    };
    let intro = format!(
        "How much of the average vault was in tokens, and how each vault ended. Capital deployed counts tokens at what \
         they would fetch after fees if that vault alone sold. {valued}"
    );
    Section::new("Capital and returns", intro, blocks)
}

/// `cohort` is a position in name order, or none for the whole market.
fn deployment_points(timeline: &Timeline, cohort: Option<usize>) -> Vec<(f64, Option<f64>)> {
    let points = timeline.deployment.iter().map(|sample| {
        let share = cohort.map_or(sample.market, |at| sample.cohorts.get(at).copied().flatten());
        (sample.time.0.into(), share.map(f64::from))
    });
    points.collect()
}

fn returns(returns: &Returns) -> Plot {
    let Returns { width, losses, gains, even } = returns;
    let reach = [-(losses.len().max(1) as f64), gains.len().max(1) as f64].map(|bins| bins * width);
    let x = Axis::between("Gain or loss on what was put in", Unit::Share, reach);
    let y = Axis::counting("Vaults", losses.iter().chain(gains).max().copied().unwrap_or(0).into());
    let [lost, gained] = [losses, gains].map(|bins| grouped(bins.iter().sum::<u32>().into()));
    let mut caption = format!("{lost} lost, {gained} gained, {} broke even", grouped((*even).into()));
    if losses.len().max(gains.len()) > Returns::OPEN_BIN {
        let edge = Unit::Share.tick(width * Returns::OPEN_BIN as f64);
        caption += &format!("; an end bar holds all beyond {edge}");
    }
    let mut plot = Plot::new("Returns", x, y).captioned(caption);
    for (ink, step, bins) in [(Ink::Orange, -width, losses), (Ink::Blue, *width, gains)] {
        let bars = (0..).map(f64::from).zip(bins);
        plot.bars(ink, bars.map(|(at, &vaults)| ([(at + 0.05) * step, (at + 0.95) * step], vaults.into())));
    }
    plot
}

pub fn sliders(measures: &Measures) -> Section {
    let market = slider_plots(&measures.sliders);
    let mut blocks = Vec::new();
    if market.is_empty() {
        blocks.push(Block::Text(
            "Every vault had the same settings, so there are no levels to compare.".to_owned(),
        ));
    } else {
        blocks.push(Block::Multiples(market));
    }
    for (name, cohort) in measures.cohorts.iter().filter(|_| measures.cohorts.len() > 1) {
        let plots = slider_plots(&cohort.sliders);
        blocks.extend(
            (!plots.is_empty()).then(|| Block::fold(format!("Cohort {name}"), vec![Block::Multiples(plots)])),
        );
    }
    let intro = "Owners steer with five sliders. Each chart shows the stored metric that is nearest to one's purpose.";
    Section::new("Sliders", intro, blocks)
}

/// Only for sliders that stood at more than one level.
fn slider_plots(sliders: &BTreeMap<Slider, ByLevel>) -> Vec<Plot> {
    let plot = |(slider, metric): (Slider, Metric)| {
        let levels = sliders.get(&slider)?;
        let used =
            Level::ALL.map(|level| levels.get(&level.get().to_string()).filter(|level| level.decisions > 0));
        let (term, values) = (term(metric), used.map(|level| level?.metrics.get(metric)));
        let y = Axis::of(term, values.into_iter().flatten().chain([0.0]));
        let mut plot = Plot::new(worded(slider.name()), Axis::levels(), y);
        plot.dotted_line(used.into_iter().zip(values).map(|(level, value)| {
            Some((
                value?,
                format!("{}, with {}", term.unit.value(value), count(level?.decisions, "decision")),
            ))
        }));
        (used.iter().flatten().count() > 1).then_some(plot)
    };
    STEERED.into_iter().filter_map(plot).collect()
}

pub fn outcomes(measures: &Measures) -> Section {
    let all = &measures.outcomes;
    let outcomes = [
        ("observed", "Chose not to trade", all.observed),
        ("settled", "Settled", all.settled),
        ("rejected", "Rejected before submission", all.rejected),
        ("reverted", "Reverted by the contracts", all.reverted),
        ("invalid_reply", "Invalid reply", all.invalid_reply),
    ];
    let row = |outcome: &str, reason: String, decisions: u64| {
        let share = (measures.decisions > 0).then(|| decisions as f64 / measures.decisions as f64);
        [outcome.to_owned(), reason, grouped(decisions), Unit::Share.value(share)]
    };
    let rows = outcomes.into_iter().flat_map(|(name, title, decisions)| {
        let reasons = measures.reasons.get(name).into_iter().flatten();
        let in_words =
            |reason: &String| Revert::hooks_part(reason).map_or_else(|| worded(reason), |_| reason.clone());
        let reasons = reasons.map(move |(reason, &decisions)| row("", in_words(reason), decisions));
        std::iter::once(row(title, String::new(), decisions)).chain(reasons)
    });
    let table = Block::table(&["Outcome", "Of which", "Decisions", "Share"], 2, rows);
    Section::new("Outcomes", "What became of each decision, and why.", vec![table])
}
