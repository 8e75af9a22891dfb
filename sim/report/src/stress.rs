//! The report of `stress`.

use prelaunch_results::{SituationResult, Stress, WORST};
use prelaunch_words::figures::{Unit, count};
use prelaunch_words::glossary::{Glossary, scope};

use crate::chart::{IntervalRow, Intervals};
use crate::comparison::fits;
use crate::evidence;
use crate::page::{Badge, Block, Finding, Page, Section, Tone};

pub fn page(stress: &Stress) -> Page {
    let unit = Glossary(&stress.definitions).term(stress.metric).unit;
    let badge = if stress.is_confirmed() {
        Badge::new("confirmed", Tone::Bad)
    } else {
        Badge::new("not confirmed", Tone::Open)
    };
    let difference = stress.difference.map(|it| unit.estimate(Some(it.mean), it.interval));
    let detail = difference
        .map(|(mean, interval)| format!("The difference is {mean}, with a 95% interval of {interval}."));
    let mut lead = vec![Block::Finding(Finding::of(badge, &stress.conclusion, &detail.unwrap_or_default()))];
    lead.push(evidence::caveat([&stress.agents]));
    lead.extend(stress.warnings.iter().cloned().map(Block::Warning));

    let rows =
        vec![estimate("As usual", &stress.usual, unit), estimate("The worst found", &stress.worst, unit)];
    let settings = stress.worst.settings.iter().map(|(key, value)| [key.clone(), value.to_string()]);
    let worst = vec![
        Block::Intervals(Intervals::of_values(
            ["Situation", "", "Lower · higher", "Mean, 95% interval"],
            rows,
        )),
        Block::fold("Its settings", vec![Block::table(&["Key", "Value"], 2, settings)]),
        Block::Note(format!(
            "`{WORST}` is that situation as a scenario. For one run's charts, give its folder under `runs` to `prelaunch report`."
        )),
    ];
    let tried = stress.tried.iter().map(|tried| [in_words(tried), unit.value(tried.value)]);
    let mut source = evidence::cohorts(&stress.agents);
    source.extend((!stress.fits.is_empty()).then(|| fits::scores(&stress.fits)).into_iter().flatten());
    source.extend(stress.fit_check.iter().flat_map(fits::check));
    Page {
        kind: "stress",
        problem: stress.invalid.clone(),
        title: format!(
            "Where is {} {} under {}?",
            stress.metric,
            if stress.lowest { "lowest" } else { "highest" },
            stress.variant
        ),
        facts: vec![
            format!("{} searched", count(stress.search_runs, "run")),
            count(stress.seeds.len(), "fresh seed"),
            format!("measured in {}", scope(stress.cohort.as_deref(), None)),
        ],
        lead,
        sections: vec![
            Section::new("The worst situation", "On seeds that the search never used.", worst),
            Section::new(
                "Other situations",
                "The leaders of the search. Each value is from one run or a few, and is partly luck.",
                vec![Block::table(&["Situation", "In the search"], 1, tried)],
            ),
            Section::new("Evidence", "", source),
        ],
        version: stress.version.clone(),
    }
}

fn estimate(name: &str, situation: &SituationResult, unit: Unit) -> IntervalRow {
    IntervalRow {
        name: name.to_owned(),
        note: in_words(situation),
        badges: Vec::new(),
        context: String::new(),
        value: situation.value,
        interval: situation.interval,
        firm: true,
        unit,
    }
}

fn in_words(situation: &SituationResult) -> String {
    if situation.words.is_empty() { "the scenario as it is".to_owned() } else { situation.words.join("; ") }
}
