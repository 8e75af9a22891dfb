//! The report of a sweep.

mod grid;

use prelaunch_results::{Rank, RankOrder, Setting, Sweep};
use prelaunch_words::figures::count;
use prelaunch_words::glossary::{Glossary, scope};

use crate::chart::{IntervalRow, Intervals};
use crate::confirmation::how_to_confirm;
use crate::evidence;
use crate::page::{Badge, Block, Finding, Page, Section, Tone};

const MOST_DRAWN: usize = 20;
const MOST_LISTED: usize = 1_000;

pub fn page(sweep: &Sweep) -> Page {
    let shard = sweep.shard.map(|shard| {
        format!(
            "This is only shard {shard}. Join all the shards with `prelaunch merge` for a ranking and charts."
        )
    });
    let agents = || sweep.settings.iter().map(|setting| &setting.agents);
    let mut sections = Vec::new();
    if shard.is_none() {
        sections.extend([ranking(sweep), grid::curves(sweep), grid::heat_maps(sweep), unranked(sweep)]);
    }
    sections.push(source(sweep));
    let problems: Vec<String> = shard.into_iter().chain(sweep.invalid_because()).collect();
    let alerts = sweep.alerts.iter().cloned().map(Block::Warning);
    Page {
        kind: "sweep",
        problem: (!problems.is_empty()).then(|| problems.join("\n")),
        title: sweep.description.clone().unwrap_or_else(|| "A sweep of settings".to_owned()),
        facts: vec![
            count(sweep.settings.len(), "setting"),
            count(sweep.seeds.len(), "seed") + if sweep.fresh_draws { " for each setting" } else { "" },
            count(sweep.runs.len(), "run"),
            format!("measured in {}", scope(sweep.cohort.as_deref(), None)),
        ],
        lead: alerts.chain(finding(sweep)).chain([evidence::caveat(agents())]).collect(),
        sections,
        version: sweep.version.clone(),
    }
}

fn finding(sweep: &Sweep) -> Option<Block> {
    let (first, term) = (sweep.ranking.first()?, Glossary(&sweep.definitions).term(sweep.primary));
    let (setting, value) = (sweep.setting(first.setting)?, term.unit.value(first.estimate.mean));
    let rivals: Vec<String> = sweep.rivals().iter().map(usize::to_string).collect();
    let second = sweep.ranking.get(1).and_then(|second| Some((second.setting, second.against_first?)));
    let lead = second.map(|(second, gap)| match &rivals[..] {
        [] => format!(" Setting {second} is next, {} behind.", term.unit.gap(gap.mean)),
        _ if sweep.seeds.len() == 1 => " One seed gives no interval, so the order may be luck.".to_owned(),
        [rival] => format!(" These runs cannot tell it from setting {rival}."),
        _ => format!(" These runs cannot tell it from settings {}.", rivals.join(", ")),
    });
    Some(Block::Finding(Finding {
        badge: Badge::new("exploratory", Tone::Open),
        sentence: format!(
            "In these runs, {} was {} with setting {}: {value}.",
            term.name,
            extreme(sweep),
            first.setting
        ),
        detail: format!(
            "It has {}.{} The first of many is partly lucky, so a winner needs fresh seeds to confirm it.",
            described(setting, sweep),
            lead.unwrap_or_default()
        ),
    }))
}

fn ranking(sweep: &Sweep) -> Section {
    let term = Glossary(&sweep.definitions).term(sweep.primary);
    let ranked = || sweep.ranking.iter().filter_map(|rank| Some((rank, sweep.setting(rank.setting)?)));
    let gap = |rank: &Rank| {
        let Some(gap) = rank.against_first else { return "first".to_owned() };
        let interval = gap.interval.map(|interval| format!(" ({})", term.unit.interval(interval)));
        term.unit.difference(gap.mean) + &interval.unwrap_or_default()
    };
    let estimate = |(rank, setting): (&Rank, &Setting)| IntervalRow {
        name: format!("Setting {}", setting.number),
        note: described(setting, sweep),
        badges: Vec::new(),
        context: gap(rank),
        value: Some(rank.estimate.mean),
        interval: rank.estimate.interval,
        firm: true,
        unit: term.unit,
    };
    let mut blocks = Vec::new();
    if !sweep.ranking.is_empty() {
        let header = ["Setting", "Against the first, paired by seed", "Lower · higher", "Mean, 95% interval"];
        blocks.push(Block::Intervals(Intervals::of_values(
            header,
            ranked().take(MOST_DRAWN).map(estimate).collect(),
        )));
    }
    if sweep.ranking.len() > MOST_DRAWN {
        let rows = ranked().take(MOST_LISTED).skip(MOST_DRAWN).map(|(rank, setting)| {
            [
                setting.number.to_string(),
                described(setting, sweep),
                term.unit.value(rank.estimate.mean),
                gap(rank),
            ]
        });
        let summary = format!("The next {}", sweep.ranking.len().min(MOST_LISTED) - MOST_DRAWN);
        blocks.push(Block::fold(
            summary,
            vec![Block::table(&["Setting", "Values", "Mean", "Against the first"], 2, rows)],
        ));
    }
    blocks.extend(how_to_confirm(&sweep.fresh_sets).filter(|_| sweep.ranking.len() > 1).map(Block::Note));
    let intro = format!(
        "By {}, {} first. {}. The intervals do not allow for how many settings were tried.",
        term.name,
        extreme(sweep),
        term.meaning
    );
    Section::new("Ranking", intro, blocks)
}

fn unranked(sweep: &Sweep) -> Section {
    let unranked =
        sweep.settings.iter().filter(|setting| !setting.estimates.contains_key(sweep.primary.name()));
    let row = |setting: &Setting| {
        let null = || format!("It has no {} in some of its runs", sweep.primary);
        [setting.number.to_string(), described(setting, sweep), setting.invalid.clone().unwrap_or_else(null)]
    };
    let rows: Vec<[String; 3]> = unranked.take(MOST_LISTED).map(row).collect();
    let table = (!rows.is_empty()).then(|| Block::table(&["Setting", "Values", "Why"], 3, rows));
    Section::new("Not ranked", "", Vec::from_iter(table))
}

fn source(sweep: &Sweep) -> Section {
    let agents = || sweep.settings.iter().map(|setting| &setting.agents);
    let mut blocks = agents().next().map(evidence::cohorts).unwrap_or_default();
    if agents().zip(agents().skip(1)).any(|(one, next)| !evidence::are_alike(one, next)) {
        blocks.push(Block::Note(
            "Those are the first setting's agents. `sweep.json` has the others'.".to_owned(),
        ));
    }
    if sweep.settings.iter().any(|setting| setting.refitted) {
        blocks.push(Block::Note(evidence::ABOUT_REFITS.to_owned()));
    }
    let checked = (sweep.cross_checked_runs > 0).then(|| count(sweep.cross_checked_runs, "run"));
    blocks.push(evidence::execution(sweep.chain, checked, agents(), sweep.model_calls));
    blocks.push(Block::Note(
        "`results.csv` has every metric of every run. For one run's charts, give its folder under `runs` to \
         `prelaunch report`."
            .to_owned(),
    ));
    Section::new("Evidence", "", blocks)
}

fn described(setting: &Setting, sweep: &Sweep) -> String {
    let values =
        sweep.axes.iter().zip(&setting.values).map(|(axis, value)| grid::assignment(&axis.key, value));
    let variant = (sweep.variants.len() > 1 || sweep.axes.is_empty())
        .then(|| grid::assignment("variant", &setting.variant));
    values.chain(variant).collect::<Vec<_>>().join(", ")
}

fn extreme(sweep: &Sweep) -> &'static str {
    if sweep.order == RankOrder::LowestFirst { "lowest" } else { "highest" }
}
