//! The report of one run.

mod market;
mod strategies;
mod vaults;

use prelaunch_core::{Metric, Span};
use prelaunch_project::Error;
use prelaunch_results::{StoredRun, Summary};
use prelaunch_words::figures::{Unit, count, grouped};
use prelaunch_words::glossary::{ABOUT_CHANCE, CROWDING, Glossary, term};
use prelaunch_words::scales;

use crate::evidence;
use crate::page::{Block, Page, Section, Tile};
use crate::samples::{Sampler, model_cohorts};

/// The default of `experiment.max_invalid_rate`, which a single run does not store.
const DOUBTFUL_INVALID_RATE: f64 = 0.05;
const TILES: [Metric; 6] = [
    Metric::Herding,
    Metric::Paralysis,
    Metric::CapitalDeployment,
    Metric::VolumeEth,
    Metric::MedianReturn,
    Metric::MaxDrawdown,
];

const ABOUT_BOTS: &str = "Bots trade with their own money. Their trades move the prices above, and are in no count of \
    the vaults' trades. What a bot takes is how much more others paid because it had bought first. Owners can lose more \
    than that in the end: to see how much, compare their profit with a variant that has no bots.";

pub fn page(run: &StoredRun) -> Result<Page, Error> {
    let (summary, timeline) = (&run.summary, run.timeline()?);
    let samples = Sampler::default().of_run(run, &model_cohorts(run), timeline.as_ref(), usize::MAX);
    let mut sections = Vec::new();
    if let Some(timeline) = &timeline {
        sections.extend([market::prices(timeline, &summary.measures), market::flow(timeline, &samples.pins)]);
    }
    sections.push(Section::new(
        "Crowding",
        ABOUT_CHANCE,
        [crowding(summary)].into_iter().chain(samples.rushes).collect(),
    ));
    sections.extend(timeline.as_ref().map(|timeline| vaults::capital(timeline, summary)));
    sections.extend([
        Section::new("Bots", ABOUT_BOTS, summary.bots_in_words().into_iter().map(Block::Text).collect()),
        vaults::sliders(&summary.measures),
        strategies::strategies(summary),
        vaults::outcomes(&summary.measures),
        Section::new("In the model's words", crate::samples::ABOUT_LABELS, samples.words),
        Section::new("Evidence", "", source(summary)),
    ]);
    let alerts = summary.alerts().into_iter().map(Block::Warning);
    Ok(Page {
        kind: "run",
        problem: too_many_invalid(summary),
        title: summary.description.clone().unwrap_or_else(|| "One run of the market".to_owned()),
        facts: facts(run),
        lead: alerts
            .chain([Block::Text(story(summary)), tiles(summary), evidence::caveat([&summary.agents])])
            .collect(),
        sections,
        version: summary.version.clone(),
    })
}

fn facts(run: &StoredRun) -> Vec<String> {
    let summary = &run.summary;
    vec![
        format!("variant {}", summary.variant),
        format!("seed {}", summary.seed),
        format!("{} simulated", Span(summary.duration)),
        evidence::vaults(&summary.agents),
        count(run.scenario.market.tokens.len(), "token"),
    ]
}

fn too_many_invalid(summary: &Summary) -> Option<String> {
    summary.measures.cohorts.iter().find_map(|(name, cohort)| {
        let rate = cohort.metrics.get(Metric::InvalidRate).filter(|&rate| rate > DOUBTFUL_INVALID_RATE)?;
        Some(format!(
            "{} of {} replies in the cohort `{name}` were invalid ({}), so its figures describe only the rest.",
            grouped(cohort.outcomes.invalid_reply),
            grouped(cohort.decisions),
            Unit::Share.value(rate)
        ))
    })
}

fn story(summary: &Summary) -> String {
    let measures = &summary.measures;
    format!(
        "{} led to {}. This is one run on one seed: use `prelaunch compare` to tell an effect from luck.",
        count(measures.decisions, "decision"),
        count(measures.outcomes.settled, "settled trade"),
    )
}

fn tiles(summary: &Summary) -> Block {
    let tile = |metric| {
        let (term, value) =
            (Glossary(&summary.definitions).term(metric), summary.measures.metrics.get(metric));
        let note = match value.filter(|_| metric == Metric::Herding) {
            Some(herding) => format!("It is {}. {}", scales::herding(herding), scales::ABOUT_HERDING),
            None => term.meaning.to_owned(),
        };
        Tile { name: term.title(), value: term.unit.value(value), note }
    };
    Block::Tiles(
        TILES.into_iter().chain(summary.definitions.iter().map(|own| own.metric)).map(tile).collect(),
    )
}

fn crowding(summary: &Summary) -> Block {
    let tile = |(metric, chance)| {
        let term = term(metric);
        let [value, chance] =
            term.unit.values([metric, chance].map(|metric| summary.measures.metrics.get(metric)));
        Tile { name: term.title(), value, note: format!("By chance: {chance}. {}", term.meaning) }
    };
    Block::Tiles(CROWDING.map(tile).into())
}

fn source(summary: &Summary) -> Vec<Block> {
    let mut blocks = evidence::cohorts(&summary.agents);
    blocks.push(evidence::execution(summary.chain, None, [&summary.agents], summary.model_calls));
    blocks.push(Block::Note(format!("The digest of its events is `{}`.", summary.digest)));
    blocks.push(Block::fold("Every metric", vec![every_metric(summary)]));
    blocks
}

fn every_metric(summary: &Summary) -> Block {
    let measures = &summary.measures;
    let mut scopes = vec![("Market".to_owned(), &measures.metrics)];
    let cohorts = measures.cohorts.iter().filter(|_| measures.cohorts.len() > 1);
    scopes.extend(cohorts.map(|(name, cohort)| (format!("Cohort {name}"), &cohort.metrics)));
    scopes.extend(measures.windows.iter().map(|(name, window)| (format!("Window {name}"), &window.metrics)));
    let header: Vec<&str> =
        ["Metric"].into_iter().chain(scopes.iter().map(|(name, _)| name.as_str())).collect();
    let glossary = Glossary(&summary.definitions);
    let rows =
        Metric::ALL.iter().copied().chain(summary.definitions.iter().map(|own| own.metric)).map(|metric| {
            let values =
                scopes.iter().map(move |(_, metrics)| glossary.term(metric).unit.value(metrics.get(metric)));
            [metric.to_string()].into_iter().chain(values)
        });
    Block::table(&header, 1, rows)
}
